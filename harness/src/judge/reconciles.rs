//! When each owner was being reconciled, read from its status and from the requests made for it.

use std::collections::HashMap;

use crate::flux::{self, FluxObject, Owner, Phase};
use crate::model::history::{Change, ControllerChange, Event, History};
use crate::model::object::Object;

/// One reconcile that got past its dependencies and its source. All numbers are positions in the history.
pub struct Reconcile<'h> {
    /// The generation of the spec that it works on.
    pub generation: i64,
    pub began: usize,
    /// Where it first showed that its build had succeeded, with the owner as it was then.
    pub built: Option<(usize, Owner<'h>)>,
    pub ended: Option<usize>,
}

impl Reconcile<'_> {
    /// The last moment up to `now` at which it can have read its variables.
    pub fn read_until(&self, now: usize) -> usize {
        self.built.map(|(position, _)| position).or(self.ended).map_or(now, |position| position.min(now))
    }
}

/// By the UID of the owner, oldest first.
#[derive(Default)]
pub struct Reconciles<'h>(HashMap<&'h str, Vec<Reconcile<'h>>>);

impl<'h> Reconciles<'h> {
    pub fn of(history: &'h History) -> Self {
        let mut all = Self::default();
        let mut latest = HashMap::new();
        for (position, event) in history.events() {
            match event {
                Event::Object { change, object }
                    if *change != Change::Deleted
                        && let Some(owner) = Owner::of(object) =>
                {
                    let before = latest.insert(object.id(), owner).filter(|before| before.uid() == object.uid());
                    all.follow_status(position, before, owner);
                }
                Event::Request(request) if flux::applier(request.actor).is_some() => {
                    if let Some(&owner) = request.owner.as_ref().and_then(|owner| latest.get(owner))
                        && let Some(open) = all.open(&owner)
                    {
                        open.built.get_or_insert((position, owner));
                    }
                }
                Event::Controller { controller, change: ControllerChange::Started { .. } } => {
                    let its_own = latest.values().filter(|owner| owner.rules.controller() == *controller);
                    its_own.for_each(|owner| all.end(position, owner));
                }
                _ => {}
            }
        }
        all
    }

