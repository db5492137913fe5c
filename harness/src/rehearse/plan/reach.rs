//! Which files a build reads. That is found without building, so patches and variables have no part in it.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::revision::Revision;
use crate::model::json::texts;
use crate::model::object::{Kind, Object};
use crate::model::tree::join;
use crate::rehearse::boundary::files::SUBMODULE_FILE;
use crate::render::overlay;

const IGNORE_FILE: &str = ".sourceignore";

pub struct Reach<'a> {
    revision: &'a Revision,
    pub files: BTreeSet<String>,
    pub manifests: Vec<&'a Object>,
    visited: HashSet<String>,
}

impl<'a> Reach<'a> {
    /// What a build of this file or folder reads.
    pub fn of_path(path: &str, revision: &'a Revision) -> Self {
        let mut reach = Self::empty(revision);
        reach.visit(path.into());
        reach
    }

    pub fn of(kustomization: &Object, revision: &'a Revision) -> Self {
        let mut reach = Self::empty(revision);
        reach.enter(kustomization);
        reach
    }

    /// What these Kustomizations read, and those that they apply, and so on.
    pub fn below<'o>(roots: impl IntoIterator<Item = &'o Object>, revision: &'a Revision) -> Self {
        let mut reach = Self::empty(revision);
        for root in roots.into_iter().filter(|root| root.is(Kind::KUSTOMIZATION)) {
            reach.enter(root);
        }
        reach.with_children()
    }

    /// Adds what the Kustomizations among its manifests read, and so on.
    #[must_use]
    pub fn with_children(mut self) -> Self {
        let mut followed = 0;
        while let Some(&manifest) = self.manifests.get(followed) {
            followed += 1;
            // A child with an empty `spec.path` usually points at another repository, and here would match every file.
            if manifest.is(Kind::KUSTOMIZATION) && !path_of(manifest).is_empty() {
                self.enter(manifest);
            }
        }
        self
    }

    fn empty(revision: &'a Revision) -> Self {
        Self { revision, files: BTreeSet::new(), manifests: Vec::new(), visited: HashSet::new() }
    }

    fn enter(&mut self, kustomization: &Object) {
        let folder = path_of(kustomization);
        for component in kustomization.items("/spec/components").iter().filter_map(Value::as_str) {
            self.visit(join(&folder, component));
        }
        self.visit(folder);
    }

    fn visit(&mut self, path: String) {
        if !self.visited.insert(path.clone()) {
            return;
        }
        let tree = self.revision.tree();
        self.add_if_file(&path);
        if tree.file(&path).is_some() {
            self.manifests.extend(self.revision.documents_in(&path));
        } else if tree.has_folder(&path) {
            self.visit_folder(&path);
        }
    }

    fn visit_folder(&mut self, folder: &str) {
        let tree = self.revision.tree();
        self.files.extend(overlay::file_in(tree, folder));
        let kustomization = match overlay::read(tree, folder) {
            Ok(Some(own)) => own,
            Ok(None) => overlay::generate(tree, folder),
            Err(_) => {
                self.files.extend(tree.files_in(folder).map(|inside| join(folder, inside)));
                return;
            }
        };
        for (key, value) in &kustomization {
            for text in texts(value) {
                if ["resources", "bases", "components"].contains(&key.as_str()) {
                    self.visit(join(folder, text));
                } else {
                    self.add_named(folder, text);
                }
            }
        }
    }

    /// Any text may name a file, a generator's may begin with `KEY=`, and a plugin's file may name further files.
    fn add_named(&mut self, folder: &str, text: &str) {
        let path = join(folder, text.rsplit('=').next().unwrap_or(text));
        self.add_if_file(&path);
        let plugins = self.revision.documents_in(&path).iter().filter(|document| document["apiVersion"] == "builtin");
        for inner in plugins.flat_map(|plugin| texts(plugin)) {
            self.add_if_file(&join(folder, inner.rsplit('=').next().unwrap_or(inner)));
        }
    }

    /// Also adds the files that decide whether Flux gets this one: ignore files, and a submodule that it may be in.
    fn add_if_file(&mut self, path: &str) {
        let tree = self.revision.tree();
        let folders = [""].into_iter().chain(path.match_indices('/').map(|(end, _)| &path[..end])).chain([path]);
        let deciding = folders.flat_map(|folder| [IGNORE_FILE, SUBMODULE_FILE].map(|name| join(folder, name)));
        self.files.extend(deciding.chain([path.to_owned()]).filter(|file| tree.file(file).is_some()));
    }
}

/// The folder that a Kustomization builds.
pub fn path_of(kustomization: &Object) -> String {
    join("", kustomization.text("/spec/path"))
}
