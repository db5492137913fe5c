//! Finds where Flux starts in a repository: its root Kustomizations, and their source.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use super::instance;
use super::reach::{Reach, path_of};
use super::revision::Revision;
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, Ownership};
use crate::model::object::{Kind, Object};
use crate::model::text::shell_word;
use crate::model::tree::{below, join};

pub const SYNC_FILE: &str = "flux-system/gotk-sync.yaml";
const SHOWN: usize = 12;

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
    pub fn find(revision: &Revision) -> Result<Self> {
        let tree = revision.tree();
        let bootstrapped = tree.files().filter_map(|(path, _)| path.strip_suffix(SYNC_FILE));
        let synced = instances(revision).filter_map(instance::synced_path);
        let folders = bootstrapped.map(|folder| join("", folder)).chain(synced);
        let declared = folders.filter(|folder| tree.has_folder(folder)).map(Self::Path).sorted().dedup().collect_vec();
        let found = if declared.is_empty() { unowned(revision) } else { declared };
        match &found[..] {
            [only] => Ok(only.clone()),
            [] => bail!(
                "found no gotk-sync.yaml, no FluxInstance and no root Kustomization. Pass --path with the folder that \
                 Flux reconciles, or --root with the file that holds the root Kustomizations"
            ),
            several => {
                let lines = several.iter().take(SHOWN).map(|entry| format!("\n  {entry}")).join("");
                bail!("found {} entry points. Pass one of them:{lines}", several.len())
            }
        }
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
        let kinds = [Kind::KUSTOMIZATION, Kind::CONFIG_MAP, Kind::GIT_REPOSITORY, Kind::OCI_REPOSITORY];
        manifests.retain(|manifest| kinds.iter().any(|kind| manifest.is(*kind)));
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
        let candidates = revision.documents().filter(|(_, root)| root.is(Kind::KUSTOMIZATION) && path_of(root) == path);
        let Some((file, root)) = candidates.max_by_key(|(file, _)| below(path, file).is_some()) else {
            let [root, _source] = bootstrapped(path);
            return vec![root];
        };
        if root["spec"]["sourceRef"].is_null()
            && let Some(whole) = patched_by(root, path, revision)
        {
            return vec![whole];
        }
        let sources =
            revision.documents_in(file).iter().filter(|other| other["kind"] == root["spec"]["sourceRef"]["kind"]);
        sources.chain([root]).map(in_flux_namespace).collect()
    }
}

/// Where clusters share one root Kustomization, only a patch names the folder of each.
fn patched_by(patch: &Object, folder: &str, revision: &Revision) -> Option<Object> {
    let mut manifests = Reach::of_path(folder, revision).manifests.into_iter().map(in_flux_namespace);
    let shared = manifests.find(|manifest| manifest.id() == in_flux_namespace(patch).id())?;
    let mut root = Value::clone(&shared);
    json_patch::merge(&mut root, patch);
    Some(root.into())
}

/// What `flux bootstrap` writes into gotk-sync.yaml.
pub fn bootstrapped(path: &str) -> [Object; 2] {
    instance::roots(&json!({"sync": {"path": path}}))
}

fn instances(revision: &Revision) -> impl Iterator<Item = &Value> {
    revision.documents().filter_map(|(_, document)| instance::settings_in(document))
}

/// The files whose Kustomizations no others apply, with those that reach the most first. Neighbours count as one.
fn unowned(revision: &Revision) -> Vec<Entry> {
    let is_local =
        |manifest: &Object| manifest.is(Kind::KUSTOMIZATION) && revision.tree().has_folder(&path_of(manifest));
    let all = revision.documents().filter(|(_, manifest)| is_local(manifest)).collect_vec();
    let mut owned = BTreeSet::new();
    for (file, parent) in &all {
        if !path_of(parent).is_empty() || parent.text("/spec/sourceRef/kind") == Kind::GIT_REPOSITORY.kind {
            owned.extend(Reach::of(parent, revision).files.into_iter().filter(|other| other != file));
        }
    }

    let mut by_folder = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, _) in all.iter().filter(|(file, _)| !owned.contains(*file)) {
        by_folder.entry(file.rsplit_once('/').unwrap_or_default().0).or_default().insert(*file);
    }
    let places = by_folder.into_iter().map(|(folder, files)| files.into_iter().exactly_one().unwrap_or(folder));
    let size = |place: &&str| Reach::of_path(place, revision).with_children().files.len();
    places.sorted_by_cached_key(size).rev().map(|place| Entry::Root(place.into())).collect()
}

pub fn in_flux_namespace(manifest: &Object) -> Object {
    if !manifest.namespace().is_empty() || manifest.name().is_empty() {
        return manifest.clone();
    }
    let mut placed = Value::clone(manifest);
    placed["metadata"]["namespace"] = flux::NAMESPACE.into();
    placed.into()
}
