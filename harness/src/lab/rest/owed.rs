//! Finds a reconcile that a controller is bound to make and has not begun or ended yet.

use std::collections::BTreeSet;

use crate::history::{Actor, ControllerChange, Event, History};
use crate::lab::proxy::Feeds;
use crate::object::{Kind, Object, ObjectId, World, flux};
use crate::version::Controller;

pub fn first(
    controller: Controller,
    history: &History,
    world: &World,
    feeds: &Feeds,
    blocked: &BTreeSet<Option<ObjectId>>,
) -> Option<String> {
    let actor = Actor::from(controller);
    let heard = |kind: &Kind| feeds.reaches(actor, kind.kind);
    let (reconciled, watched): (&[Kind], &[Kind]) = match controller {
        Controller::Kustomize => {
            (&[Kind::KUSTOMIZATION], &[Kind::KUSTOMIZATION, Kind::GIT_REPOSITORY, Kind::OCI_REPOSITORY])
        }
        Controller::Source => (&Kind::SOURCES, &Kind::SOURCES),
    };
    let objects = |kinds: &'static [Kind]| kinds.iter().filter(|kind| heard(kind)).flat_map(|kind| world.of(*kind));

    let is_blocked = |object: &Object| blocked.contains(&None) || blocked.contains(&Some(object.id()));
    let owed = objects(reconciled).filter(|object| !is_blocked(object)).find_map(|object| {
        let source = world.get(&object.source()).filter(|source| feeds.reaches(actor, source.text("/kind")));
        let cause = cause(object, source, world).filter(|_| !erred_since_woken(history, object, source))?;
        Some(format!("{controller} to {cause} {}", object.id()))
    });
    owed.or_else(|| {
        let is_news = |object: &&Object| object.resource_version() > feeds.delivered(actor, object.text("/kind"));
        objects(watched).find(is_news).map(|object| format!("{controller} to hear of {}", object.id()))
    })
}

/// Why the status does not yet answer what has been asked of the object.
fn cause(object: &Object, source: Option<&Object>, world: &World) -> Option<&'static str> {
    if object.is_terminating() {
        return object.finalizers().any(|finalizer| finalizer == flux::FINALIZER).then_some("finalize");
    }
    if object.is_suspended() {
        return None;
    }
    let generation = Some(object.generation());
    let saw_spec = object["status"]["observedGeneration"].as_i64() == generation
        || object.conditions().any(|condition| condition.observed_generation == generation);
    let saw_request =
        object.annotation(flux::REQUESTED_AT).is_none_or(|at| at == object.text("/status/lastHandledReconcileAt"));
    let saw_source = source.is_none_or(|source| has_seen_artifact(object, source, world));
    (!(saw_spec && saw_request && saw_source)).then_some("reconcile")
}

fn has_seen_artifact(kustomization: &Object, source: &Object, world: &World) -> bool {
    let revision = source.artifact_revision();
    if revision.is_empty() || kustomization.holds("Stalled") {
        return true;
    }
    if kustomization.condition("Ready").is_some_and(|ready| ready.reason == "DependencyNotReady") {
        return !dependencies_are_ready(kustomization, revision, world);
    }
    // A reconcile that fails before it has unpacked the artifact names the revision only in a message.
    kustomization.attempted_revision() == revision
        || kustomization.condition("Reconciling").is_some_and(|reconciling| reconciling.message.contains(revision))
}

fn dependencies_are_ready(kustomization: &Object, revision: &str, world: &World) -> bool {
    kustomization.items("/spec/dependsOn").iter().all(|reference| {
        let namespace = reference["namespace"].as_str().unwrap_or(kustomization.namespace());
        let id = Kind::KUSTOMIZATION.id(namespace, reference["name"].as_str().unwrap_or_default());
        reference["readyExpr"].is_null()
            && world.get(&id).is_some_and(|dependency| {
                dependency.holds("Ready")
                    && dependency["status"]["observedGeneration"] == dependency.generation()
                    && (dependency.source() != kustomization.source()
                        || dependency.text("/status/lastAppliedRevision") == revision)
            })
    })
}

/// Whether the controller has logged an error for the object since the last change that wakes it.
/// It has then had its turn, even if it could not say so in the status.
fn erred_since_woken(history: &History, object: &Object, source: Option<&Object>) -> bool {
    let request = |o: &Object| (o.generation(), o.is_terminating(), o.annotation(flux::REQUESTED_AT).map(String::from));
    let id = object.id();
    let is_its_error = |event: &Event| matches!(event, Event::Controller { change: ControllerChange::Erred { object, .. }, .. } if *object == id);
    let (mut erred_after_request, mut erred_after_artifact) = (false, source.is_none());
    // Walking back, the last version that equals today's is the change that woke it.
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
