//! Finds the places in a recorded run at which a fault can strike.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::flux::{self, Owner};
use crate::model::history::{Actor, Event, History, Request, Verb};
use crate::model::object::{Object, ObjectId, World};

/// Beyond this a controller is polling, and one read is like the next.
const MAX_REPEATS: u32 = 3;

/// Tells one request from all others of a run, in the terms of the `api` fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The position of the step in which it is sent.
    pub step: usize,
    pub from: Actor,
    pub verb: Verb,
    pub object: ObjectId,
    pub containing: Option<String>,
    pub nth: u32,
}

#[derive(Clone, Debug)]
pub struct Site {
    pub address: Address,
    /// All that may make Flux treat its object differently from another. Never a name.
    pub circumstances: String,
    /// The API server itself would not do it.
    pub is_refused: bool,
}

/// A watch that has something to report in a step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Watch {
    pub step: usize,
    pub from: Actor,
    pub kind: String,
}

/// Flux creates an object in one step, and a person or a command uses it in a later one.
#[derive(Debug)]
pub struct Handover {
    pub object: ObjectId,
    pub created: usize,
    pub used: usize,
}

#[derive(Debug, Default)]
pub struct Survey {
    /// In the order in which they were sent.
    pub sites: Vec<Site>,
    pub watches: Vec<Watch>,
    pub handovers: Vec<Handover>,
}

impl Survey {
    pub fn of(history: &History) -> Self {
        let mut survey = Self::default();
        let (mut steps, mut current) = (0..usize::MAX, None);
        let (mut watched, mut applied) = (Vec::new(), HashMap::new());
        let mut earlier: HashMap<_, Vec<&str>> = HashMap::new();
        history.replay(|moment| match (moment.event, current) {
            (Event::Step { at, .. }, _) => current = at.as_ref().and_then(|_| steps.next()),
            (Event::Request(Request { actor, object, .. }), _) if actor.controller().is_none() => {
                if let (Some(&created), Some(used)) = (applied.get(object), current) {
                    survey.handovers.push(Handover { object: object.clone(), created, used });
                }
            }
            (Event::Request(request), _) if request.verb == Verb::Watch => {
                watched.push((request.actor, request.object.kind.clone()));
            }
            (Event::Request(request), Some(step)) if is_a_target(request) => {
                if flux::has_applied(request) {
                    applied.entry(&request.object).or_insert(step);
                }
                let bodies = earlier.entry((step, request.actor, request.verb, &request.object)).or_default();
                let address = address(step, request, bodies);
                bodies.push(request.status_body.as_deref().unwrap_or_default());
                if address.nth <= MAX_REPEATS {
                    let is_refused = !request.succeeded() && request.code != Some(404);
                    survey.sites.push(Site {
                        address,
                        circumstances: circumstances(request, moment.world),
                        is_refused,
                    });
                }
            }
            (Event::Object { object, .. }, Some(step)) => {
                let listeners = watched.iter().filter(|(_, kind)| object["kind"] == **kind);
                survey.watches.extend(listeners.map(|(from, kind)| Watch { step, from: *from, kind: kind.clone() }));
            }
            _ => {}
        });
        // Users' objects are read from the API server, never from a cache.
        let is_flux = |watch: &Watch| flux::reconciled_kinds().any(|kind| kind.kind == watch.kind);
        survey.watches = survey.watches.into_iter().filter(is_flux).unique().collect_vec();
        survey
    }

    /// Drops the requests that depend on timing.
    #[must_use]
    pub fn shared_with(mut self, other: &Self) -> Self {
        let others: HashSet<_> = other.sites.iter().map(|site| &site.address).collect();
        self.sites.retain(|site| others.contains(&site.address));
        self
    }

    /// The steps in which a controller sends a request.
    pub fn busy_steps(&self) -> BTreeSet<usize> {
        self.sites.iter().map(|site| site.address.step).collect()
    }

    /// Whether the scenario uses an object of this step before Flux has had another go at it.
    pub fn is_awaited(&self, step: usize) -> bool {
        self.handovers.iter().filter(|handover| handover.created == step).any(|Handover { object, used, .. }| {
            let mut between =
                self.sites.iter().map(|site| &site.address).filter(|it| step < it.step && it.step < *used);
            // A reconcile that only reads the object has been told to leave it alone, and would not create it.
            !between.any(|it| it.object == *object && it.verb != Verb::Get)
        })
    }

    /// Whether no reconcile comes between two steps. Such a reconcile repairs what a harmless fault has left.
    pub fn are_neighbours(&self, a: usize, b: usize) -> bool {
        !self.sites.iter().any(|site| a.min(b) < site.address.step && site.address.step < a.max(b))
    }
}

/// A status write that meets a conflict is sent again, and the scenario's own faults are not ours to change.
fn is_a_target(request: &Request) -> bool {
    let is_repeated = request.verb == Verb::Status && request.code == Some(409);
    !request.object.name.is_empty() && !is_repeated && request.fault.is_none()
}

