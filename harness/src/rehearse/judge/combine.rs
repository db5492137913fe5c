//! Puts together what several plays of one change have shown, taking the more careful reading.

use itertools::Itertools;

use super::findings::Findings;
use super::view::View;
use crate::flux;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Action, Cause, Changed, Doubt, HarmKind, Note, Order, Unrehearsed};
use crate::rehearse::facts::class_of;
use crate::rehearse::marks;
use crate::rehearse::plan::standing;
use crate::rehearse::record::Premise;
use crate::rehearse::worlds::differs;

/// Harm that only one of the orders does is a race.
pub fn orders(mut parents_first: Findings, mut children_first: Findings) -> Findings {
    for (id, first) in parents_first.changes.iter_mut() {
        match children_first.changes.remove(id) {
            Some(second) if second.harm == first.harm => {}
            Some(second) if second.gravity() < first.gravity() && !second.harm.is_empty() => {
                *first = Changed { race: Some(Order::ChildrenFirst), ..second };
            }
            _ if first.harm.is_empty() => {}
            _ => first.race = Some(Order::ParentsFirst),
        }
    }
    for second in children_first.harmed() {
        parents_first.add(Changed { race: Some(Order::ChildrenFirst), ..second.clone() });
    }
    parents_first.unrehearsed.extend(children_first.unrehearsed);
    parents_first
}

pub fn with_harms_of(mut findings: Findings, other: Findings) -> Findings {
    for change in other.harmed() {
        if findings
            .changes
            .get(&change.object)
            .is_none_or(|known| change.gravity() < known.gravity() && known.harm != change.harm)
        {
            findings.add(change.clone());
        }
    }
    findings
}

/// The cluster holds what the replay does, unless someone has stepped in and brought it to the base.
pub fn with_past(mut findings: Findings, from_base: &View, mut replayed: Findings, replay: &View) -> Findings {
    let is_harmless_in_replay = |id: &ObjectId| replayed.changes.get(id).is_none_or(|change| change.harm.is_empty());
    let disputed = findings.harmed().filter(|change| is_harmless_in_replay(&change.object)).cloned().collect_vec();
    for change in disputed {
        let id = &change.object;
        let specs = [from_base, replay].map(|view| view.written.head.get(id).map(|object| &object["spec"]));
        if id.is(Kind::HELM_RELEASE) && specs[0] != specs[1] && is_behind(id, from_base, replay) {
            // The replay has never given the release its new spec, and so cannot clear it.
            findings.turn_into_doubt(id, Doubt::DependsOnPast);
        } else if from_base.facts.is_all_current() && !is_seen_behind(id, from_base) {
            // The snapshot shows that the cluster holds the base.
        } else if change.harm.iter().eq(&[HarmKind::Breaks]) {
            if flux::is_owner(id) && replay.live.head.get(id).is_some_and(|owner| owner.holds("Ready")) {
                findings.acquit(id);
                if change.action == Action::Update && !differs(id, from_base.live.as_ref()) {
                    findings.changes.remove(id);
                }
            }
        } else if !replay.is_lost(id) && is_behind(id, from_base, replay) {
            // One that fails its health checks has applied more than its revision says.
            let is_live = from_base.snapshot().is_some_and(|(snapshot, _)| snapshot.object(id).is_some());
            if is_seen_behind(id, from_base) && !is_live && !id.is(Kind::SECRET) {
                findings.changes.remove(id);
            } else {
                findings.turn_into_doubt(id, Doubt::DependsOnPast);
            }
        }
    }
    let reverts = findings.harmed().filter(|change| may_undo_a_refused_change(change, replay));
    for id in reverts.map(|change| change.object.clone()).collect_vec() {
        findings.turn_into_doubt(&id, Doubt::DependsOnPast);
        replayed.acquit(&id);
    }

    // Only the replay can tell what an owner that fails or is suspended holds, so it settles those doubts.
    let is_about_the_past =
        |doubt: &Unrehearsed| matches!(doubt.doubt, Doubt::FailsAtBase { .. } | Doubt::Behind { .. });
    let stays = |doubt: &Unrehearsed| replayed.unrehearsed.iter().any(|other| other.object == doubt.object);
    findings.unrehearsed.retain(|doubt| !is_about_the_past(doubt) || stays(doubt));
    findings
        .unrehearsed
        .extend(replayed.unrehearsed.drain(..).filter(|doubt| doubt.blocks() && !is_about_the_past(doubt)));

    // An owner that fails from the start has applied nothing, though it did so before it broke.
    let existed = |id: &ObjectId| replay.live.base.get(id).is_some();
    findings.changes.retain(|id, change| !(change.action == Action::Create && change.harm.is_empty() && existed(id)));

    if let Premise::Past(commit) = &replay.play.premise {
        findings.notes.push(Note::Replayed { from: commit.clone() });
    }
    findings.notes.extend(replayed.notes.drain(..).filter(|note| matches!(note, Note::FailsAtBase { .. })));
    for change in replayed.changes.values().filter(|change| change.harm.is_empty()) {
        findings.changes.entry(change.object.clone()).or_insert_with(|| change.clone());
    }
    findings.facts.append(&mut replayed.facts);
    with_harms_of(findings, replayed)
}

/// Whether a snapshot of the base shows that the object, an owner of it or one above that has not applied the base.
fn is_seen_behind(id: &ObjectId, view: &View) -> bool {
    let Some((_, observation)) = view.snapshot().filter(|_| view.facts.is_all_current()) else {
        return false;
    };
    let owners = view.tracked.base.get(id).into_iter().flatten().chain([id]);
    let mut lineage = owners.flat_map(|owner| flux::lineage(owner, &view.live.base));
    lineage.any(|owner| observation.lags.iter().any(|lag| lag.owner == owner.id()))
}

/// Whether the API server refuses an update only for what is live, and the real cluster may never have had that.
fn may_undo_a_refused_change(change: &Changed, replay: &View) -> bool {
    let Some(Cause::NotReady { message, .. }) = change.causes.first() else { return false };
    let shrinks = message.contains("can not be less than");
    let failed_already = replay.live.base.get(&change.object).is_some_and(|owner| !owner.holds("Ready"));
    // The lab lets a PVC grow, and a class that is not in git may have refused that.
    let grew_on_a_guess = |claim: &Object| {
        let class = replay.live.base.get(&Kind::STORAGE_CLASS.id("", class_of(claim)));
        let mut earlier = replay.stages.iter().filter_map(|stage| stage.get(&claim.id()));
        class.is_some_and(marks::is_stand_in)
            && earlier.any(|old| old["spec"]["resources"] != claim["spec"]["resources"])
    };
    let mut named = replay.live.base.of(Kind::CLAIM).filter(|claim| message.contains(&claim.id().to_string()));
    (failed_already && (shrinks || message.contains("immutable"))) || (shrinks && named.any(grew_on_a_guess))
}

/// Whether the replay shows that an owner of the object, or one above that, has not applied the base.
fn is_behind(id: &ObjectId, from_base: &View, replay: &View) -> bool {
    let owners = from_base.tracked.base.get(id).into_iter().flatten();
    let mut lineage = owners.flat_map(|owner| flux::lineage(owner, &from_base.live.base)).map(|owner| owner.id());
    lineage.any(|owner| {
        let is_ready = replay.live.base.get(&owner).is_some_and(|owner| owner.holds("Ready"));
        !is_ready || standing::suspension_of(&owner, &replay.written.base).is_some()
    })
}
