//! Where the snapshot and the lab differ in something that the change reaches. The more careful reading counts.

use itertools::Itertools;

use crate::flux::{self, Owner};
use crate::model::object::{Kind, ObjectId};
use crate::model::rehearsal::{Action, Cause, Doubt, Fact, HarmKind};
use crate::model::snapshot::{self, Snapshot};
use crate::rehearse::facts::Answer;
use crate::rehearse::judge::findings::Findings;
use crate::rehearse::judge::unplayed::{self, Unplayed};
use crate::rehearse::judge::view::View;
use crate::rehearse::plan::readers;
use crate::rehearse::record::Observation;

/// These kinds hold no data, and have no immutable field that a manifest is likely to set.
const ALWAYS_UPDATED: [&str; 9] = [
    "Namespace",
    "ConfigMap",
    "Service",
    "ServiceAccount",
    "Role",
    "ClusterRole",
    "CronJob",
    "Ingress",
    "NetworkPolicy",
];

pub fn find(snapshot: &Snapshot, observation: &Observation, view: &View, unplayed: &Unplayed, findings: &mut Findings) {
    let played = flux::owners(&view.written.base).filter(|owner| !unplayed.contains_key(&owner.id()));
    for owner in played.filter(|owner| !view.play.asleep.contains(&owner.id())) {
        let Some(real) = snapshot.owner(&owner.id()) else { continue };
        let is_reached = view.is_lost(&real.id) || unplayed::trigger(&real.id, view).is_some();
        if is_reached && let Some(doubt) = doubt_about(owner, real, observation, view) {
            findings.doubt(&real.id, doubt);
        }
    }
    check_new_objects(snapshot, view, findings);
    check_new_kinds(snapshot, view, unplayed, findings);
    tell_of_resuming(view, findings);
}

fn doubt_about(owner: Owner, real: &snapshot::Owner, observation: &Observation, view: &View) -> Option<Doubt> {
    let id = owner.id();
    let is_stuck = !real.revision.is_empty() && (!real.ready || real.suspended.is_some());
    let is_fetched = view.play.fetched_for.contains(&readers::source_of(&owner, &view.written.base));
    // What follows a plus sign is the commit or the digest of the chart.
    let is_other_chart = real.revision.split('+').next() != owner.applied_revision().split('+').next();
    let may_hold_other_content = if id.is(Kind::HELM_RELEASE) { is_other_chart || !real.ready } else { is_fetched };
    if is_stuck && may_hold_other_content && !view.is_lost(&id) {
        return Some(Doubt::StuckAt { revision: real.revision.clone() });
    }
    let holders = owner.value_holders();
    for fact in &view.play.ledger.facts {
        if let Fact::OtherValues { object, keys } = fact
            && holders.contains(object)
        {
            return Some(Doubt::OtherValues { holder: object.clone(), keys: keys.clone() });
        }
    }
    // Commits since the snapshot, or since the owner's last applied revision, explain why the inventories differ.
    let is_outdated = observation.commits_since.is_some() && !view.facts.is_current_for(&id);
    if is_outdated || observation.lags.iter().any(|lag| lag.owner == id) || !view.stages.is_empty() {
        return None;
    }
    let may_hold_data = |object: &&ObjectId| {
        [Kind::CLAIM, Kind::VOLUME, Kind::NAMESPACE, Kind::STATEFUL_SET, Kind::CRD].iter().any(|kind| object.is(*kind))
            || flux::is_owner(object)
            || (view.facts.crd(object).is_some() && !view.facts.is_data_free(object))
    };
    let tracked = owner.tracked(&view.written.base);
    Some(Doubt::AlsoApplied { object: real.inventory.difference(&tracked).find(may_hold_data)?.clone() })
}

/// The lab creates an object that the real cluster already has, so it cannot tell whether the update would succeed.
fn check_new_objects(snapshot: &Snapshot, view: &View, findings: &mut Findings) {
    let takes_any_update = |id: &ObjectId| {
        ALWAYS_UPDATED.contains(&id.kind.as_str()) && snapshot.crd(id).is_none()
            || (snapshot.crd(id).is_some() && view.facts.is_data_free(id) && !flux::is_owner(id))
    };
    let created = findings.changes.values().filter(|change| change.action == Action::Create);
    let adopted = created.map(|change| change.object.clone()).filter(|id| snapshot.object(id).is_some());
    for id in adopted.filter(|id| !takes_any_update(id)).collect_vec() {
        findings.doubt(&id, Doubt::AlreadyLive);
    }
}

/// Flux applies nothing while one kind is missing, so even a HelmRelease in the same Kustomization cannot bring the
/// CRD.
fn check_new_kinds(snapshot: &Snapshot, view: &View, unplayed: &Unplayed, findings: &mut Findings) {
    for first in &view.play.ledger.first_uses {
        let owner = view.written.head.get(&first.object).and_then(flux::owner_of);
        let Some(owner) = owner.filter(|_| view.facts.has_kind(&first.object) == Answer::Known(false)) else {
            continue;
        };
        let may_bring_it = |id: &&ObjectId| {
            let is_beside_it = view.written.head.get(id).and_then(flux::owner_of).as_ref() == Some(&owner);
            let is_new_to_the_cluster = snapshot.object(id).is_none() || unplayed::trigger(id, view).is_some();
            is_new_to_the_cluster && !(is_beside_it && view.content_differs(id))
        };
        if !unplayed.keys().any(|id| may_bring_it(&id)) {
            findings
                .unrehearsed
                .retain(|doubt| !(doubt.object == first.object && matches!(doubt.doubt, Doubt::NewKind { .. })));
            findings.harm(&owner, HarmKind::Breaks, Cause::KindNotServed { object: first.object.clone() });
        }
    }
}

fn tell_of_resuming(view: &View, findings: &mut Findings) {
    let suspended = view.play.ledger.facts.iter().filter_map(|fact| match fact {
        Fact::Suspended { object } if !view.is_lost(object) => Some(object),
        _ => None,
    });
    for owner in suspended.collect_vec() {
        let is_its_doing = |cause: &Cause| matches!(cause, Cause::Pruned { by, .. } | Cause::Forced { by, .. } if by.as_ref() == Some(owner));
        let harmed = findings.changes.values_mut().filter(|change| !change.harm.is_empty());
        for change in harmed.filter(|change| change.object == *owner || change.causes.iter().any(is_its_doing)) {
            change.causes.push(Cause::OnceResumed { owner: owner.clone() });
        }
    }
}