/// `earlier` has the bodies of the step's requests so far with the same sender, verb and object.
fn address(step: usize, request: &Request, earlier: &[&str]) -> Address {
    let occurrences = |text: &str| earlier.iter().filter(|body| body.contains(text)).count();
    let containing = request.status_body.as_deref().and_then(|body| {
        // The inventory makes for the plainest scenario, and then the longest words.
        words(body).min_by_key(|text| (occurrences(text), *text != "inventory", std::cmp::Reverse(text.len())))
    });
    let nth = u32::try_from(occurrences(containing.unwrap_or_default()) + 1).unwrap_or(u32::MAX);
    let (from, verb, object) = (request.actor, request.verb, request.object.clone());
    Address { step, from, verb, object, containing: containing.map(String::from), nth }
}

/// The letters with which each string in a JSON body begins. Times, digests and ports differ from run to run.
fn words(body: &str) -> impl Iterator<Item = &str> {
    #[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
    static WORDS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""([A-Za-z][A-Za-z ]*[A-Za-z])[ :"]"#).unwrap());
    WORDS.captures_iter(body).map(|found| found.extract::<1>().1[0])
}

fn circumstances(request: &Request, world: &World) -> String {
    let live = world.get(&request.object);
    let owner = request.owner.clone().or_else(|| flux::owner_of(live?));
    let owner = owner.and_then(|owner| world.get(&owner)).or(live.filter(|live| Owner::of(live).is_some()));
    let policies = live.map(|live| {
        (
            flux::hands_off(live),
            flux::applier(request.actor).and_then(|rules| rules.protection(live)),
            live["metadata"]["annotations"].to_string(),
        )
    });
    format!("{} {policies:?} {:?} {:?}", request.object.kind, request.policy, owner.map(conduct))
}

fn conduct(owner: &Object) -> (bool, String) {
    let mut spec = owner["spec"].as_object().cloned().unwrap_or_default();
    spec.retain(|key, _| key != "path" && key != "sourceRef");
    (owner.is_terminating(), serde_json::Value::from(spec).to_string())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};
    use crate::model::history::Location;

    fn step(is_in_a_file: bool) -> Event {
        Event::Step { summary: String::new(), at: is_in_a_file.then(|| Location { file: "a.yaml".into(), line: 1 }) }
    }

    fn status(body: &str, code: u16) -> Event {
        let request = Request::new(Actor::Kustomize, Verb::Status, kustomization_id("apps"));
        Event::Request(Request { status_body: Some(body.into()), code: Some(code), ..request })
    }

    #[test]
    fn status_writes_are_told_apart_by_their_words_whatever_conflicts_they_meet() {
        let (fetching, building) = (r#"{"message":"Fetching main@sha1:ab"}"#, r#"{"message":"Building in 12ms"}"#);
        let mut story = Story::default();
        story.event(step(true)).event(status(fetching, 200)).event(status(building, 409)).event(status(building, 200));
        story.event(status(r#"{"inventory":[],"lastAppliedRevision":""}"#, 200)).event(status(building, 200));
        let sites = Survey::of(&story.history).sites;
        let found: Vec<_> =
            sites.iter().map(|it| (it.address.containing.as_deref().unwrap(), it.address.nth)).collect();
        assert_eq!(found, [("Fetching", 1), ("Building in", 1), ("inventory", 1), ("Building in", 2)]);
    }

    #[rstest]
    #[case::applied_again(Verb::DryRun, "a", false)]
    #[case::left_alone(Verb::Get, "a", true)]
    #[case::another_object(Verb::DryRun, "b", true)]
    fn a_step_is_awaited_if_a_person_uses_its_object_before_flux_applies_it_again(
        #[case] verb: Verb,
        #[case] name: &str,
        #[case] is_awaited: bool,
    ) {
        let mut story = Story::default();
        story.event(step(true)).request(Actor::Kustomize, Verb::Apply, &map("a"), 201);
        story.event(step(true)).request(Actor::Kustomize, verb, &map(name), 200);
        story.event(step(true)).request(Actor::Kustomize, Verb::Apply, &map("c"), 201);
        story.event(step(true)).request(Actor::Admin, Verb::Patch, &map("a"), 200);
        story.event(step(true)).request(Actor::Cli, Verb::Get, &map("c"), 200);
        let survey = Survey::of(&story.history);
        assert_eq!([0, 1, 2].map(|step| survey.is_awaited(step)), [is_awaited, false, true]);
    }

    #[test]
    fn only_what_a_controller_sends_in_the_scenario_s_own_steps_counts() {
        let mut story = Story::default();
        story.event(step(false)).request(Actor::Kustomize, Verb::Get, &map("set-up"), 200);
        story.event(step(true)).request(Actor::Admin, Verb::Patch, &map("a"), 200).event(step(true));
        for _ in 0..9 {
            story.request(Actor::Kustomize, Verb::Get, &map("a"), 200);
        }
        story.event(step(false)).request(Actor::Kustomize, Verb::Get, &map("ending"), 200);
        let sites = Survey::of(&story.history).sites;
        let found: Vec<_> =
            sites.iter().map(|it| (it.address.step, &*it.address.object.name, it.address.nth)).collect();
        assert_eq!(found, [(1, "a", 1), (1, "a", 2), (1, "a", 3)]);
    }
}
