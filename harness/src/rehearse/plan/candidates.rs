//! Plans each cluster of a repository, and tells which of them the change may reach.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::cluster::{Checkout, ClusterPlan};
use super::clusters::{self, Found, Selection};
use super::entry::{self, Entry};
use super::reach::Reach;
use super::served::Served;
use super::settings::{Choice, Written};
use super::{footprint, instance, readers};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Doubt, Note};
use crate::rehearse::facts::Facts;
use crate::rehearse::record::Observation;
use crate::rehearse::sides::Sides;

pub struct Candidate {
    pub found: Found,
    pub settings: Choice,
    pub plan: Result<ClusterPlan>,
    /// Those that it may read.
    pub changed_files: BTreeSet<String>,
    pub observation: Option<Observation>,
}

/// Also returns the repository as it was parsed. What `parsed` has too is not parsed again.
pub fn plan(
    checkout: &Checkout,
    settings: &Written,
    selection: &Selection,
    parsed: Option<&Served>,
) -> Result<(Served, Vec<Candidate>)> {
    let common = settings.choose(None).in_force;
    let own = checkout.serve(&checkout.files, &Facts::new(common.clone()), parsed);
    let found = clusters::find(&own.revisions.base, settings.sides.as_ref(), selection)?;
    let candidate = |found: Found| {
        let settings = settings.choose(Some(&found.entry));
        let facts = Facts::new(settings.in_force.clone());
        // Variables take the place of encrypted values, and nothing else in the settings changes a file.
        let has_own_files = settings.in_force.variables != common.variables;
        let own = if has_own_files { checkout.serve(&checkout.files, &facts, Some(&own)) } else { own.clone() };
        let plan = ClusterPlan::new(checkout, own, found.entry.clone(), facts);
        let changed_files = plan.as_ref().map(footprint::changed_files).unwrap_or_default();
        Candidate { found, settings, plan, changed_files, observation: None }
    };
    let candidates = found.into_par_iter().map(candidate).collect();
    Ok((own, candidates))
}

impl Candidate {
    /// Flux does not apply the roots, so a play cannot show all that a change to them does.
    pub fn doubt_about_the_roots(&self) -> Option<Doubt> {
        let plan = self.plan.as_ref().ok()?;
        let Sides { base, head } = plan.instance().map(|settings| settings.map(instance::unplayed_part));
        if base != head || !root_ids(&plan.roots.base).is_subset(&root_ids(&plan.roots.head)) {
            return Some(Doubt::RootChanges);
        }
        let Entry::Root(place) = &plan.entry else { return None };
        let (revisions, applied) = (&plan.own().revisions, plan.manifests());
        let unapplied = |side, applied: &[&Object]| {
            let mut beside = Reach::of_path(place, side).manifests;
            beside.retain(|manifest| !entry::is_applied_with_the_roots(manifest) && !applied.contains(manifest));
            beside
        };
        let (old, new) = (unapplied(&revisions.base, &applied.base), unapplied(&revisions.head, &applied.head));
        let changed = old.iter().chain(&new).find(|manifest| !(old.contains(manifest) && new.contains(manifest)))?;
        Some(Doubt::BesideTheRoots { object: changed.id() })
    }
}

/// What a reader should know if the change is empty, or has manifests that no cluster reads.
pub fn note_on_unread_files(candidates: &[Candidate]) -> Option<Note> {
    let own = candidates.iter().find_map(|candidate| candidate.plan.as_ref().ok())?.own();
    if own.changed.is_empty() {
        return Some(Note::NoFileDiffers);
    }
    let unread =
        own.changed.iter().filter(|file| candidates.iter().all(|cluster| !cluster.changed_files.contains(*file)));
    let usable = unread.filter(|file| own.revisions.both().iter().any(|side| readers::is_usable(file, side)));
    let files = usable.cloned().collect_vec();
    (!files.is_empty()).then_some(Note::UnreadManifests { files })
}

pub fn root_ids(manifests: &[Object]) -> BTreeSet<ObjectId> {
    manifests.iter().map(Object::id).filter(|id| id.is(Kind::KUSTOMIZATION)).collect()
}
