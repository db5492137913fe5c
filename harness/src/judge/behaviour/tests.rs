use serde_json::json;

use super::*;
use crate::flux::kustomize::kustomization_id;
use crate::flux::story::{Story, map};
use crate::model::history::{Actor, Announcement, Verb};

const APPS: &str = "Kustomization/flux-system/apps";

fn step(story: &mut Story) -> &mut Story {
    story.event(Event::Step { summary: "step".into(), at: None })
}

/// `apps` has applied three ConfigMaps in a first step, and a second has begun.
fn synced() -> Story {
    let mut story = Story::default();
    step(&mut story).kustomization("apps", json!({})).sync("apps", "1", &[map("a"), map("b"), map("c")]);
    step(story.event(Event::Checked { id: "first".into(), failure: None, describes: None }));
    story
}

fn last_changes(story: &Story) -> Value {
    json!(states(&story.history).pop().unwrap().changes)
}

#[test]
fn a_state_has_what_its_step_has_changed_and_done() {
    let mut story = synced();
    story.apply("apps", &map("a"), json!({"data": {"a/b": "new"}})).delete(Actor::Kustomize, &map("b"));
    story.delete(Actor::Kustomize, &map("c")).apply("apps", &map("c"), json!({}));
    let first = &json!(states(&story.history)[0]);
    assert_eq!((&first["at"], &first["changes"][APPS]["inventory"][2]), (&json!("first"), &json!("ConfigMap/app/c")));
    assert_eq!(
        (&first["changes"][APPS]["reconciles"], &first["changes"][APPS]["condition Ready"]),
        (&json!(1), &json!("True"))
    );
    let expected = json!({
        "ConfigMap/app/a": {"/data/a~1b": "new", "writes": "APPLY"},
        "ConfigMap/app/b": {"exists": null, "writes": "DELETE"},
        "ConfigMap/app/c": {"identity": 2, "writes": "APPLY and DELETE"},
        APPS: {"order": ["APPLY ConfigMap", "DELETE ConfigMap"]},
        "kustomize-controller": {"requests": 4},
    });
    assert_eq!(last_changes(&story), expected);
}

#[test]
fn wording_the_order_of_equal_things_and_reports_of_progress_leave_no_trace() {
    let tell = |names: [&str; 2], reports: &[&str]| {
        let (mut story, apps) = (synced(), kustomization_id("apps"));
        story.attempt("apps", "2", None);
        for message in reports {
            let progress = json!([{"type": "Ready", "status": "Unknown", "message": message}]);
            story.request(Actor::Kustomize, Verb::Get, &apps, 200);
            story.write(Actor::Kustomize, Verb::Status, &apps, json!({"status": {"conditions": progress}}));
        }
        for name in names {
            story.apply("apps", &map(name), json!({"data": {"new": name}}));
        }
        last_changes(story.finish("apps", &[map("a"), map("b"), map("c")]))
    };
    assert_eq!(tell(["a", "b"], &["Fetching"]), tell(["b", "a"], &["Getting", "Building"]));
}

#[test]
fn what_is_new_in_each_run_leaves_no_trace() {
    let tell = |uid: &str, port: u16| {
        let spec =
            json!({"volumeName": format!("pvc-{uid}"), "url": format!("http://127.0.0.1:{port}/a"), "clusterIP": port});
        last_changes(synced().apply("apps", &map("a"), json!({"spec": spec})))
    };
    assert_eq!(
        tell("0a1b2c3d-0000-4000-8000-0123456789ab", 20001),
        tell("ffffffff-1111-4111-9111-ba9876543210", 31000)
    );
}

fn events(severity: &str, reason: &str, action: &str, times: usize) -> Announcement {
    let (severity, reason, action) = (severity.into(), reason.into(), action.into());
    let metadata = vec!["kustomize.toolkit.fluxcd.io/revision".into()];
    Announcement { object: kustomization_id("apps"), severity, reason, action, metadata, times }
}

#[test]
fn events_count_by_their_type_and_reason() {
    let mut story = synced();
    story.event(Event::Announcements(vec![events("Warning", "Failed", "", 2), events("Normal", "Failed", "", 1)]));
    assert_eq!(last_changes(&story), json!({APPS: {"event Failed": "Normal and Warning"}}));
}

#[test]
fn events_that_announce_changes_are_counted_and_those_of_retries_are_not() {
    let all = vec![events("Normal", "Progressing", "Prune", 3), events("Warning", "Failed", "Reconcile", 5)];
    let changes = last_changes(synced().event(Event::Announcements(all)));
    assert_eq!(changes[APPS]["events of Prune with revision"], 3);
    assert_eq!(changes[APPS]["events of Reconcile with revision"], 1);
}

#[test]
fn a_revision_is_told_by_its_place_in_the_run() {
    let mut story = synced();
    for id in ["a".repeat(40), "b".repeat(40)] {
        story.event(Event::Commit { id, branch: "main".into(), files: BTreeMap::new() });
    }
    let changes = last_changes(story.attempt("apps", &format!("main@sha1:{}", "b".repeat(40)), None));
    assert_eq!(changes[APPS]["status lastAttemptedRevision"], "revision 2 of the run");
    assert_eq!(changes[APPS].get("status lastAppliedRevision"), None);
}

#[test]
fn states_read_back() {
    let all = states(&synced().history);
    assert_eq!(serde_json::from_value::<Vec<State>>(json!(all)).unwrap(), all);
}
