//! Finds a reconcile that a controller is bound to make and has not begun or ended yet.

use super::{Blocked, Situation};
use crate::flux::{self, FluxObject, Work, describe};
use crate::model::history::{ControllerChange, Event, History};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::version::Controller;

/// `world` is that of `situation`, with each object that only repeats itself showing its last result.
pub fn first(controller: Controller, situation: &Situation, world: &World, blocked: &Blocked) -> Option<String> {
    match all(controller, situation, world, blocked).next() {
        Some((id, work)) => Some(format!("{controller} to {work} {id}")),
        None => unheard(controller, situation, world).map(|id| format!("{controller} to hear of {id}")),
    }
}

pub fn all(
    controller: Controller,
    situation: &Situation,
    world: &World,
    blocked: &Blocked,
) -> impl Iterator<Item = (ObjectId, Work)> {
    let description = describe(controller);
    let is_blocked = |object: &Object| blocked.contains(&None) || blocked.contains(&Some(object.id()));
    let objects = seen(description.reconciles(), controller, situation, world);
    objects.filter(move |object| !is_blocked(object)).filter_map(move |object| {
        let source = description.source(object).and_then(|id| world.get(&id));
        let source = source.filter(|source| sees(source, controller, situation));
        let work = description.owed(object, source, world)?;
        let has_had_its_turn = situation.recollection.has_missed_a_turn(&object.id())
            && missed_its_turn(situation.history, object, source)
            && (work != Work::Resume || erred_last(situation.history, object));
        (!has_had_its_turn).then(|| (object.id(), work))
    })
}

/// An object whose newest version the controller watches for, and has not been sent yet.
pub fn unheard(controller: Controller, situation: &Situation, world: &World) -> Option<ObjectId> {
    let is_news =
        |object: &&Object| Some(object.resource_version()) > (situation.heard)(controller, object.text("/kind"));
    seen(describe(controller).watches(), controller, situation, world).find(is_news).map(Object::id)
}

fn seen<'w>(
    kinds: &'static [Kind],
    controller: Controller,
    situation: &Situation,
    world: &'w World,
) -> impl Iterator<Item = &'w Object> {
    kinds.iter().flat_map(|kind| world.of(*kind)).filter(move |object| sees(object, controller, situation))
}

/// Whether neither a fault nor a flag keeps the object from the controller.
fn sees(object: &Object, controller: Controller, situation: &Situation) -> bool {
    let reconciles_it = describe(controller).reconciles().iter().any(|kind| object.is(*kind));
    (situation.heard)(controller, object.text("/kind")).is_some()
        && situation.recollection.flags(controller).let_it_see(object, reconciles_it)
}

/// The objects for which the controller has asked itself for another reconcile, or is still at work.
pub fn requeued(controller: Controller, history: &History, world: &World) -> Vec<ObjectId> {
    let description = describe(controller);
    let all = description.reconciles().iter().flat_map(|kind| world.of(*kind));
    let resumes = |it: &&Object| description.owed(it, None, world) == Some(Work::Resume) && !erred_last(history, it);
    all.filter(|it| it.has_answered_request()).filter(resumes).map(Object::id).collect()
}

/// Whether an error is the last that was heard of the object. A reconcile logs its error after its last write.
fn erred_last(history: &History, object: &Object) -> bool {
    let state =
        |it: &Object| (it["status"].clone(), it.generation(), it.annotation(flux::REQUESTED_AT).map(String::from));
    let (id, now) = (object.id(), state(object));
    let mut has_erred = false;
    for (_, event) in history.events().rev() {
        match event {
            Event::Controller { change: ControllerChange::Erred { object, .. }, .. } => has_erred |= *object == id,
            Event::Object { object: earlier, .. }
                if earlier.uid() == object.uid() && (has_erred || state(earlier) != now) =>
            {
                return state(earlier) == now;
            }
            _ => {}
        }
    }
    false
}

/// Whether the controller has logged an error for the object, or has neglected it, since the last change that wakes it.
/// It has then had its turn, even if the status does not say so.
fn missed_its_turn(history: &History, object: &Object, source: Option<&Object>) -> bool {
    let request = |o: &Object| (o.generation(), o.is_terminating(), o.annotation(flux::REQUESTED_AT).map(String::from));
    let id = object.id();
    let is_its_error = |event: &Event| match event {
        Event::Controller { change: ControllerChange::Erred { object, .. }, .. }
        | Event::Controller { change: ControllerChange::Neglected { object }, .. } => *object == id,
        _ => false,
    };
    let (mut erred_after_request, mut erred_after_artifact) = (false, source.is_none());
    // Walking back, a version from before the error that asks for the same work shows that nothing has woken it since.
    for (_, event) in history.events().rev().skip_while(|(_, event)| !is_its_error(event)) {
        match event {
            Event::Object { object: earlier, .. } if earlier.uid() == object.uid() => {
                erred_after_request |= request(earlier) == request(object);
            }
            Event::Object { object: earlier, .. } => {
                let same =
                    |now: &Object| now.uid() == earlier.uid() && now.artifact_revision() == earlier.artifact_revision();
                erred_after_artifact |= source.is_some_and(same);
            }
            _ => {}
        }
    }
    erred_after_request && erred_after_artifact
}
