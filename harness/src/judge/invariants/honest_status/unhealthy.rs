//! Turning Ready though an object under `wait` or `healthChecks` is not healthy.
//!
//! Flux polls, and the recorder may hear of a change later than Flux does. So an object is held against it only
//! if no version was healthy from the start of the health check until the lab has settled after Ready.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::SystemTime;

use crate::flux::health::HealthRules;
use crate::flux::{self, HealthChecks, Owner};
use crate::judge::declared::Declarations;
use crate::model::history::{Cause, Change, Event, Failure, Harm, History, Moment, Verb};
use crate::model::kstatus::{Health, Status};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::text::count;

/// One round of health checks.
struct Round {
    /// An error if its expressions are beyond our CEL.
    rules: Result<HealthRules, String>,
    /// The objects that have not been healthy yet, each with its last health.
    suspects: BTreeMap<ObjectId, Health>,
    /// Where the owner turned Ready.
    claim: Option<usize>,
}

/// An object that was never seen healthy, though an owner that checks it turned Ready.
struct Doubt {
    health: Health,
    evidence: Vec<usize>,
}

pub fn judge(history: &History) -> Option<Failure> {
    let mut lies = doubts(history);
    lies.retain(|_, doubt| doubt.health.status != Status::Unknown);
    let harms = lies.iter().map(|((id, owner), Doubt { health, .. })| {
        let words = format!("{owner} turned Ready while it was {health}");
        (Harm::new(id.clone(), Some(owner.clone()), Cause::Unhealthy), words)
    });
    let summary = |unhealthy| format!("Ready was reported with {} unhealthy", count(unhealthy, "object"));
    Failure::of(harms, summary, || lies.values().flat_map(|doubt| doubt.evidence.clone()).collect())
}

/// Flux's CEL has functions that ours lacks.
pub fn blind_spot(history: &History) -> Option<String> {
    let ((id, owner), doubt) = doubts(history).into_iter().find(|(_, it)| it.health.status == Status::Unknown)?;
    Some(format!("{owner} turned Ready, and fluxquake cannot tell whether {id} was healthy:\n{}", doubt.health.message))
}

/// By the object and the owner.
fn doubts(history: &History) -> BTreeMap<(ObjectId, ObjectId), Doubt> {
    let declarations = Declarations::of(history);
    // Only a kind that someone has asked for is recorded, so only there does an absence mean anything.
    let asked_for = history.requests().filter(|(_, request)| request.verb == Verb::Get);
    let asked_for: HashSet<_> = asked_for.map(|(_, request)| &request.object).collect();
    let mut rounds: HashMap<ObjectId, Round> = HashMap::new();
    let mut claimed: Vec<(ObjectId, Round)> = Vec::new();
    let mut last_change: HashMap<ObjectId, usize> = HashMap::new();
    let mut doubts = BTreeMap::new();

    history.replay(|moment| match moment.event {
        Event::Object { change, object } => {
            let id = object.id();
            for round in rounds.values_mut().chain(claimed.iter_mut().map(|(_, round)| round)) {
                round.see(&id, (*change != Change::Deleted).then_some(object));
            }
            last_change.insert(id.clone(), moment.index);
            let Some(owner) = Owner::of(object).filter(|_| *change == Change::Updated) else { return };
            let turns = |is: fn(Owner) -> bool| is(owner) && !Owner::find(&id, moment.world).is_some_and(is);
            let begin = || Round::begin(owner, &moment, &declarations, &asked_for);
            if turns(|it| it.claims_success()) {
                let mut round = rounds.remove(&id).unwrap_or_else(begin);
                if let HealthChecks::Written(waits_for) = owner.health_checks() {
                    round.suspects.retain(|id, _| moment.world.get(id).is_some_and(|live| waits_for(&owner, live)));
                }
                claimed.push((id, Round { claim: Some(moment.index), ..round }));
            } else if turns(|it| it.is_checking_health()) {
                rounds.insert(id, begin());
            } else if owner.condition("Ready").is_some_and(|ready| ready.status == "False") {
                // The next reconcile may check other objects, or none.
                rounds.remove(&id);
            }
        }
        Event::Request(request) if flux::has_applied(request) => {
            let owner = request.owner.as_ref().and_then(|id| Owner::find(id, moment.world));
            let owner = owner.filter(|it| matches!(it.health_checks(), HealthChecks::Written(_)));
            if let Some(round) = owner.and_then(|owner| rounds.get_mut(&owner.id())) {
                // After a write that changes nothing, no new version follows.
                let live = moment.world.get(&request.object);
                round.suspect(
                    &request.object,
                    live.filter(|it| Some(it.resource_version()) == request.resource_version),
                );
            }
        }
        Event::Settled => {
            for (owner, round) in claimed.drain(..) {
                for (id, health) in round.suspects {
                    let evidence = last_change.get(&id).copied().into_iter().chain(round.claim).collect();
                    doubts.entry((id, owner.clone())).or_insert(Doubt { health, evidence });
                }
            }
        }
        _ => {}
    });
    doubts
}

