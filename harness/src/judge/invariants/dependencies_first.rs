//! `dependencies-first`: Flux must not apply a revision before each dependency is ready for it.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::flux::{Owner, Starts};
use crate::judge::reconciles::Reconciles;
use crate::model::history::{Cause, Change, Event, Failure, FaultChange, Harm, History};
use crate::model::object::{Object, ObjectId};
use crate::model::text::count;

/// A reconcile that went ahead, and one of its dependencies.
struct Passage<'h> {
    position: usize,
    owner: Owner<'h>,
    dependency: ObjectId,
    /// The position of the dependency's last version before that, if it ever had one.
    last_change: Option<usize>,
    was_ready: Result<bool, String>,
}

pub fn judge(history: &History) -> Option<Failure> {
    let early = passages(history).into_iter().filter(|passage| passage.was_ready == Ok(false));
    let early = early.unique_by(|passage| (passage.owner.id(), passage.dependency.clone())).collect_vec();
    let harms = early.iter().map(|Passage { owner, dependency, .. }| {
        let words = format!("not ready when {} applied {}", owner.id(), owner.attempted_revision());
        (Harm::new(dependency.clone(), Some(owner.id()), Cause::DependencyNotReady), words)
    });
    let summary =
        |times| format!("Flux went ahead of {}", count(times, early.first().map_or("", |it| &it.dependency.kind)));
    Failure::of(harms, summary, || {
        early.iter().flat_map(|it| it.last_change.into_iter().chain([it.position])).collect()
    })
}

pub fn blind_spot(history: &History) -> Option<String> {
    passages(history).into_iter().find_map(|Passage { owner, was_ready, .. }| {
        Some(format!("Flux applied {}, and fluxquake cannot evaluate its readyExpr: {}", owner.id(), was_ready.err()?))
    })
}

fn passages(history: &History) -> Vec<Passage<'_>> {
    let (reconciles, starts, pauses) = (Reconciles::of(history), Starts::of(history), pauses(history));
    let mut versions: HashMap<ObjectId, Vec<(usize, Change, &Object)>> = HashMap::new();
    for version in history.changes().filter(|(.., object)| Owner::of(object).is_some()) {
        versions.entry(version.2.id()).or_default().push(version);
    }
    let mut passages = Vec::new();
    for (position, owner) in reconciles.builds() {
        let began = reconciles.last(&owner, position + 1).map_or(position, |reconcile| reconcile.began);
        let since = pauses.iter().rfind(|pause| **pause < began).copied().unwrap_or(0);
        let flags = starts.flags(owner.rules.controller(), position);
        for dependency in owner.dependencies() {
            // Resource versions give the true order, which that of the history can miss by a moment.
            let all = versions.get(&dependency).into_iter().flatten();
            let earlier = all.filter(|(.., it)| it.resource_version() < owner.resource_version()).collect_vec();
            let first = earlier.iter().rposition(|(at, ..)| *at < since).unwrap_or(0);
            let readable = earlier[first..].iter().filter(|(_, change, _)| *change != Change::Deleted);
            let verdicts = readable.map(|(.., it)| owner.rules.is_ready_for(&owner, it, flags));
            let was_ready = verdicts.process_results(|mut verdicts| verdicts.any(|is_ready| is_ready));
            passages.push(Passage {
                position,
                owner,
                dependency,
                last_change: earlier.last().map(|it| it.0),
                was_ready,
            });
        }
    }
    passages
}

