//! Takes the verdict away where the change may act through something that the snapshot could not read.

use std::collections::HashSet;

use itertools::Itertools;

use super::cascade::is_lost;
use crate::flux;
use crate::model::object::{Kind, ObjectId};
use crate::model::rehearsal::Doubt;
use crate::model::snapshot::{Live, Snapshot, Volume};
use crate::rehearse::judge::findings::Findings;
use crate::rehearse::judge::unplayed;
use crate::rehearse::judge::view::View;

pub fn find(snapshot: &Snapshot, view: &View, findings: &mut Findings) {
    check_owners(snapshot, findings);
    if !snapshot.knows(Kind::STATEFUL_SET) {
        check_stateful_sets(view, findings);
    }
}

/// Someone may have scaled a StatefulSet up, and the change may scale it down again.
fn check_stateful_sets(view: &View, findings: &mut Findings) {
    for set in view.written.head.of(Kind::STATEFUL_SET) {
        let deletes_pvcs = set.text("/spec/persistentVolumeClaimRetentionPolicy/whenScaled") == "Delete";
        if deletes_pvcs && flux::owner_of(set).is_some_and(|owner| unplayed::trigger(&owner, view).is_some()) {
            findings.doubt(&set.id(), Doubt::UnreadKind);
        }
    }
}

/// If an object has an owner that the snapshot lacks, any deleted object in that namespace, or cluster-wide, may own
/// that owner.
fn check_owners(snapshot: &Snapshot, findings: &mut Findings) {
    let lost = findings.changes.values().filter(|change| is_lost(change) && change.harm.is_empty());
    let lost = lost.map(|change| change.object.clone()).collect_vec();
    if !snapshot.knows(Kind::CLAIM) {
        return lost.iter().for_each(|id| findings.doubt(id, Doubt::MayOwn { unread: None }));
    }
    let matters = |live: &&Live| {
        let is_erasable = live.id.is(Kind::CLAIM) && !snapshot.volume_of(&live.id).is_some_and(Volume::is_retained);
        is_erasable || live.id.is(Kind::NAMESPACE) || flux::is_reconciled(&live.id) || live.applied_by.is_some()
    };
    let owned = snapshot.objects.iter().filter(|live| !live.owned_by.is_empty()).filter(matters);
    for unread in owned.flat_map(|live| unread_owners(&live.id, snapshot)).unique() {
        for id in lost.iter().filter(|id| id.namespace.is_empty() || id.namespace == unread.namespace) {
            findings.doubt(id, Doubt::MayOwn { unread: Some(unread.clone()) });
        }
    }
}

/// Returns the object's owners that the snapshot lacks, such as a Secret or an object of a kind that is not listed.
fn unread_owners<'s>(object: &'s ObjectId, snapshot: &'s Snapshot) -> Vec<&'s ObjectId> {
    let (mut seen, mut open, mut unread) = (HashSet::new(), vec![object], Vec::new());
    while let Some(id) = open.pop() {
        match snapshot.object(id) {
            Some(live) => open.extend(live.owned_by.iter().filter(|owner| seen.insert(*owner))),
            None => unread.push(id),
        }
    }
    unread
}
