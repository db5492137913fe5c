//! Looks back for what a Kustomization that is broken at the base has left in the cluster.
//!
//! Flux keeps what it applied last, and prunes that once the Kustomization is mended. A lab that starts at the base
//! would have nothing to lose.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use itertools::Itertools;

use super::checkout::Sides;
use super::checkout::change::Change;
use super::converge::message;
use super::labs::Labs;
use super::limits::{is_broken_in_git, served_to};
use super::play::Played;
use super::subject::Subject;
use crate::flux::{self, Owner};
use crate::model::object::{Object, ObjectId, World};

const MAX_COMMITS: usize = 40;
/// Each takes as long as the base.
const MAX_SYNCS: usize = 8;

#[derive(Default)]
pub struct Past {
    /// What a lab has to sync before the base, the oldest first.
    pub stages: Vec<Arc<Subject>>,
    /// The Kustomizations that were Ready, or not there, at the oldest.
    pub traced: BTreeSet<ObjectId>,
    /// The id of the oldest.
    pub commit: String,
}

impl Past {
    pub fn notes(&self, worlds: &Sides<&World>) -> Vec<String> {
        let note = |id| {
            let still = worlds.head.get(id).filter(|it| !it.holds("Ready"));
            Some(format!(
                "{id} fails at the base already, so the rehearsal began at {:.12}. {}: {}",
                self.commit,
                if still.is_some() { "It still fails at the head" } else { "The change ends this failure" },
                message(still.or(worlds.base.get(id))?),
            ))
        };
        self.traced.iter().filter_map(note).collect()
    }
}

/// `None` if the change reaches nothing that is broken, or if history does not tell.
pub async fn trace(
    played: &Played,
    subject: &Arc<Subject>,
    change: &Change,
    flux: &[Object],
    labs: &Labs<'_>,
) -> Result<Option<Past>> {
    let reached = played.unrehearsed.iter().filter(|it| it.reached);
    let broken = reached.filter_map(|it| Owner::find(&it.object, &played.base)).filter(|it| is_broken_in_git(*it));
    let traced: BTreeSet<_> = broken.map(|it| it.id()).collect();
    if traced.is_empty() {
        return Ok(None);
    }
    // One that is missing may only be so because its parent fails.
    let family: BTreeSet<_> = traced.iter().flat_map(|id| flux::lineage(id, &played.base)).map(|it| it.id()).collect();
    let (mut stages, mut world) = (Vec::new(), played.base.clone());

    for commit in change.ancestors(MAX_COMMITS).await {
        let Ok(mut earlier) = change.subject_at(&commit, &subject.entry).await else { break };
        earlier.fill_components(flux);
        let later = stages.last().unwrap_or(subject);
        if earlier.roots.base == later.roots.base && files(&family, &world, &earlier) == files(&family, &world, later) {
            continue;
        }
        if earlier.mapped != subject.mapped || stages.len() == MAX_SYNCS {
            break;
        }
        let earlier = Arc::new(earlier);
        world = labs.sync(&earlier).await?;
        stages.push(earlier);
        let failing = family.iter().filter_map(|id| Owner::find(id, &world)).filter(|it| !it.holds("Ready"));
        let failing = failing.collect_vec();
        if failing.is_empty() {
            return Ok(Some(Past { stages: stages.into_iter().rev().collect(), traced, commit }));
        }
        if !failing.into_iter().all(is_broken_in_git) {
            break;
        }
    }
    Ok(None)
}

/// What these Kustomizations would read at the subject's base.
fn files(ids: &BTreeSet<ObjectId>, world: &World, subject: &Subject) -> Vec<(Option<Bytes>, String)> {
    let owners = ids.iter().filter_map(|id| Owner::find(id, world));
    let read = owners.filter_map(|owner| Some((owner, &served_to(owner, world, subject)?.files.base)));
    read.flat_map(|(owner, side)| side.reach(&owner).files.into_iter().map(|it| (side.tree.file(&it).cloned(), it)))
        .collect()
}
