//! Finds a reconcile that a controller is bound to make and has not begun or ended yet.

use super::{Blocked, Situation};
use crate::flux::{self, FluxObject, Work, describe};
use crate::model::history::{ControllerChange, Event, History};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::version::Controller;

/// `world` is that of `situation`, with each object that only repeats itself showing its last result.
pub fn first(controller: Controller, situation: &Situation, world: &World, blocked: &Blocked) -> Option<String> {
    let (description, heard) = (describe(controller), |kind: &str| (situation.heard)(controller, kind));
    let flags = situation.recollection.flags(controller);
    let sees =
        |object: &&Object| flags.let_it_see(object, description.reconciles().iter().any(|kind| object.is(*kind)));
    let objects = |kinds: &'static [Kind]| {
        kinds.iter().filter(|kind| heard(kind.kind).is_some()).flat_map(|kind| world.of(*kind)).filter(sees)
    };
    let is_blocked = |object: &Object| blocked.contains(&None) || blocked.contains(&Some(object.id()));
    let owed = objects(description.reconciles()).filter(|object| !is_blocked(object)).find_map(|object| {
        let source = description
            .source(object)
            .filter(|id| heard(&id.kind).is_some())
            .and_then(|id| world.get(&id))
            .filter(sees);
        let work = description.owed(object, source, world)?;
        let has_had_its_turn = situation.recollection.has_erred(&object.id())
            && erred_since_woken(situation.history, object, source)
            && (work != Work::Resume || erred_last(situation.history, object));
        (!has_had_its_turn).then(|| format!("{controller} to {work} {}", object.id()))
    });
    owed.or_else(|| {
        let is_news = |object: &&Object| Some(object.resource_version()) > heard(object.text("/kind"));
        objects(description.watches()).find(is_news).map(|object| format!("{controller} to hear of {}", object.id()))
    })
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

/// Whether the controller has logged an error for the object since the last change that wakes it.
/// It has then had its turn, even if it could not say so in the status.
fn erred_since_woken(history: &History, object: &Object, source: Option<&Object>) -> bool {
    let request = |o: &Object| (o.generation(), o.is_terminating(), o.annotation(flux::REQUESTED_AT).map(String::from));
    let id = object.id();
    let is_its_error = |event: &Event| matches!(event, Event::Controller { change: ControllerChange::Erred { object, .. }, .. } if *object == id);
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
