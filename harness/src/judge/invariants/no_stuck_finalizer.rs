//! `no-stuck-finalizer`: once nothing hinders it, Flux must let go of what has been deleted.
//!
//! Only a failed attempt shows that it cannot. A wait for other objects to terminate logs no error.

use crate::flux::FluxObject;
use crate::model::history::{Cause, ControllerChange, Event, Failure, FaultChange, Harm, History};
use crate::model::object::Object;
use crate::model::text::count;

pub fn judge(history: &History) -> Option<Failure> {
    let end = history.replay(|_| {});
    let stuck = end.all().filter(|object| object.awaits_finalizing()).filter_map(|object| {
        let (deleted, ..) = history.changes().find(|(.., it)| it.uid() == object.uid() && it.is_terminating())?;
        let (failed, error) = last_failure(object, history).filter(|(failed, _)| *failed > deleted)?;
        let harm = Harm::new(object.id(), None, Cause::NotReleased);
        Some(([deleted, failed], (harm, format!("still held by Flux's finalizer: {error}"))))
    });
    let (evidence, harms): (Vec<_>, Vec<_>) = stuck.unzip();
    Failure::of(harms, |stuck| format!("Flux fails to release {}", count(stuck, "object")), || evidence.concat())
}

/// The last error for the object, if no fault has been lifted since and its controller has run all the while.
fn last_failure<'h>(object: &Object, history: &'h History) -> Option<(usize, &'h str)> {
    let (id, mut interrupted) = (object.id(), Vec::new());
    for (position, event) in history.events().rev() {
        match event {
            Event::Fault { change: FaultChange::Lifted, .. } => break,
            Event::Controller { controller, change } => match change {
                ControllerChange::Erred { object, message } if *object == id => {
                    return (!interrupted.contains(controller)).then_some((position, message));
                }
                ControllerChange::Stopped { .. } | ControllerChange::Exited { .. } => interrupted.push(*controller),
                _ => {}
            },
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::Story;
    use crate::model::history::Actor;
    use crate::model::version::Controller;

    /// Each word is an event.
    #[rstest]
    #[case("delete error", true)]
    #[case("delete lift error stop-source", true)]
    #[case("delete", false)]
    #[case("error delete", false)]
    #[case("delete error lift", false)]
    #[case("delete error stop", false)]
    #[case("delete error release", false)]
    #[case("delete other-error", false)]
    fn only_a_failure_with_nothing_in_the_way_counts(#[case] words: &str, #[case] fails: bool) {
        let (mut story, apps) = (Story::synced(&[]), kustomization_id("apps"));
        story.set(&apps, json!({"metadata": {"finalizers": [crate::flux::FINALIZER, "example.com/other"]}}));
        let erred = |object| ControllerChange::Erred { object, message: "forbidden".into() };
        let stopped = || ControllerChange::Stopped { why: "killed".into() };
        let of_kustomize = |change| Event::Controller { controller: Controller::Kustomize, change };
        for word in words.split(' ') {
            match word {
                "delete" => story.terminate(Actor::Admin, &apps),
                "release" => story.set(&apps, json!({"metadata": {"finalizers": ["example.com/other"]}})),
                "error" => story.event(of_kustomize(erred(apps.clone()))),
                "other-error" => story.event(of_kustomize(erred(kustomization_id("other")))),
                "stop" => story.event(of_kustomize(stopped())),
                "stop-source" => story.event(Event::Controller { controller: Controller::Source, change: stopped() }),
                _ => story.event(Event::Fault { name: "outage".into(), change: FaultChange::Lifted }),
            };
        }
        let details = judge(&story.history).map(|failure| failure.details.concat());
        assert_eq!(details, fails.then(|| format!("{apps}   still held by Flux's finalizer: forbidden")));
    }
}
