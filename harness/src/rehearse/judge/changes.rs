//! What became of each object between the base and the head.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::findings::Findings;
use super::view::View;
use super::{chain, deleted, updates};
use crate::flux::{self, Owner};
use crate::judge::deletions::Deletion;
use crate::model::history::Verb;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Action, Cause, Changed, HarmKind};
use crate::rehearse::marks::DIGEST;
use crate::rehearse::sides::Sides;
use crate::rehearse::worlds::differs;

pub fn find(view: &View, findings: &mut Findings) {
    let written_by_flux = view.requests_since(view.play.settled.base).filter(|request| flux::has_applied(request));
    let applied: HashSet<_> = written_by_flux.map(|request| &request.object).collect();
    // An apply that fails leaves no inventory, so the dry runs of the last round also say what the head declares.
    let dry_runs = view.requests_since(view.play.closing).filter(|request| request.verb == Verb::DryRun);
    let attempted = dry_runs.filter_map(|request| Some((&request.object, request.owner.as_ref()?))).collect();

    let objects = view.live.both().into_iter().flat_map(|world| world.all());
    let ids: BTreeSet<_> = objects.filter(|object| is_of_interest(object, view)).map(Object::id).collect();
    for id in ids {
        let Sides { base, head } = view.versions(&id);
        match (base.filter(|before| is_of_interest(before, view)), head) {
            (Some(before), _) if view.is_lost(&id) => lost(before, &attempted, view, findings),
            (Some(_), _) if is_dropped(&id, view) => findings.add(dropped(id, view)),
            (Some(before), _) if let Some(owner) = left_by_a_failed_apply(before, view) => {
                let causes = vec![Cause::Left { owner }, Cause::Untracked];
                findings.add(Changed { causes, ..Changed::new(id, Action::Orphan) });
            }
            (Some(before), Some(after)) => {
                // Kubernetes changes objects too, such as a PVC that it binds.
                let is_applied = applied.contains(&id)
                    || view.live.head.get(&id).is_some_and(|live| live.annotation(DIGEST).is_some());
                if is_applied && differs(&id, view.live.as_ref()) {
                    findings.add(Changed::new(id, Action::Update));
                }
                updates::check(Some(before), after, view, findings);
            }
            (None, Some(after)) => {
                findings.add(Changed::new(id, Action::Create));
                updates::check(None, after, view, findings);
            }
            (_, None) => {}
        }
    }
}

/// What git gave the cluster, and what holds data. The rest is Kubernetes's own, or a stand-in.
fn is_of_interest(object: &Object, view: &View) -> bool {
    let id = object.id();
    flux::owner_of(object).is_some() || id.is(Kind::CLAIM) || flux::is_owner(&id) || view.vital.contains(&id)
}

fn lost(before: &Object, attempted: &HashMap<&ObjectId, &ObjectId>, view: &View, findings: &mut Findings) {
    let id = before.id();
    let has_successor = view.live.head.get(&id).is_some_and(|after| after.uid() != before.uid());
    let mut change = Changed::new(id.clone(), if has_successor { Action::Replace } else { Action::Delete });
    let deletion = view.deletion_of(before);
    let by_flux = deletion.filter(|deletion| deletion.by_flux().is_some());
    match by_flux {
        Some(deletion) => change.causes = chain::to(deletion, view),
        None if id.is(Kind::CLAIM) => change.causes.push(Cause::ScaledDown),
        None => {}
    }

    let (harms, doubt) = deleted::consequences([before, deletion.map_or(before, |deletion| &deletion.object)], view);
    for (harm, cause) in harms {
        change.add_harm(harm, cause);
    }
    if let Some(deletion) = by_flux {
        if let Some(cause) = reason_to_keep(deletion, attempted, view) {
            change.add_harm(HarmKind::WrongDelete, cause);
        }
        if !change.harm.is_empty() {
            change.fix = chain::fix(deletion, view);
        }
    } else if let Some(owner) = declarer_of(&id, attempted, view) {
        // Kubernetes has deleted it along with something else, as it does the Endpoints of a Service.
        change.add_harm(HarmKind::WrongDelete, Cause::StillDeclared { owner });
    }
    findings.add(change);
    if let Some(doubt) = doubt {
        findings.doubt(&id, doubt);
    }
}

fn reason_to_keep(deletion: &Deletion, attempted: &HashMap<&ObjectId, &ObjectId>, view: &View) -> Option<Cause> {
    if let Some(policy) = deletion.protection() {
        return Some(Cause::Protected { policy });
    }
    let (id, order) = (deletion.object.id(), deletion.order.by_flux.as_ref()?);
    let is_forced = order.replacing.is_some();
    if is_forced && !deletion.is_cascade() {
        return None;
    }
    if let Some(owner) = declarer_of(&id, attempted, view) {
        return Some(Cause::StillDeclared { owner });
    }
    let deleter = Owner::find(order.deleter.as_ref()?, &view.live.head)?;
    let was_pruned = order.after.is_none() && !is_forced;
    (was_pruned && deleter.lets_go(false)).then(|| Cause::PruneTurnedOff { owner: deleter.id() })
}

fn declarer_of(id: &ObjectId, attempted: &HashMap<&ObjectId, &ObjectId>, view: &View) -> Option<ObjectId> {
    // Once Flux is down, the inventories are still those of the base.
    if view.is_flux_down {
        return None;
    }
    view.tracked.head.get(id).and_then(|owners| owners.first()).or(attempted.get(id).copied()).cloned()
}

/// The owner that applied the object at the base, failed before it wrote its inventory, and works without it at the head.
/// The failure made that orphan, so the change that ends the failure is not blamed.
fn left_by_a_failed_apply(object: &Object, view: &View) -> Option<ObjectId> {
    let (id, owner) = (object.id(), flux::owner_of(object)?);
    let is_ready = view.live.map(|world| world.get(&owner).map(|owner| owner.holds("Ready")));
    let is_tracked = view.tracked.both().iter().any(|tracked| tracked.contains_key(&id));
    (!is_tracked && is_ready.base == Some(false) && is_ready.head == Some(true)).then_some(owner)
}

fn is_dropped(id: &ObjectId, view: &View) -> bool {
    view.tracked.base.contains_key(id) && !view.tracked.head.contains_key(id) && !view.is_flux_down
}

fn dropped(id: ObjectId, view: &View) -> Changed {
    let owner = view.tracked.base[&id][0].clone();
    let is_owner_gone = view.is_lost(&owner);
    let last = view.last_version_of(&owner);
    let protection = last.zip(view.live.head.get(&id)).and_then(|(last, object)| last.rules.protection(object));

    let mut change = Changed::new(id, Action::Orphan);
    change.causes.push(if is_owner_gone {
        Cause::OwnerDeleted { owner: owner.clone() }
    } else {
        Cause::Left { owner: owner.clone() }
    });
    if let Some(policy) = protection {
        change.causes.push(Cause::KeptByPolicy { policy });
    } else if last.is_none_or(|last| last.lets_go(is_owner_gone)) {
        change.causes.push(Cause::KeptByOwner { owner });
    } else {
        if is_owner_gone {
            change.causes.extend(view.last_error(&owner).map(|message| Cause::FluxSaid { message: message.into() }));
        }
        change.causes.push(Cause::Untracked);
        // A deletion that is stuck is reported itself, and may yet take this along.
        if !view.live.head.get(&owner).is_some_and(Object::is_terminating) {
            change.harm.insert(HarmKind::Orphan);
        }
    }
    change
}