impl Round {
    fn begin(
        owner: Owner,
        Moment { world, index: now, .. }: &Moment,
        declarations: &Declarations,
        asked_for: &HashSet<&ObjectId>,
    ) -> Self {
        let checked: Vec<_> = match owner.health_checks() {
            HealthChecks::AllThatItApplies => {
                // Flux does not check what it does not apply, and `missing` judges an object that is not there.
                let is_applied =
                    |id: &&ObjectId| world.get(id).is_some_and(|live| owner.rules.hands_off(live).is_none());
                declarations.to_create(owner, *now).filter(is_applied).cloned().collect()
            }
            HealthChecks::Written(_) => Vec::new(),
            HealthChecks::Listed(listed) => {
                listed.into_iter().filter(|id| world.get(id).is_some() || asked_for.contains(id)).collect()
            }
        };
        let mut round = Self { rules: owner.health_rules(), suspects: BTreeMap::new(), claim: None };
        for id in checked.into_iter().filter(|id| *id != owner.id()) {
            round.suspect(&id, world.get(&id));
        }
        round
    }

    fn suspect(&mut self, id: &ObjectId, version: Option<&Object>) {
        self.suspects.insert(id.clone(), Status::Unknown.because("it has not been seen"));
        self.see(id, version);
    }

    fn see(&mut self, id: &ObjectId, version: Option<&Object>) {
        let Some(last) = self.suspects.get_mut(id) else { return };
        // The clock only tells one kind of unhealthy pod from another.
        *last = match &self.rules {
            Ok(rules) => rules.health(version, SystemTime::UNIX_EPOCH),
            Err(why) => Status::Unknown.because(why),
        };
        // A Job with a TTL may vanish once it is done.
        if last.status == Status::Current || (version.is_none() && id.is(Kind::JOB)) {
            self.suspects.remove(id);
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, policy};
    use crate::model::history::Actor;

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
    #[case::expression_is_stricter(by_expression("status.up"), "True", true)]
    #[case::expression_is_milder(by_expression("!status.up"), "False", false)]
    fn ready_needs_health(#[case] spec: Value, #[case] status: &str, #[case] fails: bool) {
        let mut story = checking(spec, ready(status));
        assert_eq!(super::super::judge(&story.finish("apps", &[widget()]).history).is_some(), fails);
    }

    #[rstest]
    fn an_expression_that_is_beyond_us_is_a_blind_spot(#[values("sets.contains([1], [1])", "1 +")] current: &str) {
        let mut story = checking(by_expression(current), ready("False"));
        assert_eq!(judge(&story.finish("apps", &[widget()]).history), None);
        assert!(blind_spot(&story.history).unwrap().contains(current));
    }

    #[test]
    fn an_object_that_had_no_status_at_first_is_judged_by_its_later_versions() {
        let mut story = checking(by_expression("status.up"), json!({}));
        assert!(judge(&story.set(&widget(), ready("False")).finish("apps", &[widget()]).history).is_some());
    }

    #[test]
    fn health_before_the_apply_does_not_count_even_if_no_check_was_announced() {
        let mut story = checking(json!({"wait": true}), ready("True"));
        story.finish("apps", &[widget()]).attempt("apps", "2", Some(&[widget()]));
        story.apply("apps", &widget(), ready("False")).finish("apps", &[widget()]);
        let details = judge(&story.history).unwrap().details;
        assert_eq!(
            details,
            ["Widget/app/w   Kustomization/flux-system/apps turned Ready while it was InProgress: Ready=False"]
        );
    }

    #[test]
    fn it_may_sicken_between_the_poll_and_the_status_or_later() {
        let mut story = checking(json!({"wait": true}), ready("False"));
        story.set(&widget(), ready("True")).set(&widget(), ready("False")).finish("apps", &[widget()]);
        assert_eq!(judge(&story.event(Event::Settled).history), None);
    }

    #[test]
    fn the_recorder_may_hear_of_health_after_ready() {
        let mut story = checking(json!({"wait": true}), ready("False"));
        story.finish("apps", &[widget()]).history.entries.pop();
        assert_eq!(judge(&story.set(&widget(), ready("True")).event(Event::Settled).history), None);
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

    #[test]
    fn a_check_that_failed_is_not_held_against_the_next_reconcile() {
        let mut story = checking(json!({"wait": true}), ready("False"));
        story.set(&kustomization_id("apps"), ready("False")).kustomization("apps", json!({"wait": false}));
        assert_eq!(judge(&story.sync("apps", "1", &[]).history), None);
    }

    #[test]
    fn another_object_does_not_end_the_round() {
        let mut story = checking(json!({"wait": true}), ready("True"));
        story
            .set(&widget(), ready("False"))
            .set(&kustomization_id("apps"), json!({"metadata": {"labels": {"a": "b"}}}));
        assert_eq!(judge(&story.finish("apps", &[widget()]).history), None);
    }

    #[test]
    fn the_evidence_is_the_object_s_last_change_and_the_status_that_lied() {
        let mut story = checking(json!({"wait": true}), ready("False"));
        let changed = story.now();
        story.set(&widget(), ready("False")).finish("apps", &[widget()]);
        assert_eq!(judge(&story.history).unwrap().evidence, [changed, changed + 1]);
    }
}
