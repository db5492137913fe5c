//! What an owner's status says besides its conditions and its inventory.

use itertools::Itertools;

use super::{Aspect, Aspects};
use crate::flux::Owner;
use crate::model::history::{Event, History};

/// A chart's version has only this much of a hash.
const SHORT_HASH: usize = 12;

/// The hashes of all that a run has committed or published, in that order.
///
/// Ciphertext and the ports of the lab's servers make a hash new in each run, so runs are compared by its position.
pub struct Revisions<'h>(Vec<&'h str>);

impl<'h> Revisions<'h> {
    pub fn of(history: &'h History) -> Self {
        let hash = |(_, event): (_, &'h Event)| match event {
            Event::Commit { id, .. } => id.get(..SHORT_HASH),
            Event::Published { digest, .. } => digest.trim_start_matches("sha256:").get(..SHORT_HASH),
            _ => None,
        };
        Self(history.events().filter_map(hash).collect())
    }

    fn name(&self, revision: &str) -> String {
        match self.0.iter().position(|hash| revision.contains(hash)) {
            Some(position) => format!("revision {} of the run", position + 1),
            None => revision.into(),
        }
    }
}

pub fn of(owner: Owner, revisions: &Revisions) -> Aspects {
    let has_observed_its_spec = owner["status"]["observedGeneration"].as_i64() == Some(owner.generation());
    let results = owner.items("/status/history").iter().filter_map(|entry| entry["lastReconciledStatus"].as_str());
    let all = [
        ("observedGeneration", if has_observed_its_spec { "the newest" } else { "an earlier one" }.into()),
        ("lastAttemptedRevision", revisions.name(owner.attempted_revision())),
        ("lastAppliedRevision", revisions.name(owner.applied_revision())),
        ("lastAppliedOriginRevision", revisions.name(owner.text("/status/lastAppliedOriginRevision"))),
        ("history", results.format(", ").to_string()),
    ];
    let present = all.into_iter().filter(|(_, value)| !value.is_empty());
    present.map(|(name, value)| (Aspect::Status(name.into()), value.into())).collect()
}
