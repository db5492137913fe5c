//! The clusters of a repository with their names, and which of them the user asks about.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::entry::{self, Entry};
use super::revision::{Revision, is_yaml};
use super::served::Served;
use super::{discovery, instance, settings};
use crate::model::tree::join;
use crate::rehearse::facts::settings::Settings;
use crate::rehearse::sides::Sides;

/// The last parts of a path that tell no cluster from another.
const GENERIC: [&str; 4] = ["flux", "flux-system", "config", "cluster"];

/// Which clusters to play, as the command line says.
#[derive(Clone, Default)]
pub enum Selection {
    #[default]
    All,
    Named(String),
    At(Entry),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub name: String,
    pub entry: Entry,
    pub is_chosen: bool,
}

/// Those that the base has. The head's settings may name further ones, since that can only play more.
pub fn find(base: &Revision, written: Sides<&Settings>, selection: &Selection) -> Result<Vec<Found>> {
    let named = |side| settings::listed(side).map(|(name, entry, _)| (entry, Some(name.to_owned())));
    let exists = |path: &str| base.tree().has_folder(path) || base.tree().file(path).is_some();
    let mut all = named(written.base).collect_vec();
    all.extend(named(written.head).filter(|(entry, _)| exists(entry.path())));

    let declared = discovery::declared(base);
    let guessed = if written.base.clusters.is_empty() { discovery::guessed(base, &declared) } else { Vec::new() };
    let is_listed = |entry: &Entry| named(written.base).any(|(listed, _)| is_same_cluster(&listed, entry));
    all.extend(declared.into_iter().chain(guessed).filter(|entry| !is_listed(entry)).map(|entry| (entry, None)));
    let mut all = all.into_iter().unique_by(|(entry, _)| entry.to_string()).collect_vec();

    if let Selection::At(given) = selection
        && all.iter().all(|(entry, _)| entry != given)
    {
        let overlapping = all.iter().positions(|(entry, _)| is_same_cluster(entry, given)).exactly_one();
        let name = overlapping.ok().and_then(|position| all.remove(position).1);
        all.push((given.clone(), name));
    }
    if all.is_empty()
        && let Some(path) = entry::instances(base).find_map(instance::synced_path)
    {
        bail!(
            "the Flux Operator syncs {path}, and the repository has no such folder. An artifact that is packed from \
             another folder than the top cannot be rehearsed"
        );
    }
    ensure!(
        !all.is_empty(),
        "found no gotk-sync.yaml, no FluxInstance and no root Kustomization. Pass --path with the folder that Flux \
         reconciles, or --root with the file that holds the root Kustomizations"
    );
    choose(with_names(all), selection)
}

/// The entry points that only the head has.
pub fn new_at_head<'f>(own: &Served, found: impl Iterator<Item = &'f Found> + Clone) -> Vec<Entry> {
    if own.changed.iter().all(|path| own.revisions.base.tree().file(path).is_some()) {
        return Vec::new();
    }
    let mut declared = discovery::declared(&own.revisions.head);
    declared.retain(|entry| found.clone().all(|known| !is_same_cluster(&known.entry, entry)));
    declared
}

/// One folder may hold another cluster's, but the roots in a cluster's folder are its own.
fn is_same_cluster(one: &Entry, other: &Entry) -> bool {
    let are_both_folders = matches!((one, other), (Entry::Path(_), Entry::Path(_)));
    one == other || (!are_both_folders && one.overlaps(other))
}

fn with_names(all: Vec<(Entry, Option<String>)>) -> Vec<Found> {
    let mut candidates = all.iter().map(|(entry, name)| names_for(entry, name.as_deref())).collect_vec();
    // A name that is the folder of another cluster would point the reader, and `--cluster`, at both.
    for ((entry, _), names) in all.iter().zip(&mut candidates).filter(|((_, given), _)| given.is_none()) {
        let is_anothers = |name: &str| name != entry.path() && all.iter().any(|(other, _)| other.path() == name);
        names.retain(|name| !is_anothers(name));
    }
    // Each that shares its shortest name with another takes its next longer one.
    loop {
        let counts = candidates.iter().map(|names| names[0].clone()).counts();
        let mut ambiguous = candidates.iter_mut().filter(|names| counts[&names[0]] > 1 && names.len() > 1).peekable();
        if ambiguous.peek().is_none() {
            break;
        }
        ambiguous.for_each(|names| drop(names.remove(0)));
    }
    let found =
        |((entry, _), mut names): ((Entry, _), Vec<String>)| Found { name: names.remove(0), entry, is_chosen: true };
    all.into_iter().zip(candidates).map(found).sorted_by(|one, other| one.name.cmp(&other.name)).collect()
}

/// The shortest first.
fn names_for(entry: &Entry, given: Option<&str>) -> Vec<String> {
    if let Some(given) = given {
        return vec![given.into()];
    }
    let mut parts = entry.path().split('/').filter(|part| !part.is_empty()).collect_vec();
    while parts.len() > 1 && parts.last().is_some_and(|last| is_yaml(last) || GENERIC.contains(last)) {
        parts.pop();
    }
    let endings = (0..parts.len()).rev().map(|start| parts[start..].join("/"));
    let endings = endings.filter(|name| name.chars().any(char::is_alphabetic));
    endings.chain([if entry.path().is_empty() { "." } else { entry.path() }.into()]).collect()
}

fn choose(mut all: Vec<Found>, selection: &Selection) -> Result<Vec<Found>> {
    for cluster in &mut all {
        cluster.is_chosen = match selection {
            Selection::All => true,
            Selection::Named(name) => cluster.name == *name || cluster.entry.path() == join("", name),
            Selection::At(entry) => cluster.entry == *entry,
        };
    }
    if let Selection::Named(name) = selection
        && !all.iter().any(|cluster| cluster.is_chosen)
    {
        bail!("the base has no cluster {name}. It has {}", all.iter().map(|cluster| &cluster.name).join(", "));
    }
    Ok(all)
}
