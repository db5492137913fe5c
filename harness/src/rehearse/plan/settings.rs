//! Which settings count. A change cannot excuse itself, so those of the base do, with a few additions of the head's.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::cluster::ClusterPlan;
use super::entry::Entry;
use super::variables;
use crate::model::object::ObjectId;
use crate::model::rehearsal::Note;
use crate::model::tree::{Tree, join};
use crate::rehearse::facts::settings::{FILE, Scope, Settings};
use crate::rehearse::facts::{Facts, names_kind};
use crate::rehearse::sides::Sides;

/// The settings file of each side.
pub struct Written {
    pub sides: Sides<Settings>,
    pub note: Option<Note>,
}

/// The settings of one cluster.
pub struct Choice {
    pub written: Sides<Settings>,
    pub in_force: Settings,
    pub note: Option<Note>,
}

impl Written {
    pub fn read(trees: Sides<&Tree>) -> Result<Self> {
        let head = Settings::read(trees.head)?;
        // Otherwise no change could repair the file.
        let base = Settings::read(trees.base).ok();
        let note = base.is_none().then_some(Note::BaseSettingsUnreadable);
        Ok(Self { sides: Sides { base: base.unwrap_or_default(), head }, note })
    }

    /// A cluster is known by its entry point, so a change cannot give it the settings of another by renaming it.
    pub fn choose(&self, entry: Option<&Entry>) -> Choice {
        let Sides { base, head } = self.sides.map(|side| {
            let own = listed(side).find(|(_, listed, _)| Some(listed) == entry);
            side.for_cluster(own.map(|(.., own)| own))
        });
        let mut in_force = base.clone().with_additions_of(&head);
        // To call a kind cluster-wide would hide that one of its objects moves to another namespace.
        let facts = Facts::new(base.clone());
        for (kind, scope) in &mut in_force.crds {
            let id = id_of(kind);
            if !base.crds.contains_key(kind) && *scope == Scope::Cluster && !facts.is_data_free(&id) {
                *scope = facts.scope(&id).value();
            }
        }
        let note = (base.clone().with_additions_of(&head) != head).then_some(Note::SettingsWaitForMerge);
        Choice { written: Sides { base, head }, in_force, note }
    }
}

impl Choice {
    /// The settings without the variables that the head adds, if any of those could change what the base holds.
    pub fn without_new_variables(&self, plan: &ClusterPlan) -> Option<Settings> {
        let Sides { base, head } = &self.written;
        let added = head.variables.keys().filter(|name| !base.variables.contains_key(*name)).collect_vec();
        if added.is_empty() {
            return None;
        }
        let mut at_base = variables::used_at_base(plan);
        at_base.extend(plan.own().encrypted.base.values().flat_map(|file| file.ciphertexts.keys().cloned()));
        let matters = added.iter().any(|name| at_base.contains(*name));
        matters.then(|| Settings { variables: base.variables.clone(), ..self.in_force.clone() })
    }

    /// Refuses an entry of `dataKinds` that is a slip for a kind in the repository. Returns notes on others that match
    /// nothing.
    pub fn check_kinds(&self, plan: &ClusterPlan) -> Result<Vec<Note>> {
        let documents =
            plan.repositories.values().flat_map(|served| served.revisions.both()).flat_map(|side| side.documents());
        let kinds: BTreeSet<_> = documents.map(|(_, document)| document.id().qualified_kind()).collect();
        let entries = &self.written.head.data_kinds;
        let is_listed = |kind: &str| entries.iter().any(|entry| names_kind(entry, &id_of(kind)));
        let mut notes = Vec::new();
        for entry in entries.iter().filter(|entry| !kinds.iter().any(|kind| names_kind(entry, &id_of(kind)))) {
            if let Some(meant) = kinds.iter().find(|kind| !is_listed(kind) && is_slip_for(entry, kind)) {
                bail!(
                    "{FILE} has `{entry}` under dataKinds, and the repository has no such kind. Did you mean {meant}?"
                );
            }
            notes.push(Note::UnusedKind { kind: entry.clone() });
        }
        Ok(notes)
    }
}

/// The entries of `clusters`, each with its name and its entry point.
pub fn listed(settings: &Settings) -> impl Iterator<Item = (&str, Entry, &Settings)> {
    settings.clusters.iter().filter_map(|(name, own)| {
        let path = own.path.as_ref().map(|path| Entry::Path(join("", path)));
        Some((name.as_str(), path.or(own.root.as_ref().map(|root| Entry::Root(join("", root))))?, own))
    })
}

fn is_slip_for(entry: &str, kind: &str) -> bool {
    let comparable = if entry.contains('.') { kind } else { kind.split('.').next().unwrap_or(kind) };
    strsim::damerau_levenshtein(&entry.to_lowercase(), &comparable.to_lowercase()) <= (entry.len() / 6).min(2)
}

fn id_of(qualified_kind: &str) -> ObjectId {
    let (kind, group) = qualified_kind.split_once('.').unwrap_or((qualified_kind, ""));
    ObjectId { kind: kind.into(), group: group.into(), namespace: String::new(), name: String::new() }
}