    /// The last one that began before `now`.
    pub fn last(&self, owner: &Object, now: usize) -> Option<&Reconcile<'h>> {
        let all = self.0.get(owner.uid())?;
        all[..all.partition_point(|reconcile| reconcile.began < now)].last()
    }

    /// Whether the controller may be reconciling or finalizing it.
    pub fn is_at_work(&self, owner: &Object, now: usize) -> bool {
        owner.awaits_finalizing()
            || self.last(owner, now).is_some_and(|last| last.ended.is_none_or(|ended| ended > now))
    }

    /// Each successful build, in order. One whose spec was replaced meanwhile is left out, since another follows it.
    pub fn builds(&self) -> Vec<(usize, Owner<'h>)> {
        let current = |it: &Reconcile<'h>| it.built.filter(|(_, built)| built.generation() == it.generation);
        let mut builds: Vec<_> = self.0.values().flatten().filter_map(current).collect();
        builds.sort_by_key(|(position, _)| *position);
        builds
    }

    fn follow_status(&mut self, position: usize, before: Option<Owner>, after: Owner<'h>) {
        let Some((phase, generation)) = after.phase() else { return };
        if phase != Phase::Idle {
            let generation = generation.unwrap_or(after.generation());
            let progress =
                |owner: Owner<'_>| (owner["status"]["conditions"].clone(), owner.attempted_revision().to_owned());
            let has_progressed = before.map(progress) != Some(progress(after));
            // A reconcile that could not write its result is followed by the next with no pause in the status.
            let is_over = |open: &mut Reconcile| open.built.is_some() || open.generation != generation;
            let is_next = self.open(&after).is_none_or(|open| is_over(open) && phase == Phase::Beginning);
            if has_progressed && is_next {
                self.end(position, &after);
                let reconcile = Reconcile { generation, began: position, built: None, ended: None };
                self.0.entry(after.object.uid()).or_default().push(reconcile);
            }
        } else if let Some(open) = self.open(&after) {
            if after.has_built() {
                open.built.get_or_insert((position, after));
            }
            open.ended = Some(position);
        }
    }

    fn open(&mut self, owner: &Object) -> Option<&mut Reconcile<'h>> {
        self.0.get_mut(owner.uid())?.last_mut().filter(|last| last.ended.is_none())
    }

    fn end(&mut self, position: usize, owner: &Object) {
        if let Some(open) = self.open(owner) {
            open.ended = Some(position);
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};
    use crate::model::history::{Actor, Request, Verb};
    use crate::model::version::Controller;

    fn conditions(story: &mut Story, conditions: Value) -> &mut Story {
        story.set(&kustomization_id("apps"), json!({"status": {"conditions": conditions}}))
    }

    /// Each word is an event. Returns each reconcile as the words at which it began, was built and ended.
    fn reconciles(words: &str) -> Vec<String> {
        let (mut story, apps, mut positions) = (Story::default(), kustomization_id("apps"), HashMap::new());
        story.kustomization("apps", json!({}));
        let unknown = |kind: &str, message: &str| json!({"type": kind, "status": "Unknown", "message": message});
        let started = || ControllerChange::Started { version: String::new(), flags: Vec::new() };
        for word in words.split(' ') {
            positions.insert(story.now(), word);
            match word {
                "fetch" | "build" => conditions(&mut story, json!([unknown("Ready", word)])),
                "check" => conditions(&mut story, json!([unknown("Ready", word), unknown("Healthy", word)])),
                "fail" => conditions(&mut story, json!([{"type": "Ready", "status": "False"}])),
                "succeed" => conditions(&mut story, json!([{"type": "Ready", "status": "True"}])),
                "apply" => story.dry_run("apps", &map("a"), &[]),
                "diff" => story.event(Event::Request(Request {
                    owner: Some(apps.clone()),
                    ..Request::new(Actor::Cli, Verb::DryRun, map("a"))
                })),
                "label" => story.set(&apps, json!({"metadata": {"labels": {"a": "b"}}})),
                "restart" => story.controller(started()),
                _ => story.event(Event::Controller { controller: Controller::Source, change: started() }),
            };
        }
        let word = |position: Option<usize>| position.map_or("-", |position| positions[&position]);
        let describe = |it: &Reconcile| [Some(it.began), it.built.map(|(at, _)| at), it.ended].map(word).join(" ");
        Reconciles::of(&story.history).0.values().flatten().map(describe).collect()
    }

    #[rstest]
    #[case("fetch build apply check succeed", &["fetch apply succeed"])]
    #[case("fetch build succeed", &["fetch succeed succeed"])]
    #[case("fetch diff fail build", &["fetch - fail", "build - -"])]
    #[case::no_result_was_written("build apply label fetch", &["build apply fetch", "fetch - -"])]
    #[case("fetch restart label build", &["fetch - restart", "build - -"])]
    #[case("fetch restart-source", &["fetch - -"])]
    fn reads_them_from_the_status(#[case] words: &str, #[case] expected: &[&str]) {
        assert_eq!(reconciles(words), expected);
    }

    #[test]
    fn an_owner_is_at_work_between_the_two_ends_of_a_reconcile_and_while_it_is_finalized() {
        let mut story = Story::synced(&[map("a")]);
        let reconciles = Reconciles::of(&story.history);
        let &Reconcile { began, ended: Some(ended), .. } = reconciles.last(&story.owner("apps"), story.now()).unwrap()
        else {
            panic!()
        };
        let at_work =
            [began, began + 1, ended - 1, ended, ended + 1].map(|now| reconciles.is_at_work(&story.owner("apps"), now));
        assert_eq!(at_work, [false, true, true, false, false]);

        story.set(
            &kustomization_id("apps"),
            json!({"metadata": {"deletionTimestamp": "now", "finalizers": [flux::FINALIZER]}}),
        );
        assert!(Reconciles::of(&story.history).is_at_work(&story.owner("apps"), story.now()));
    }
}
