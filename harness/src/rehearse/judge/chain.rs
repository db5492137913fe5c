//! Tells how a deletion came about, and what would have prevented it.

use super::releases;
use super::view::View;
use crate::flux;
use crate::judge::deletions::{Deletion, Order};
use crate::model::object::{Kind, ObjectId};
use crate::model::rehearsal::{Cause, Fix};
use crate::model::version::Controller;

/// Beginning with the first cause.
pub fn to(deletion: &Deletion, view: &View) -> Vec<Cause> {
    let deleted = deletion.object.id();
    let orders = std::iter::successors(Some(&deletion.order), |order| order.by_flux.as_ref()?.after.as_ref());
    let mut chain: Vec<_> = orders.map(|order| link(order, &deleted, view)).collect();
    chain.reverse();
    if let Some(Cause::DeletedByHelm { by: Some(release), target }) = chain.first().cloned()
        && !view.tracked.head.contains_key(target.as_ref().unwrap_or(&deleted))
        && let Some((chart, from, to)) = releases::new_version(&release, view)
    {
        chain[0] = Cause::DeletedByHelm { by: None, target: target.clone() };
        chain.insert(0, Cause::NewChartVersion { release, chart, from, to, target });
    }
    if deletion.is_cascade() {
        chain.push(Cause::Cascade);
    }
    chain
}

fn link(order: &Order, deleted: &ObjectId, view: &View) -> Cause {
    let id = &order.request.object;
    let target = (id != deleted).then(|| id.clone());
    let Some(by_flux) = &order.by_flux else { return Cause::Deleted { target } };
    let by = by_flux.deleter.clone();
    if let Some(refused) = by_flux.replacing {
        let refusal = refused.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default();
        Cause::Forced { by, target, refusal: refusal.into() }
    } else if by_flux.rules.controller() == Controller::Helm {
        Cause::DeletedByHelm { by, target }
    } else if by_flux.after.is_some() {
        Cause::Finalized { by, target }
    } else if by.as_ref() == Some(id) {
        Cause::PrunedItself { owner: id.clone() }
    } else {
        Cause::Pruned { by, target, moved_to: new_namespace_of(id, view) }
    }
}

fn new_namespace_of(pruned: &ObjectId, view: &View) -> Option<String> {
    let mut same_kind = view.live.head.of_kind(&pruned.kind, &pruned.group);
    let moved = same_kind.find(|object| object.name() == pruned.name && view.live.base.get(&object.id()).is_none())?;
    Some(moved.namespace().into())
}

/// For an object of the base that is harmless by itself.
pub fn fix_for(deleted: &ObjectId, view: &View) -> Option<Fix> {
    let deletion = view.deletion_of(view.live.base.get(deleted)?)?;
    let is_pruned_itself =
        deletion.order.by_flux.as_ref()?.after.is_none() && flux::hands_off(&deletion.object).is_none();
    match fix(deletion, view)? {
        Fix::PruneFalse { .. } if is_pruned_itself => Some(Fix::DisablePruning { object: deleted.clone() }),
        other => Some(other),
    }
}

pub fn fix(deletion: &Deletion, view: &View) -> Option<Fix> {
    let order = deletion.order.by_flux.as_ref()?;
    let object = deletion.order.request.object.clone();
    if order.replacing.is_some() {
        return Some(Fix::DoNotForce { object });
    }
    if order.rules.controller() == Controller::Helm {
        return Some(Fix::KeepInChart { object });
    }
    let deleter = order.deleter.as_ref().and_then(|id| view.live.base.get(id));
    let Some(deleter) = deleter.filter(|_| !deletion.is_cascade()) else { return Some(Fix::DisablePruning { object }) };
    let is_finalizer = order.after.is_some();
    // An annotation would never reach an object that Flux does not update.
    let is_skipped = flux::hands_off(&deletion.object).is_some();
    Some(if is_finalizer && !["", "MirrorPrune"].contains(&deleter.text("/spec/deletionPolicy")) {
        Fix::OrphanOnDeletion { owner: deleter.id() }
    } else if is_finalizer || is_skipped || !object.is(Kind::CLAIM) {
        Fix::PruneFalse { owner: deleter.id() }
    } else {
        Fix::DisablePruning { object }
    })
}