/// Where the lab had settled and no fault can have been holding a request. Flux reads a dependency anew after each.
fn pauses(history: &History) -> Vec<usize> {
    let (mut holding, mut pauses) = (HashSet::new(), Vec::new());
    for (position, event) in history.events() {
        match event {
            Event::Request(request) if request.succeeded() => holding.extend(&request.fault),
            Event::Fault { name, change: FaultChange::Lifted } => _ = holding.remove(name),
            Event::Settled if holding.is_empty() => pauses.push(position),
            _ => {}
        }
    }
    pauses
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};
    use crate::model::history::{Actor, Request, Verb};

    /// `base` has applied revision 1, and `apps` has this spec.
    fn story(spec: Value) -> Story {
        let mut story = Story::default();
        story.kustomization("base", json!({})).sync("base", "1", &[]).kustomization("apps", spec);
        story
    }

    fn plain() -> Value {
        json!({"dependsOn": [{"name": "base"}]})
    }

    fn break_base(story: &mut Story) -> &mut Story {
        story.set(&kustomization_id("base"), json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}}))
    }

    fn hold(story: &mut Story) -> &mut Story {
        let request = Request::new(Actor::Kustomize, Verb::Status, kustomization_id("apps"));
        story.event(Event::Request(Request { code: Some(200), fault: Some("slow".into()), ..request }))
    }

    fn lift(story: &mut Story) -> &mut Story {
        story.event(Event::Fault { name: "slow".into(), change: FaultChange::Lifted })
    }

    #[rstest]
    #[case::ready(|_: &mut Story| {}, "1", false)]
    #[case::at_an_older_revision(|_: &mut Story| {}, "2", true)]
    #[case::failed(|it: &mut Story| _ = break_base(it).event(Event::Settled), "1", true)]
    #[case::failed_just_now(|it: &mut Story| _ = break_base(it), "1", false)]
    #[case::failed_while_held(|it: &mut Story| _ = break_base(hold(it)).event(Event::Settled), "1", false)]
    #[case::failed_after_a_hold(|it: &mut Story| _ = break_base(lift(hold(it))).event(Event::Settled), "1", true)]
    #[case::has_a_new_spec(|it: &mut Story| _ = it.kustomization("base", json!({})).event(Event::Settled), "1", true)]
    #[case::gone(|it: &mut Story| _ = it.vanish(&kustomization_id("base")).event(Event::Settled), "1", true)]
    fn the_dependency_has_to_be_ready(#[case] tell: fn(&mut Story), #[case] revision: &str, #[case] fails: bool) {
        let mut story = story(plain());
        tell(&mut story);
        story.sync("apps", revision, &[map("a")]).kustomization("base", json!({})).sync("base", revision, &[]);
        let harm = Harm::new(kustomization_id("base"), Some(kustomization_id("apps")), Cause::DependencyNotReady);
        assert_eq!(judge(&story.history).map(|failure| failure.objects), fails.then(|| vec![harm]));
    }

    #[rstest]
    #[case::another_source(json!({"dependsOn": [{"name": "base"}], "sourceRef": {"name": "own"}}), "", false)]
    #[case::another_namespace(json!({"dependsOn": [{"name": "base", "namespace": "x"}], "sourceRef": {"name": "own"}}), "", true)]
    #[case(json!({"dependsOn": [{"name": "base", "readyExpr": "dep.metadata.name != self.metadata.name"}]}), "", false)]
    #[case(json!({"dependsOn": [{"name": "base", "readyExpr": "dep.spec.missing"}]}), "", true)]
    #[case(json!({"dependsOn": [{"name": "base", "readyExpr": "true"}]}), "--feature-gates=AdditiveCELDependencyCheck=true", true)]
    fn the_spec_says_what_ready_means(#[case] spec: Value, #[case] flag: &str, #[case] fails: bool) {
        let mut story = story(spec);
        story.start(flag).sync("apps", "2", &[]);
        assert_eq!((judge(&story.history).is_some(), blind_spot(&story.history)), (fails, None));
    }

    #[test]
    fn an_expression_that_does_not_compile_is_no_verdict() {
        let mut story = story(json!({"dependsOn": [{"name": "base", "readyExpr": "1 +"}]}));
        assert!(blind_spot(&story.sync("apps", "1", &[]).history).unwrap().contains("readyExpr"));
    }
}
