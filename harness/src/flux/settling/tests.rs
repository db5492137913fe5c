use rstest::rstest;
use serde_json::{Value, json};

use super::*;
use crate::flux::kustomize::kustomization_id;
use crate::flux::story::{Story, map};
use crate::flux::{FINALIZER, REQUESTED_AT};
use crate::model::history::{Actor, ControllerChange, Event};

const RECONCILE: &str = "kustomize-controller to reconcile Kustomization/flux-system/apps";

/// Whatever a case changes about a lab in which `apps` has applied revision 1 of its source.
struct Case {
    story: Story,
    held: Vec<Request>,
    moving: Vec<Request>,
    heard: Option<u64>,
    detached: BTreeSet<ObjectId>,
    overdue: Vec<ObjectId>,
}

fn apps() -> ObjectId {
    kustomization_id("apps")
}

fn source() -> ObjectId {
    apps().sibling(Kind::GIT_REPOSITORY)
}

fn status(conditions: Value) -> Value {
    json!({"status": {"conditions": conditions, "observedGeneration": 1}})
}

fn request(verb: Verb) -> Request {
    Request::new(Actor::Kustomize, verb, map("a"))
}

impl Case {
    fn set(&mut self, id: ObjectId, patch: Value) -> &mut Self {
        self.story.set(&id, patch);
        self
    }

    fn new_revision(&mut self) -> &mut Self {
        self.set(source(), json!({"status": {"artifact": {"revision": "2"}}}))
    }

    fn logs_an_error(&mut self) -> &mut Self {
        let change = ControllerChange::Erred { object: apps(), message: String::new() };
        self.story.event(Event::Controller { controller: Controller::Kustomize, change });
        self
    }

    fn is_neglected(&mut self) -> &mut Self {
        self.story.controller(ControllerChange::Neglected { object: apps() });
        self
    }

    fn checks_health(&mut self) -> &mut Self {
        let unknown = ["Ready", "Healthy"].map(|kind| json!({"type": kind, "status": "Unknown"}));
        let checks = json!([{"kind": "Deployment", "namespace": "app", "name": "web"}]);
        self.set(apps(), json!({"spec": {"healthChecks": checks}})).set(apps(), status(json!(unknown)))
    }

    fn depends_on(&mut self, dependency: Value) -> &mut Self {
        let waiting = json!([{"type": "Ready", "status": "False", "reason": "DependencyNotReady"}]);
        self.story.kustomization("base", json!({})).set(&kustomization_id("base"), status(dependency));
        self.set(apps(), json!({"spec": {"dependsOn": [{"name": "base"}]}})).set(apps(), status(waiting))
    }
}

fn outlook(change: fn(&mut Case)) -> Result<Outlook, String> {
    ask(change, |situation| situation.outlook())
}

fn ask<T>(change: fn(&mut Case), question: impl Fn(&Situation) -> T) -> T {
    let mut story = Story::default();
    story.set(&source(), json!({"status": {"artifact": {"revision": "1"}}}));
    story.kustomization("apps", json!({"sourceRef": {"kind": "GitRepository", "name": "apps"}}));
    story.sync("apps", "1", &[map("a")]);
    let mut case = Case {
        story,
        held: Vec::new(),
        moving: Vec::new(),
        heard: Some(u64::MAX),
        detached: [].into(),
        overdue: Vec::new(),
    };
    change(&mut case);
    let mut recollection = Recollection::default();
    case.story.history.events().for_each(|(_, event)| recollection.follow(event));
    let situation = Situation {
        history: &case.story.history,
        world: &case.story.history.replay(|_| {}),
        rhythm: &Rhythm::default(),
        recollection: &recollection,
        working: &[Controller::Kustomize],
        held: &case.held,
        moving: &case.moving,
        heard: &|_, _| case.heard,
        detached: &case.detached,
        overdue: &case.overdue,
        pods_run: false,
    };
    question(&situation)
}

#[rstest]
#[case::a_new_spec(|it: &mut Case| _ = it.story.kustomization("apps", json!({"force": true})), RECONCILE)]
#[case::a_request(|it: &mut Case| _ = it.set(apps(), json!({"metadata": {"annotations": {REQUESTED_AT: "now"}}})), RECONCILE)]
#[case::a_new_revision(|it: &mut Case| _ = it.new_revision(), RECONCILE)]
#[case::an_error_before_the_revision(|it: &mut Case| _ = it.logs_an_error().new_revision(), RECONCILE)]
#[case::neglect_before_the_revision(|it: &mut Case| _ = it.is_neglected().new_revision(), RECONCILE)]
#[case::a_dependency_turned_ready(|it: &mut Case| _ = it.depends_on(json!([{"type": "Ready", "status": "True"}])), RECONCILE)]
#[case::a_deletion(
    |it: &mut Case| _ = it.set(apps(), json!({"metadata": {"deletionTimestamp": "now", "finalizers": [FINALIZER]}})),
    "kustomize-controller to finalize Kustomization/flux-system/apps"
)]
#[case::a_watch_that_lags(|it: &mut Case| it.heard = Some(1), "kustomize-controller to hear of Kustomization/flux-system/apps")]
#[case::a_write(|it: &mut Case| it.moving.push(request(Verb::Delete)), "the answer to kustomize-controller's DELETE ConfigMap/app/a")]
#[case::a_health_check_before_new_work(|it: &mut Case| _ = it.checks_health().new_revision(), "Deployment/app/web to become healthy")]
fn work_is_certain_after(#[case] change: fn(&mut Case), #[case] awaited: &str) {
    assert!(outlook(change).unwrap_err().starts_with(awaited), "{:?}", outlook(change));
}

