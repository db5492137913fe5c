//! Turning Ready though an object under `wait` or `healthChecks` is not healthy.
//!
//! Flux polls, and the recorder may hear of a change later than Flux does. So an object is held against it only
//! if no version was healthy from the start of the health check until the rest after Ready.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::SystemTime;

use super::claims_success;
use crate::check::declared::Declarations;
use crate::health::Judge;
use crate::history::{Change, Event, Failure, History, Verb};
use crate::kstatus::{Health, Status};
use crate::object::{Kind, Object, ObjectId, World, group_of};
use crate::text::count;

/// One round of health checks.
struct Round {
    judge: Judge,
    /// The objects that have not been healthy yet, each with its last health.
    suspects: BTreeMap<ObjectId, Health>,
    /// Where the Kustomization turned Ready.
    claim: Option<usize>,
}

pub fn judge(history: &History) -> Option<Failure> {
    let declarations = Declarations::of(history);
    // Of anything else the history cannot tell that it was missing.
    let asked_for = history.requests().filter(|(_, request)| request.verb == Verb::Get);
    let asked_for: HashSet<_> = asked_for.map(|(_, request)| &request.object).collect();
    let mut rounds: HashMap<ObjectId, Round> = HashMap::new();
    let mut claimed: Vec<(ObjectId, Round)> = Vec::new();
    let mut last_change: HashMap<ObjectId, usize> = HashMap::new();
    let (mut lies, mut evidence) = (BTreeMap::new(), Vec::new());

    history.replay(|moment| match moment.event {
        Event::Object { change, object } => {
            let id = object.id();
            for round in rounds.values_mut().chain(claimed.iter_mut().map(|(_, round)| round)) {
                round.see(&id, (*change != Change::Deleted).then_some(object));
            }
            last_change.insert(id.clone(), moment.index);
            if !object.is(Kind::KUSTOMIZATION) || *change != Change::Updated {
                return;
            }
            let turns = |is: fn(&Object) -> bool| is(object) && !moment.world.get(&id).is_some_and(is);
            let begin = || Round::begin(object, moment.world, &declarations, &asked_for);
            if turns(claims_success) {
                let round = rounds.remove(&id).or_else(begin);
                claimed.extend(round.map(|round| (id, Round { claim: Some(moment.index), ..round })));
            } else if turns(is_checking_health) {
                rounds.extend(begin().map(|round| (id, round)));
            }
        }
        Event::Rested => {
            for (kustomization, round) in claimed.drain(..) {
                for (id, health) in round.suspects {
                    evidence.extend(last_change.get(&id).copied().into_iter().chain(round.claim));
                    lies.entry((id, kustomization.name.clone())).or_insert(health);
                }
            }
        }
        _ => {}
    });
    (!lies.is_empty()).then(|| Failure {
        at: None,
        summary: format!("Ready was reported with {} unhealthy", count(lies.len(), "object")),
        details: lies
            .iter()
            .map(|((id, name), health)| format!("{id}   {name} turned Ready while it was {health}"))
            .collect(),
        evidence,
    })
}

fn is_checking_health(kustomization: &Object) -> bool {
    kustomization.condition("Healthy").is_some_and(|healthy| healthy.status == "Unknown")
}

impl Round {
    /// `None` if its objects are in another cluster, or its expressions are beyond our CEL.
    fn begin(
        kustomization: &Object,
        world: &World,
        declarations: &Declarations,
        asked_for: &HashSet<&ObjectId>,
    ) -> Option<Self> {
        let judge =
            Judge::of_kustomization(kustomization).ok().filter(|_| kustomization["spec"]["kubeConfig"].is_null())?;
        let checked: Vec<_> = if kustomization["spec"]["wait"] == true {
            // Flux does not check what it does not apply, and a missing object is the other half's to judge.
            let is_applied = |id: &&ObjectId| world.get(id).is_some_and(|live| live.hands_off().is_none());
            declarations.to_create(kustomization).filter(is_applied).cloned().collect()
        } else {
            let listed = kustomization.items("/spec/healthChecks").iter().map(reference);
            listed.filter(|id| world.get(id).is_some() || asked_for.contains(id)).collect()
        };
        let mut round = Self { judge, suspects: BTreeMap::new(), claim: None };
        for id in checked.into_iter().filter(|id| *id != kustomization.id()) {
            round.suspects.insert(id.clone(), Status::Unknown.because("it has not been seen"));
            round.see(&id, world.get(&id));
        }
        Some(round)
    }

