//! Where Flux starts for one cluster: its root Kustomizations, and their source.

use std::fmt;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use super::reach::{Reach, path_of};
use super::revision::Revision;
use super::{instance, parts};
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, Ownership};
use crate::model::object::{Kind, Object};
use crate::model::text::shell_word;
use crate::model::tree::below;

pub const SYNC_FILE: &str = "flux-system/gotk-sync.yaml";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    /// The folder that the root Kustomization reconciles.
    Path(String),
    /// A file or a folder that holds the root Kustomizations.
    Root(String),
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (flag, path) = match self {
            Self::Path(path) => ("--path", path),
            Self::Root(path) => ("--root", path),
        };
        write!(f, "{flag} {}", shell_word(if path.is_empty() { "." } else { path }))
    }
}

impl Entry {
    pub fn path(&self) -> &str {
        let (Self::Path(path) | Self::Root(path)) = self;
        path
    }

    /// Whether one of the two lies within the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        below(self.path(), other.path()).or(below(other.path(), self.path())).is_some()
    }

    /// What someone applied to start Flux on this revision.
    pub fn manifests(&self, revision: &Revision) -> Result<Vec<Object>> {
        let tree = revision.tree();
        let mut manifests = match self {
            Self::Path(path) if tree.has_folder(path) => self.roots_for(path, revision),
            Self::Root(path) if tree.has_folder(path) || tree.file(path).is_some() => {
                Reach::of_path(path, revision).manifests.into_iter().map(in_flux_namespace).collect()
            }
            _ => bail!("the base has nothing at {self}. Give a path from the top of the repository, or another --base"),
        };
        manifests.retain(is_applied_with_the_roots);
        let roots = manifests.iter().filter(|manifest| manifest.is(Kind::KUSTOMIZATION));
        let sources = roots.map(|root| Kustomizations.source(root)).unique().collect_vec();
        ensure!(!sources.is_empty(), "{self} holds no Kustomization of Flux's, or is not YAML");

        let reach = Reach::below(&manifests, revision);
        let lacking = sources.iter().filter(|id| manifests.iter().all(|manifest| manifest.id() != **id));
        let elsewhere = lacking.filter_map(|id| {
            let nearest_first =
                reach.manifests.iter().copied().chain(revision.documents().map(|(_, document)| document));
            let namesakes = nearest_first.filter(|document| document.name() == id.name);
            namesakes.map(in_flux_namespace).find(|source| source.id() == *id)
        });
        Ok([elsewhere.collect(), manifests].concat())
    }

    /// The same at the head, where a root may reconcile another folder than it did at the base.
    pub fn manifests_at_head(&self, roots: &[Object], base: &Revision, head: &Revision) -> Vec<Object> {
        let at_head = self.manifests(head).unwrap_or_default();
        if matches!(self, Self::Root(_)) {
            return at_head;
        }
        let in_its_file = |root: &Object| {
            let (file, _) = base.documents().find(|(_, document)| in_flux_namespace(document) == *root)?;
            head.documents_in(file).iter().map(in_flux_namespace).find(|document| document.id() == root.id())
        };
        let successors = roots.iter().filter_map(in_its_file);
        successors.chain(at_head).unique_by(Object::id).collect()
    }

    /// The settings of the Flux Operator that syncs this folder.
    pub fn instance<'r>(&self, revision: &'r Revision) -> Option<&'r Value> {
        let Self::Path(path) = self else { return None };
        instances(revision).find(|settings| instance::synced_path(settings).as_ref() == Some(path))
    }

    /// The Kustomization that reconciles this folder, with its source if the two come together.
    fn roots_for(&self, path: &str, revision: &Revision) -> Vec<Object> {
        if let Some(settings) = self.instance(revision) {
            return instance::roots(settings).into();
        }
        let is_root = |root: &Object| {
            root.is(Kind::KUSTOMIZATION) && path_of(root) == path && root["spec"]["sourceRef"].is_object()
        };
        let candidates = revision.documents().filter(|(_, root)| is_root(root));
        let nearest = candidates.max_by_key(|(file, _)| below(path, file).is_some());
        let is_inside = nearest.is_some_and(|(file, _)| below(path, file).is_some());
        if !is_inside && let Some(patched) = patched_root(path, revision) {
            return vec![patched];
        }
        let Some((file, root)) = nearest else {
            let [root, _source] = bootstrapped(path);
            return vec![root];
        };
        let sources =
            revision.documents_in(file).iter().filter(|other| other["kind"] == root["spec"]["sourceRef"]["kind"]);
        sources.chain([root]).map(in_flux_namespace).collect()
    }
}

pub fn is_applied_with_the_roots(manifest: &Object) -> bool {
    [Kind::KUSTOMIZATION, Kind::CONFIG_MAP, Kind::GIT_REPOSITORY, Kind::OCI_REPOSITORY]
        .iter()
        .any(|kind| manifest.is(*kind))
}

/// Where clusters share one root Kustomization, only a patch in the build of each folder makes it reconcile that.
pub fn patched_root(folder: &str, revision: &Revision) -> Option<Object> {
    let build = Reach::of_path(folder, revision);
    let shared = build.manifests.iter().filter(|manifest| manifest.is(Kind::KUSTOMIZATION)).collect_vec();
    let is_for_the_folder = |patch: &Object| patch["spec"]["path"].is_string() && path_of(patch) == folder;
    let parts = parts::of_files(&build.files, revision);
    let patch = parts.iter().find(|part| !build.manifests.contains(part) && is_for_the_folder(part))?;

    let named = |name: &str| shared.iter().find(|root| root.name() == name);
    let root = named(patch.name()).or(named(flux::NAMESPACE)).or(shared.iter().exactly_one().ok())?;
    let mut root = Value::clone(&in_flux_namespace(root));
    json_patch::merge(&mut root["spec"], &patch["spec"]);
    Some(root.into())
}

/// What `flux bootstrap` writes into gotk-sync.yaml.
pub fn bootstrapped(path: &str) -> [Object; 2] {
    instance::roots(&json!({"sync": {"path": path}}))
}

pub fn instances(revision: &Revision) -> impl Iterator<Item = &Value> {
    revision.documents().filter_map(|(_, document)| instance::settings_in(document))
}

pub fn in_flux_namespace(manifest: &Object) -> Object {
    if !manifest.namespace().is_empty() || manifest.name().is_empty() {
        return manifest.clone();
    }
    let mut placed = Value::clone(manifest);
    placed["metadata"]["namespace"] = flux::NAMESPACE.into();
    placed.into()
}
