//! Finds the entry point of each cluster in a repository.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::entry::{self, Entry, SYNC_FILE};
use super::instance;
use super::reach::{Reach, path_of};
use super::revision::Revision;
use crate::model::json::texts;
use crate::model::object::{Kind, Object};
use crate::model::tree::{below, folders_above, join};
use crate::render::overlay;

/// By convention, each folder in one of this name is a cluster.
const CLUSTERS: &str = "clusters";

/// The folders that the repository itself says Flux reconciles.
pub fn declared(revision: &Revision) -> Vec<Entry> {
    let tree = revision.tree();
    let patched = patched_folders(revision);
    let shared: BTreeSet<_> = patched.iter().flat_map(|folder| Reach::of_path(folder, revision).files).collect();
    let is_only_a_template = |file: &str, folder: &str| {
        let names_its_folder = |root: &Object| root.is(Kind::KUSTOMIZATION) && path_of(root) == folder;
        shared.contains(file) && !revision.documents_in(file).iter().any(names_its_folder)
    };
    let bootstrapped = sync_files(revision)
        .filter(|(file, folder)| !is_only_a_template(file, folder) && !is_left_behind(file, folder, revision))
        .map(|(_, folder)| folder);
    let synced = entry::instances(revision).filter_map(instance::synced_path);
    let folders = bootstrapped.chain(synced).chain(patched.iter().cloned());
    folders.filter(|folder| tree.has_folder(folder)).sorted().dedup().map(Entry::Path).collect()
}

/// The Kustomizations that no other applies. Beside `known` clusters, only their neighbours count: the rest is most
/// likely retired.
pub fn guessed(revision: &Revision, known: &[Entry]) -> Vec<Entry> {
    let mut by_cluster = BTreeMap::<_, BTreeSet<_>>::new();
    let files = unowned_files(revision, known);
    for file in &files {
        by_cluster.entry(cluster_folder_of(file, &files, revision)).or_default().insert(*file);
    }
    let is_a_neighbour = |folder: &str| {
        let mut others = known.iter().map(|entry| clusters_folder_above(entry.path()));
        clusters_folder_above(folder).is_some_and(|own| others.contains(&Some(own)))
    };
    let entry = |(cluster, files): (&String, &BTreeSet<&str>)| {
        let folders = files.iter().map(|file| folder_of(file)).dedup().collect_vec();
        match (files.iter().exactly_one(), &folders[..]) {
            (Ok(file), _) => Entry::Root((*file).into()),
            (_, [folder]) => Entry::Root((*folder).into()),
            // Something has to apply all those folders, and most likely that is a root which is not in git.
            _ => Entry::Path(cluster.clone()),
        }
    };
    let wanted = by_cluster.iter().filter(|(folder, _)| known.is_empty() || is_a_neighbour(folder));
    wanted.map(entry).filter(|entry| !known.iter().any(|other| other.overlaps(entry))).collect()
}

/// Each `gotk-sync.yaml`, with the folder that it was bootstrapped into.
fn sync_files(revision: &Revision) -> impl Iterator<Item = (&str, String)> {
    revision.tree().files().filter_map(|(file, _)| Some((file, join("", file.strip_suffix(SYNC_FILE)?))))
}

/// A root moves in two commits. Between them, its old folder is an exact copy of the new one, and points there.
fn is_left_behind(sync_file: &str, folder: &str, revision: &Revision) -> bool {
    let tree = revision.tree();
    let content = |folder: &str| {
        tree.files_in(folder).map(|name| (name.to_owned(), tree.file(&join(folder, name)))).collect_vec()
    };
    let roots = revision.documents_in(sync_file).iter().filter(|root| root.is(Kind::KUSTOMIZATION));
    roots.map(path_of).exactly_one().is_ok_and(|target| target != folder && content(&target) == content(folder))
}

/// Those whose build patches a shared root Kustomization into their own.
fn patched_folders(revision: &Revision) -> Vec<String> {
    let patch_files = revision.documents().filter(|(_, patch)| patch["kind"] == Kind::KUSTOMIZATION.kind);
    let patch_files = patch_files.filter(|(_, patch)| patch["spec"]["path"].is_string());
    let in_files =
        patch_files.filter(|(_, patch)| patch["spec"]["sourceRef"].is_null()).map(|(_, patch)| path_of(patch));
    let names_itself = |(path, kustomization): &(&str, &Object)| {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let mut patches = texts(&kustomization["patches"]).into_iter().chain(texts(&kustomization["patchesJson6902"]));
        overlay::FILE_NAMES.contains(&name) && !folder.is_empty() && patches.any(|patch| patch.contains(folder))
    };
    let inline = revision.documents().filter(names_itself).map(|(path, _)| folder_of(path).to_owned());
    in_files.chain(inline).unique().filter(|folder| entry::patched_root(folder, revision).is_some()).collect()
}

fn unowned_files<'r>(revision: &'r Revision, known: &[Entry]) -> Vec<&'r str> {
    let is_local =
        |manifest: &Object| manifest.is(Kind::KUSTOMIZATION) && revision.tree().has_folder(&path_of(manifest));
    let all = revision.documents().filter(|(_, manifest)| is_local(manifest)).collect_vec();
    let mut owned: BTreeSet<_> = known.iter().flat_map(|entry| Reach::of_path(entry.path(), revision).files).collect();
    for (_, folder) in sync_files(revision).filter(|(file, folder)| is_left_behind(file, folder, revision)) {
        owned.extend(Reach::of_path(&folder, revision).files);
    }
    for (file, parent) in all.iter().unique_by(|(file, parent)| (*file, path_of(parent))) {
        if !path_of(parent).is_empty() || parent.text("/spec/sourceRef/kind") == Kind::GIT_REPOSITORY.kind {
            owned.extend(Reach::of(parent, revision).files.into_iter().filter(|other| other != file));
        }
    }
    all.into_iter().map(|(file, _)| file).dedup().filter(|file| !owned.contains(*file)).collect()
}

/// The widest folder around the file whose roots can all belong to one cluster, and show that they do.
fn cluster_folder_of(file: &str, files: &[&str], revision: &Revision) -> String {
    let is_one_cluster = |folder: &&str| {
        let inside = files.iter().filter(|other| below(folder, other).is_some());
        let roots = inside.flat_map(|other| revision.documents_in(other).iter().map(|root| (folder_of(other), root)));
        let roots = roots.filter(|(_, root)| root.is(Kind::KUSTOMIZATION)).collect_vec();
        let depends_on_another_folder = |(own, root): &(&str, &Object)| {
            let mut others = roots.iter().filter(|(other, _)| other != own);
            others.any(|(_, other)| texts(&root["spec"]["dependsOn"]).contains(&other.name()))
        };
        let is_named_for_a_cluster = folder_of(folder).rsplit('/').next() == Some(CLUSTERS);
        folder.rsplit('/').next() != Some(CLUSTERS)
            && roots.iter().map(|(_, root)| root.id()).all_unique()
            && (is_named_for_a_cluster || roots.iter().any(depends_on_another_folder))
    };
    folders_above(file).find(is_one_cluster).unwrap_or(folder_of(file)).into()
}

/// The part of the path up to the folder `clusters`.
fn clusters_folder_above(path: &str) -> Option<&str> {
    folders_above(path).find(|folder| folder.rsplit('/').next() == Some(CLUSTERS))
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').unwrap_or_default().0
}
