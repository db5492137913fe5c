//! What a snapshot of the real cluster adds to the findings of a play.

mod by_hand;
mod cascade;
mod disagreements;
mod unread;

use std::collections::BTreeSet;

use super::findings::Findings;
use super::stand_ins::Bearing;
use super::unplayed::Unplayed;
use super::view::View;
use crate::model::object::{Kind, ObjectId};
use crate::model::rehearsal::{Cause, ClusterResult, Doubt, Fact, SnapshotUse, StandInKind, Unrehearsed};
use crate::model::snapshot::Snapshot;
use crate::rehearse::facts::Answer;
use crate::rehearse::plan::kinds;
use crate::rehearse::plan::readers::RESOURCE_SET;

pub fn find(view: &View, unplayed: &Unplayed, findings: &mut Findings) {
    let Some((snapshot, observation)) = view.snapshot() else { return };
    cascade::find(snapshot, view, unplayed, findings);
    unread::find(snapshot, view, findings);
    by_hand::find(snapshot, observation, view, unplayed, findings);
    disagreements::find(snapshot, observation, view, unplayed, findings);
    // A cluster without the CRD has no such object to lose.
    let never_was = |id: &ObjectId| view.facts.is_all_current() && view.facts.has_kind(id) == Answer::Known(false);
    findings.unrehearsed.retain(|Unrehearsed { object, doubt, .. }| match doubt {
        Doubt::UnknownKind => !never_was(object),
        Doubt::NotInGit { needed } => !(needed.is(Kind::STORAGE_CLASS) && snapshot.object(needed).is_some()),
        _ => true,
    });
    // The lab has turned `prune` on where the cluster has it on, so it is not the head that turns it off.
    for fact in &view.play.ledger.facts {
        let Fact::Unprotected { object, .. } = fact else { continue };
        let is_untrue = |cause: &Cause| matches!(cause, Cause::PruneTurnedOff { owner } if owner == object);
        findings.changes.values_mut().for_each(|change| change.causes.retain(|cause| !is_untrue(cause)));
    }
    for claim in view.written.base.of(Kind::CLAIM).filter(|claim| view.is_lost(&claim.id())) {
        let object = claim.id();
        if let Some(volume) = view.facts.volume_of(claim) {
            findings.facts.insert(Fact::ReclaimPolicy { object, policy: volume.reclaim_policy.clone() });
        } else if snapshot.volume_of(&object).is_some() {
            findings.facts.insert(Fact::MayBeNewer { object, had: "persistentVolumeReclaimPolicy: Retain".into() });
        }
    }
}

/// Whether the snapshot could not read a kind that may hold data in this Namespace or under this CRD.
pub fn lacks_a_kind_in(container: &ObjectId, snapshot: &Snapshot, view: &View) -> bool {
    let defined = view.written.base.get(container).and_then(kinds::defined_by).map(|kind| kind.qualified_kind());
    let matters = |qualified: &String| {
        let (kind, group) = qualified.split_once('.').unwrap_or((qualified, ""));
        let id = ObjectId { kind: kind.into(), group: group.into(), namespace: String::new(), name: String::new() };
        match snapshot.crd(&id) {
            Some(crd) => match &defined {
                Some(defined) => defined == qualified,
                None => crd.namespaced && !view.facts.is_data_free(&id),
            },
            None => [Kind::CLAIM, Kind::CRD, Kind::HELM_RELEASE].iter().any(|known| id.is(*known)),
        }
    };
    snapshot.unknown.iter().any(matters)
}

/// `found` are the facts that the judge has used itself.
pub fn summary(view: &View, mut found: BTreeSet<Fact>, bearing: &Bearing) -> Option<SnapshotUse> {
    let (snapshot, observation) = view.snapshot()?;
    let played = view.record.plays.iter().flat_map(|play| play.ledger.facts.iter().cloned());
    let crds = view.written.head.of(Kind::CRD).map(|crd| crd.id());
    let is_real = |crd: &ObjectId| {
        let mut stand_ins = view.play.ledger.stand_ins.iter();
        stand_ins.any(|stand_in| stand_in.kind == StandInKind::SnapshotCrd && stand_in.subject == crd.to_string())
    };
    let schemas = crds.filter(is_real).map(|object| Fact::Schema { object });
    let lags = observation
        .lags
        .iter()
        .filter_map(|lag| Some(Fact::Behind { object: lag.owner.clone(), commit: lag.commit.clone()? }));
    let taken =
        played.chain(schemas).chain(lags.filter(|_| view.record.plays.iter().any(|play| !play.stages.is_empty())));
    found.extend(
        taken.filter(|fact| fact.object().is_some_and(|id| bearing.concerns(id) || view.changed_file_of(id).is_some())),
    );
    if !snapshot.unknown.is_empty() {
        found.insert(Fact::Unread { kinds: snapshot.unknown.iter().cloned().collect() });
    }
    Some(SnapshotUse {
        context: snapshot.context.clone(),
        taken_at: snapshot.taken_at.clone(),
        age_in_seconds: observation.age_in_seconds,
        commits_since: observation.commits_since.as_ref().map(BTreeSet::len),
        facts: found,
    })
}

/// Whether an alarm or a doubt rests on a guess that a snapshot would replace.
pub fn would_help(result: &ClusterResult) -> bool {
    let is_for_want_of_a_fact = |Unrehearsed { object, doubt, .. }: &Unrehearsed| match doubt {
        Doubt::MayBeReplaced => object.is(Kind::CLAIM),
        Doubt::NoController => object.is(RESOURCE_SET),
        Doubt::NotInGit { needed: holder } | Doubt::UnknownValues { holder } => holder.is(Kind::CONFIG_MAP),
        Doubt::UnknownKind | Doubt::UnknownContents { .. } | Doubt::NewKind { .. } => true,
        Doubt::Leftover { .. } | Doubt::HistoryCutShort | Doubt::Behind { .. } | Doubt::DependsOnPast => true,
        Doubt::MadeUpValue { .. } | Doubt::MadeUpName { .. } | Doubt::NewVariables { .. } => true,
        _ => false,
    };
    let mut causes = result.objects.iter().flat_map(|change| &change.causes);
    causes.any(|cause| *cause == Cause::VolumeErased { guessed: true })
        || result.unrehearsed.iter().any(|doubt| doubt.blocks() && is_for_want_of_a_fact(doubt))
}
