//! `keeps-up`: Flux must not be idle while an owner or a source has a spec, a request or a revision to act on.
//!
//! Only the metrics show that a controller is idle, so the lab has noted each such moment.

use itertools::Itertools;

use crate::flux::{self, FluxObject};
use crate::model::history::{Cause, ControllerChange, Event, Failure, Harm, History};
use crate::model::object::{ObjectId, World};
use crate::model::text::count;

pub fn judge(history: &History) -> Option<Failure> {
    let (mut harms, mut evidence) = (Vec::new(), Vec::new());
    history.replay(|moment| {
        if let Event::Controller { change: ControllerChange::Neglected { object }, .. } = moment.event {
            let (what, cause) = news_for(object, moment.world);
            let mut earlier = history.changes().rev().filter(|(position, ..)| *position < moment.index);
            evidence.extend(earlier.find(|(.., version)| version.id() == cause).map(|(position, ..)| position));
            evidence.push(moment.index);
            harms.push((Harm::new(object.clone(), None, Cause::Neglected), format!("Flux has not acted on {what}")));
        }
    });
    let harms = harms.into_iter().unique_by(|(harm, _)| harm.object.clone());
    Failure::of(harms, |harmed| format!("Flux was idle with work left for {}", count(harmed, "object")), || evidence)
}

/// In words, and the object whose last change brought it.
fn news_for(id: &ObjectId, world: &World) -> (String, ObjectId) {
    let Some(object) = world.get(id) else { return ("it".into(), id.clone()) };
    let generation = Some(object.generation());
    let source = flux::upstream(object, world).pop().and_then(|source| world.get(&source));
    let what = if object.is_terminating() {
        "its deletion"
    } else if !object.has_answered_request() {
        "the request to reconcile it"
    } else if object.conditions().all(|condition| condition.observed_generation != generation) {
        "its spec"
    } else if object.condition("Ready").is_some_and(|ready| ready.reason == "DependencyNotReady") {
        "its dependencies being ready"
    } else if let Some(source) = source {
        return (format!("the revision {} of {}", source.artifact_revision(), source.id()), source.id());
    } else {
        "it"
    };
    (what.into(), id.clone())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};
    use crate::model::object::Kind;

    fn apps() -> ObjectId {
        kustomization_id("apps")
    }

    #[rstest]
    #[case(|it: &mut Story| _ = it.kustomization("apps", json!({"force": true})), "its spec")]
    #[case(|it: &mut Story| _ = it.set(&apps(), json!({"metadata": {"annotations": {flux::REQUESTED_AT: "1"}}})), "the request")]
    #[case(|it: &mut Story| _ = it.set(&apps(), json!({"metadata": {"deletionTimestamp": "now"}})), "its deletion")]
    #[case(|it: &mut Story| _ = it.set(&apps().sibling(Kind::GIT_REPOSITORY), json!({"status": {"artifact": {"revision": "2"}}})), "the revision 2")]
    fn it_names_what_flux_has_not_acted_on(#[case] news: fn(&mut Story), #[case] named: &str) {
        let mut story = Story::default();
        story.kustomization("apps", json!({"sourceRef": {"kind": "GitRepository", "name": "apps"}}));
        news(story.sync("apps", "1", &[map("a")]));
        assert_eq!(judge(&story.history), None, "work that is still to come is no failure");

        let failure = judge(&story.controller(ControllerChange::Neglected { object: apps() }).history).unwrap();
        assert!(failure.details[0].contains(named), "{:?}", failure.details);
        assert_eq!(failure.evidence, [story.now() - 2, story.now() - 1]);
    }
}
