//! Finds where Flux starts in a repository: its root Kustomizations, and their source.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use super::snapshot::{Snapshot, path_of};
use crate::flux::kustomize::{Kustomizations, kustomization_id};
use crate::flux::{self, Ownership};
use crate::model::object::{Kind, Object};
use crate::model::text::shell_word;
use crate::model::tree::{below, join};

pub const SYNC_FILE: &str = "flux-system/gotk-sync.yaml";
/// Where the Flux Operator's settings are in a FluxInstance, in a HelmRelease of its chart, and in a file of values.
const INSTANCE_SETTINGS: [&str; 3] = ["/spec", "/spec/values/instance", "/instance"];
const SHOWN: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    /// The folder that the root Kustomization reconciles.
    Path(String),
    /// A file or a folder that holds the root Kustomizations.
    Root(String),
}

impl std::fmt::Display for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Path(path) | Self::Root(path)) = self;
        let flag = if matches!(self, Self::Path(_)) { "--path" } else { "--root" };
        write!(f, "{flag} {}", shell_word(if path.is_empty() { "." } else { path }))
    }
}

impl Entry {
    pub fn find(snapshot: &Snapshot) -> Result<Self> {
        let bootstrapped = snapshot.tree.files().filter_map(|(path, _)| path.strip_suffix(SYNC_FILE));
        let synced = bootstrapped.map(|folder| join("", folder)).chain(instances(snapshot).map(|it| path_of(&it[0])));
        let declared = synced.filter(|it| snapshot.tree.has_folder(it)).map(Self::Path).sorted().dedup().collect_vec();
        let found = if declared.is_empty() { unowned(snapshot) } else { declared };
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
    pub fn manifests(&self, snapshot: &Snapshot) -> Result<Vec<Object>> {
        let (Self::Path(path) | Self::Root(path)) = self;
        let exists =
            snapshot.tree.has_folder(path) || (matches!(self, Self::Root(_)) && snapshot.tree.file(path).is_some());
        ensure!(
            exists,
            "the base has nothing at {self}. Give a path from the top of the repository, or another --base"
        );
        let mut manifests = match self {
            Self::Root(_) => {
                snapshot.reach_of_path(path).manifests.into_iter().map(|(it, _)| in_flux_namespace(it)).collect()
            }
            Self::Path(_) => roots_for(path, snapshot),
        };
        manifests.retain(|it| {
            [Kind::KUSTOMIZATION, Kind::CONFIG_MAP].into_iter().chain(Kind::SOURCES).any(|kind| it.is(kind))
        });
        let roots = manifests.iter().filter(|it| it.is(Kind::KUSTOMIZATION));
        let sources = roots.map(|root| Kustomizations.source(root)).unique().collect_vec();
        ensure!(!sources.is_empty(), "{self} holds no Kustomization of Flux's, or is not YAML");

        let reach = snapshot.reach_below(&manifests);
        let lacking = sources.iter().filter(|id| manifests.iter().all(|it| it.id() != **id));
        let elsewhere = lacking.filter_map(|id| {
            let nearest_first = reach.manifests.iter().map(|(it, _)| *it).chain(snapshot.documents().map(|(_, it)| it));
            nearest_first.filter(|it| it.name() == id.name).map(in_flux_namespace).find(|it| it.id() == *id)
        });
        Ok([elsewhere.collect(), manifests].concat())
    }
}

/// The Kustomization that reconciles this folder, with its source if the two come together.
fn roots_for(path: &str, snapshot: &Snapshot) -> Vec<Object> {
    let reconciles_it = |(_, it): &(&str, &Object)| it.is(Kind::KUSTOMIZATION) && path_of(it) == path;
    let written = snapshot.documents().filter(reconciles_it).max_by_key(|(file, _)| below(path, file).is_some());
    match (instances(snapshot).find(|it| path_of(&it[0]) == path), written) {
        (Some(made), _) => made.into(),
        (None, Some((file, root))) => {
            let sources =
                snapshot.documents_in(file).iter().filter(|it| it["kind"] == root["spec"]["sourceRef"]["kind"]);
            sources.chain([root]).map(in_flux_namespace).collect()
        }
        (None, None) => sync(&json!({"path": path})).into_iter().take(1).collect(),
    }
}

fn instances(snapshot: &Snapshot) -> impl Iterator<Item = [Object; 2]> {
    instance_settings(snapshot.documents().map(|(_, it)| it))
        .filter(|it| it["sync"]["url"].is_string())
        .map(|it| sync(&it["sync"]))
}

pub fn instance_settings<'a>(documents: impl Iterator<Item = &'a Object>) -> impl Iterator<Item = &'a Value> {
    documents.flat_map(|document| {
        let pointers = INSTANCE_SETTINGS.into_iter().skip(usize::from(document["kind"] != "FluxInstance"));
        pointers.filter_map(|pointer| document.pointer(pointer))
    })
}

/// The Kustomization and the source that `flux bootstrap` or the Flux Operator makes from these settings.
pub fn sync(settings: &Value) -> [Object; 2] {
    let text = |field: &str, default| settings[field].as_str().unwrap_or(default);
    let (root, kind) = (kustomization_id(text("name", flux::NAMESPACE)), text("kind", Kind::GIT_REPOSITORY.kind));
    let source_ref = json!({"kind": kind, "name": root.name});
    let spec = json!({"interval": "10m", "path": text("path", ""), "prune": true, "sourceRef": source_ref});
    let root = Object::from(flux::manifest(&root, spec));
    let reference = if kind == Kind::GIT_REPOSITORY.kind { "name" } else { "tag" };
    let spec = json!({"interval": "1m", "url": text("url", "https://repository.invalid"), "ref": {reference: text("ref", "refs/heads/main")}});
    let source = flux::manifest(&Kustomizations.source(&root), spec).into();
    [root, source]
}

/// The files whose Kustomizations no others apply, with those that reach the most first. Neighbours count as one.
fn unowned(snapshot: &Snapshot) -> Vec<Entry> {
    let is_local = |it: &Object| it.is(Kind::KUSTOMIZATION) && snapshot.tree.has_folder(&path_of(it));
    let all = snapshot.documents().filter(|(_, it)| is_local(it)).collect_vec();
    let has_own_source =
        |it: &Object| !path_of(it).is_empty() || it.text("/spec/sourceRef/kind") == Kind::GIT_REPOSITORY.kind;
    let applied =
        |(file, it): &(&str, &Object)| snapshot.reach(it).files.into_iter().filter(|other| other != file).collect_vec();
    let owned: BTreeSet<_> = all.iter().filter(|(_, it)| has_own_source(it)).flat_map(applied).collect();

    let mut by_folder = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, _) in all.iter().filter(|(file, _)| !owned.contains(*file)) {
        by_folder.entry(file.rsplit_once('/').unwrap_or_default().0).or_default().insert(*file);
    }
    let places = by_folder.into_iter().map(|(folder, files)| files.into_iter().exactly_one().unwrap_or(folder));
    let size = |place: &&str| {
        snapshot.reach_below(snapshot.reach_of_path(place).manifests.iter().map(|(it, _)| *it)).files.len()
    };
    places.sorted_by_cached_key(size).rev().map(|place| Entry::Root(place.into())).collect()
}

pub fn in_flux_namespace(manifest: &Object) -> Object {
    let mut placed = Value::clone(manifest);
    if manifest.namespace().is_empty() && !manifest.name().is_empty() {
        placed["metadata"]["namespace"] = flux::NAMESPACE.into();
    }
    placed.into()
}