    fn see(&mut self, id: &ObjectId, version: Option<&Object>) {
        let Some(last) = self.suspects.get_mut(id) else { return };
        // The clock only tells one kind of unhealthy pod from another.
        *last = self.judge.health(version, SystemTime::UNIX_EPOCH);
        // Flux's CEL has functions that ours lacks, and a Job with a TTL may vanish once it is done.
        let is_excused = last.status == Status::Unknown || (version.is_none() && id.is(Kind::JOB));
        if last.status == Status::Current || is_excused {
            self.suspects.remove(id);
        }
    }
}

fn reference(entry: &serde_json::Value) -> ObjectId {
    let field = |name: &str| entry[name].as_str().unwrap_or_default();
    let group = if field("apiVersion").is_empty() { "apps" } else { group_of(field("apiVersion")) };
    ObjectId {
        kind: field("kind").into(),
        group: group.into(),
        namespace: field("namespace").into(),
        name: field("name").into(),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::history::Actor;
    use crate::history::fixture::{Story, policy};
    use crate::object::flux::kustomization_id;

    fn widget() -> ObjectId {
        Kind::new("Widget", "example.com").id("app", "w")
    }

    fn ready(status: &str) -> Value {
        json!({"status": {"up": false, "conditions": [{"type": "Ready", "status": status}]}})
    }

    fn listed() -> Value {
        json!([{"apiVersion": "example.com/v1", "kind": "Widget", "namespace": "app", "name": "w"}])
    }

    fn by_expression(current: &str) -> Value {
        json!({"wait": true, "healthCheckExprs": [{"apiVersion": "example.com/v1", "kind": "Widget", "current": current}]})
    }

    /// `apps` has applied the widget, and is checking its health.
    fn checking(spec: Value, widget_fields: Value) -> Story {
        let mut story = Story::default();
        story.kustomization("apps", spec).attempt("apps", "1", Some(&[widget()])).apply(
            "apps",
            &widget(),
            widget_fields,
        );
        story.set(
            &kustomization_id("apps"),
            json!({"status": {"conditions": [{"type": "Healthy", "status": "Unknown"}]}}),
        );
        story
    }

    #[rstest]
    #[case::wait(json!({"wait": true}), "False", true)]
    #[case::health_checks(json!({"healthChecks": listed()}), "False", true)]
    #[case::healthy(json!({"wait": true}), "True", false)]
    #[case::unchecked(json!({}), "False", false)]
    #[case::another_cluster(json!({"wait": true, "kubeConfig": {"secretRef": {"name": "far"}}}), "False", false)]
    #[case::expression_is_stricter(by_expression("status.up"), "True", true)]
    #[case::expression_is_milder(by_expression("!status.up"), "False", false)]
    #[case::expression_is_beyond_us(by_expression("sets.contains([1], [1])"), "False", false)]
    fn ready_needs_health(#[case] spec: Value, #[case] status: &str, #[case] fails: bool) {
        let mut story = checking(spec, ready(status));
        assert_eq!(judge(&story.finish("apps", &[widget()]).history).is_some(), fails);
    }

    #[test]
    fn health_before_the_apply_does_not_count_even_if_no_check_was_announced() {
        let mut story = checking(json!({"wait": true}), ready("True"));
        story.finish("apps", &[widget()]).attempt("apps", "2", Some(&[widget()]));
        story.apply("apps", &widget(), ready("False")).finish("apps", &[widget()]);
        let details = judge(&story.history).unwrap().details;
        assert_eq!(details, ["Widget/app/w   apps turned Ready while it was InProgress: Ready=False"]);
    }

    #[test]
    fn it_may_sicken_between_the_poll_and_the_status_or_later() {
        let mut story = checking(json!({"wait": true}), ready("False"));
        story.set(&widget(), ready("True")).set(&widget(), ready("False")).finish("apps", &[widget()]);
        assert_eq!(judge(&story.event(Event::Rested).history), None);
    }

    #[test]
    fn the_recorder_may_hear_of_health_after_ready() {
        let mut story = checking(json!({"wait": true}), ready("False"));
        story.finish("apps", &[widget()]).history.entries.pop();
        assert_eq!(judge(&story.set(&widget(), ready("True")).event(Event::Rested).history), None);
    }

    #[test]
    fn what_flux_skips_is_not_checked() {
        let mut story = Story::default();
        story.kustomization("apps", json!({"wait": true})).set(&widget(), ready("False"));
        story.set(&widget(), policy("reconcile", "disabled")).attempt("apps", "1", Some(&[widget()]));
        assert_eq!(judge(&story.finish("apps", &[]).history), None);
    }

    #[test]
    fn a_listed_object_has_to_exist() {
        let mut story = Story::default();
        story.kustomization("apps", json!({"healthChecks": listed()})).attempt("apps", "1", Some(&[]));
        story.request(Actor::Kustomize, Verb::Get, &widget(), 404).finish("apps", &[]);
        assert!(judge(&story.history).unwrap().details[0].contains("NotFound"));
    }
}
