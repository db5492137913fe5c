//! The files of one revision with the manifests in them, and which of those an owner can reach.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::Value;

use crate::model::object::{Kind, Object};
use crate::model::tree::{Tree, join};
use crate::model::yaml;
use crate::render::overlay;

pub struct Snapshot {
    pub tree: Tree,
    /// Of each YAML file that can be read.
    documents: BTreeMap<String, Arc<[Object]>>,
}

/// What a build reads. It is found without building, so patches and variables have no part in it.
#[derive(Default)]
pub struct Reach<'a> {
    pub files: BTreeSet<String>,
    /// Each with whether it has a namespace, or is given one.
    pub manifests: Vec<(&'a Object, bool)>,
    visited: HashSet<(String, bool)>,
}

impl Snapshot {
    /// Files that `earlier` has too are not parsed again.
    pub fn new(tree: Tree, earlier: Option<&Self>) -> Self {
        let is_yaml = |path: &str| [".yaml", ".yml", ".json"].iter().any(|end| path.ends_with(end));
        let read = |(path, content): (&str, &bytes::Bytes)| {
            let same = earlier.filter(|it| it.tree.file(path) == Some(content)).and_then(|it| it.documents.get(path));
            let parse = || yaml::objects_leniently(&String::from_utf8_lossy(content)).unwrap_or_default().into();
            (path.to_owned(), same.cloned().unwrap_or_else(parse))
        };
        let documents = tree.files().filter(|(path, _)| is_yaml(path)).map(read).collect();
        Self { tree, documents }
    }

    pub fn documents(&self) -> impl Iterator<Item = (&str, &Object)> {
        self.documents.iter().flat_map(|(path, all)| all.iter().map(|document| (path.as_str(), document)))
    }

    pub fn documents_in(&self, path: &str) -> &[Object] {
        self.documents.get(path).map_or(&[], AsRef::as_ref)
    }

    pub fn reach(&self, owner: &Object) -> Reach<'_> {
        let mut reach = Reach::default();
        if owner.is(Kind::HELM_RELEASE) {
            reach.files = super::charts::files(&owner["spec"]["chart"]["spec"], self);
        } else {
            self.enter(owner, &mut reach);
        }
        reach
    }

    /// What these reach, and the Kustomizations that they apply, and so on.
    pub fn reach_below<'o>(&self, roots: impl IntoIterator<Item = &'o Object>) -> Reach<'_> {
        let (mut reach, mut followed) = (Reach::default(), 0);
        roots.into_iter().filter(|it| it.is(Kind::KUSTOMIZATION)).for_each(|root| self.enter(root, &mut reach));
        while let Some(&(manifest, _)) = reach.manifests.get(followed) {
            followed += 1;
            // The top of a source is mostly that of another repository, and here would stand for every file.
            if manifest.is(Kind::KUSTOMIZATION) && !path_of(manifest).is_empty() {
                self.enter(manifest, &mut reach);
            }
        }
        reach
    }

    /// What a build of this file or folder reads.
    pub fn reach_of_path(&self, path: &str) -> Reach<'_> {
        let mut reach = Reach::default();
        self.visit(path.into(), false, &mut reach);
        reach
    }

    fn enter<'a>(&'a self, kustomization: &Object, reach: &mut Reach<'a>) {
        let (folder, has_namespace) = (path_of(kustomization), !kustomization.text("/spec/targetNamespace").is_empty());
        let components = kustomization.items("/spec/components").iter().filter_map(Value::as_str);
        for path in components.map(|component| join(&folder, component)).chain([folder.clone()]) {
            self.visit(path, has_namespace, reach);
        }
    }

    fn visit<'a>(&'a self, path: String, has_namespace: bool, reach: &mut Reach<'a>) {
        if !reach.visited.insert((path.clone(), has_namespace)) {
            return;
        }
        if self.tree.file(&path).is_some() {
            let manifests = self.documents_in(&path).iter();
            reach.manifests.extend(manifests.map(|it| (it, has_namespace || !it.namespace().is_empty())));
            reach.files.insert(path);
            return;
        }
        if !self.tree.has_folder(&path) {
            return;
        }
        reach.files.extend(overlay::file_in(&self.tree, &path));
        let Ok(own) = overlay::read(&self.tree, &path) else { return };
        let kustomization = own.unwrap_or_else(|| overlay::generate(&self.tree, &path));
        let has_namespace = has_namespace || kustomization.get("namespace").is_some_and(Value::is_string);
        for (key, value) in &kustomization {
            for text in texts(value) {
                if ["resources", "bases", "components"].contains(&key.as_str()) {
                    self.visit(join(&path, text), has_namespace, reach);
                } else {
                    // Any text may name a file, and a generator's may begin with `KEY=`.
                    let file = join(&path, text.rsplit('=').next().unwrap_or(text));
                    reach.files.extend(self.tree.file(&file).map(|_| file.clone()));
                }
            }
        }
    }
}

/// The folder that a Kustomization builds.
pub fn path_of(kustomization: &Object) -> String {
    join("", kustomization.text("/spec/path"))
}

/// Every string in a value.
pub fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
