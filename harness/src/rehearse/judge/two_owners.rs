//! Objects that two owners apply. Each prunes such an object only if it was the last to apply it, which is chance.

use super::deleted;
use super::findings::Findings;
use super::view::View;
use crate::flux;
use crate::model::object::{Object, ObjectId};
use crate::model::rehearsal::{Action, Cause, Changed, Fix, HarmKind, Note};

pub fn find(view: &View, findings: &mut Findings) {
    for (id, owners) in view.tracked.head.iter().filter(|(_, owners)| owners.len() > 1) {
        findings.notes.push(Note::TwoOwners { object: id.clone(), owners: owners.clone() });
    }
    for (id, owners) in view.tracked.base.iter().filter(|(_, owners)| owners.len() > 1) {
        let Some(object) = view.written.base.get(id) else { continue };
        let Some(pruner) = owners.iter().find(|owner| would_prune(owner, object, view)) else { continue };
        let Some(other) = owners.iter().find(|owner| *owner != pruner) else { continue };
        if view.is_lost(id) {
            if let Some(keeper) = owners.iter().find(|owner| !would_prune(owner, object, view)) {
                tell_as_chance(id, keeper, findings);
            }
            continue;
        }
        for doomed in flux::doomed_with(object, &view.written.base) {
            let target = (doomed.id() != *id).then(|| id.clone());
            let cause = Cause::MayBePruned { by: pruner.clone(), other: other.clone(), target };
            forecast(doomed, cause, id, view, findings);
        }
    }
}

fn would_prune(owner: &ObjectId, object: &Object, view: &View) -> bool {
    let still_tracks = view.tracked.head.get(&object.id()).is_some_and(|owners| owners.contains(owner));
    let Some(last) = view.last_version_of(owner) else { return false };
    !still_tracks && !last.lets_go(view.is_lost(owner)) && last.rules.protection(object).is_none()
}

/// The lab's prune is only one of the two outcomes, since `keeper` might have applied the object last.
fn tell_as_chance(pruned: &ObjectId, keeper: &ObjectId, findings: &mut Findings) {
    for Changed { object, causes, .. } in findings.changes.values_mut() {
        for cause in causes {
            if let Cause::Pruned { by: Some(by), target, .. } | Cause::Finalized { by: Some(by), target } = cause
                && target.as_ref().unwrap_or(object) == pruned
            {
                *cause = Cause::MayBePruned { by: by.clone(), other: keeper.clone(), target: target.take() };
            }
        }
    }
}

fn forecast(doomed: &Object, cause: Cause, pruned: &ObjectId, view: &View, findings: &mut Findings) {
    let id = doomed.id();
    let declarer = view.tracked.head.get(&id).and_then(|owners| owners.first());
    let mut change = Changed::new(id.clone(), if declarer.is_some() { Action::Replace } else { Action::Delete });
    change.causes.push(cause);
    let (harms, doubt) = deleted::consequences([doomed; 2], view);
    let wrong = declarer.map(|owner| (HarmKind::WrongDelete, Cause::StillDeclared { owner: owner.clone() }));
    for (harm, cause) in harms.into_iter().chain(wrong) {
        change.add_harm(harm, cause);
    }
    if !change.harm.is_empty() {
        change.fix = Some(Fix::DisablePruning { object: pruned.clone() });
        findings.add(change);
    }
    if let Some(doubt) = doubt {
        findings.doubt(&id, doubt);
    }
}
