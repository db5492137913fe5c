//! If a PVC has an owner that the snapshot lacks, any deleted object in that namespace, or cluster-wide, may own the
//! PVC through that owner.

use std::collections::HashSet;

use itertools::Itertools;

use super::cascade::is_lost;
use crate::model::object::{Kind, ObjectId};
use crate::model::rehearsal::Doubt;
use crate::model::snapshot::Snapshot;
use crate::rehearse::judge::findings::Findings;

pub fn find(snapshot: &Snapshot, findings: &mut Findings) {
    let lost = findings.changes.values().filter(|change| is_lost(change) && change.harm.is_empty());
    let lost = lost.map(|change| change.object.clone()).collect_vec();
    if !snapshot.knows(Kind::CLAIM) {
        return lost.iter().for_each(|id| findings.doubt(id, Doubt::MayOwn { unread: None }));
    }
    let claims = snapshot.objects.iter().map(|live| &live.id).filter(|id| id.is(Kind::CLAIM));
    let erasable = claims.filter(|claim| !snapshot.volume_of(claim).is_some_and(|volume| volume.is_retained()));
    for unread in erasable.flat_map(|claim| unread_owners(claim, snapshot)).unique() {
        for id in lost.iter().filter(|id| id.namespace.is_empty() || id.namespace == unread.namespace) {
            findings.doubt(id, Doubt::MayOwn { unread: Some(unread.clone()) });
        }
    }
}

/// Returns the PVC's owners that the snapshot lacks, such as a Secret or an object of a kind that is not listed.
fn unread_owners<'s>(claim: &'s ObjectId, snapshot: &'s Snapshot) -> Vec<&'s ObjectId> {
    let (mut seen, mut open, mut unread) = (HashSet::new(), vec![claim], Vec::new());
    while let Some(id) = open.pop() {
        match snapshot.object(id) {
            Some(live) => open.extend(live.owned_by.iter().filter(|owner| seen.insert(*owner))),
            None => unread.push(id),
        }
    }
    unread
}
