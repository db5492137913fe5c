//! Which files a build reads. That is found without building, so patches and variables have no part in it.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::revision::Revision;
use crate::model::json::texts;
use crate::model::object::{Kind, Object};
use crate::model::rehearsal::{Gap, GapKind};
use crate::model::text::decode_lossy;
use crate::model::tree::join;
use crate::model::yaml;
use crate::rehearse::boundary::PLUGIN_LISTS;
use crate::render::overlay;

pub struct Reach<'a> {
    revision: &'a Revision,
    pub files: BTreeSet<String>,
    pub manifests: Vec<&'a Object>,
    /// Whether it reads a resource whose manifests cannot be told, so that `manifests` may lack some.
    pub has_unknown_manifests: bool,
    visited: HashSet<String>,
    /// How many of the manifests have been searched for children.
    followed: usize,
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
        while let Some(&manifest) = self.manifests.get(self.followed) {
            self.followed += 1;
            // A child with an empty `spec.path` usually points at another repository, and here would match every file.
            if manifest.is(Kind::KUSTOMIZATION) && !path_of(manifest).is_empty() {
                self.enter(manifest);
            }
        }
        self
    }

    fn empty(revision: &'a Revision) -> Self {
        let (files, manifests, visited) = Default::default();
        Self { revision, files, manifests, has_unknown_manifests: false, visited, followed: 0 }
    }

    fn enter(&mut self, kustomization: &Object) {
        let folder = path_of(kustomization);
        for component in kustomization.items("/spec/components").iter().filter_map(Value::as_str) {
            self.visit(join(&folder, component));
        }
        self.visit(folder);
    }

    /// Adds what a build of this file or folder reads.
    pub fn visit(&mut self, path: String) {
        if !self.visited.insert(path.clone()) {
            return;
        }
        let tree = self.revision.tree();
        self.add_if_file(&path);
        if let Some(content) = tree.file(&path) {
            let documents = self.revision.documents_in(&path);
            self.has_unknown_manifests |= documents.is_empty() && !is_blank(&decode_lossy(content));
            self.manifests.extend(documents);
        } else if tree.has_folder(&path) {
            self.visit_folder(&path);
        }
    }

    fn visit_folder(&mut self, folder: &str) {
        let tree = self.revision.tree();
        let own_file = overlay::file_in(tree, folder);
        if let Some(file) = &own_file {
            // The lab's Flux does not get these entries. The real one does, and one may be a folder of plugins.
            if let Some(Gap { kind: GapKind::Remote(dropped), .. }) = self.revision.gap_at(file) {
                dropped.iter().for_each(|entry| self.add_plugins(folder, entry));
            }
            self.files.insert(file.clone());
        }
        let kustomization = match overlay::read(tree, folder) {
            Ok(Some(own)) => own,
            Ok(None) => overlay::generate(tree, folder),
            Err(_) => {
                self.has_unknown_manifests = true;
                return self.add_all_in(folder);
            }
        };
        // Git has a folder only while that has a file, such as `.gitkeep`, and Flux fails without the folder.
        if own_file.is_none() && texts(&kustomization["resources"]).is_empty() {
            self.add_all_in(folder);
        }
        for (key, value) in &kustomization {
            for text in texts(value) {
                if ["resources", "bases", "components"].contains(&key.as_str()) {
                    self.visit(join(folder, text));
                } else if PLUGIN_LISTS.contains(&key.as_str()) {
                    self.add_plugins(folder, text);
                } else {
                    self.add_named(folder, text);
                }
            }
        }
    }

    fn add_all_in(&mut self, folder: &str) {
        self.files.extend(self.revision.tree().files_in(folder).map(|inside| join(folder, inside)));
    }

    /// Any text may name a file, and a generator's may begin with `KEY=`.
    fn add_named(&mut self, folder: &str, text: &str) {
        for name in [text, text.split_once('=').map_or(text, |(_, name)| name)] {
            self.add_if_file(&join(folder, name));
        }
    }

    /// The entry is a plugin's settings, a file with those, or a folder that builds them. They may name further files.
    fn add_plugins(&mut self, folder: &str, entry: &str) {
        let (path, known) = (join(folder, entry), self.manifests.len());
        self.visit(path.clone());
        let mut plugins = self.manifests.drain(known..).cloned().collect::<Vec<_>>();
        let file = self.revision.tree().file(&path).map(|content| decode_lossy(content));
        plugins.extend(yaml::objects_leniently(file.as_deref().unwrap_or(entry)).unwrap_or_default());
        // A folder may patch what it builds, and another build may have been there before this one.
        self.has_unknown_manifests |= self.revision.tree().has_folder(&path);
        for text in plugins.iter().flat_map(|plugin| texts(plugin)) {
            self.add_named(folder, text);
        }
    }

    fn add_if_file(&mut self, path: &str) {
        let own = self.revision.tree().file(path).map(|_| path);
        self.files.extend(self.revision.files_that_decide_on(path).chain(own).map(String::from));
    }
}

/// The folder that a Kustomization builds.
pub fn path_of(kustomization: &Object) -> String {
    join("", kustomization.text("/spec/path"))
}

fn is_blank(text: &str) -> bool {
    text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#') || line == "---")
}