#[rstest]
#[case::nothing(|_: &mut Case| {}, 0)]
#[case::a_suspension(|it: &mut Case| _ = it.new_revision().set(apps(), json!({"spec": {"suspend": true}})), 0)]
#[case::a_logged_error(|it: &mut Case| _ = it.new_revision().logs_an_error(), 0)]
#[case::neglect(|it: &mut Case| _ = it.new_revision().is_neglected(), 0)]
#[case::an_overdue_reconcile(|it: &mut Case| it.checks_health().overdue.push(apps()), 1)]
#[case::a_stall(|it: &mut Case| _ = it.new_revision().set(apps(), status(json!([{"type": "Stalled", "status": "True"}]))), 0)]
#[case::a_dependency_that_fails(|it: &mut Case| _ = it.depends_on(json!([{"type": "Ready", "status": "False"}])), 0)]
#[case::a_foreign_finalizer(|it: &mut Case| _ = it.set(apps(), json!({"metadata": {"deletionTimestamp": "now"}})), 0)]
#[case::a_stalled_watch(|it: &mut Case| it.new_revision().heard = None, 0)]
#[case::a_held_request(|it: &mut Case| it.new_revision().held.push(request(Verb::Delete)), 1)]
#[case::a_detached_health_check(|it: &mut Case| _ = it.checks_health().detached.insert(apps()), 1)]
#[case::a_detach_with_nothing_to_wait_for(|it: &mut Case| _ = it.detached.insert(apps()), 0)]
fn no_work_is_owed_after(#[case] change: fn(&mut Case), #[case] blocked: usize) {
    assert_eq!(outlook(change), Ok(Outlook { blocked: vec![(Controller::Kustomize, blocked)], ..Outlook::default() }));
}

#[rstest]
#[case::a_new_revision(|it: &mut Case| _ = it.new_revision(), Some(1))]
#[case::nothing(|_: &mut Case| {}, Some(0))]
#[case::it_has_not_heard_yet(|it: &mut Case| it.new_revision().heard = Some(1), None)]
#[case::it_waits_for_an_answer(|it: &mut Case| it.new_revision().moving.push(request(Verb::Get)), None)]
#[case::a_fault_keeps_it_from_hearing(|it: &mut Case| it.new_revision().heard = None, Some(0))]
#[case::a_fault_holds_it(|it: &mut Case| it.new_revision().held.push(request(Verb::Get)), Some(0))]
fn work_is_in_arrears_only_if_nothing_excuses_it(#[case] change: fn(&mut Case), #[case] expected: Option<usize>) {
    assert_eq!(ask(change, |situation| situation.arrears(Controller::Kustomize)).map(|(ids, _)| ids.len()), expected);
}

#[test]
fn a_read_and_a_health_check_are_left_to_the_metrics() {
    assert!(outlook(|it| it.moving.push(request(Verb::Get))).unwrap().unanswered.unwrap().contains("GET"));
    assert!(outlook(|it| _ = it.checks_health()).unwrap().in_progress.unwrap().contains("No pods run"));
}

/// Each load is the number of changes so far, the length of the queue, and the number of finished reconciles.
#[rstest]
#[case::idle(&[(1, 0, 5)], 0, Pace::Idle)]
#[case::queued(&[(1, 1, 5)], 0, Pace::Busy)]
#[case::queued_behind_a_held_request(&[(1, 1, 5)], 1, Pace::Idle)]
#[case::twice_through_its_queue(&[(1, 2, 5), (1, 2, 9)], 0, Pace::Busy)]
#[case::more_than_twice(&[(1, 2, 5), (1, 2, 9), (1, 2, 10)], 0, Pace::Repeating)]
#[case::something_changed_meanwhile(&[(1, 2, 5), (2, 2, 10)], 0, Pace::Busy)]
fn the_pace_follows_the_metrics(#[case] loads: &[(u64, usize, usize)], #[case] blocked: usize, #[case] expected: Pace) {
    let mut paces = Paces::default();
    let pace = |&(changes, queued, finished): &(u64, usize, usize)| {
        paces.of(Controller::Kustomize, Load { reconciling: 0, queued, finished, requeued: 0 }, changes, blocked, false)
    };
    assert_eq!(loads.iter().map(pace).collect::<Vec<_>>().pop(), Some(expected));
}
