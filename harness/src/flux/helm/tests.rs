use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rstest::rstest;
use serde_json::{Value, json};

use super::*;
use crate::flux::story::{map, stored_revision};
use crate::flux::{self, FINALIZER};

fn release(spec: Value, status: Value) -> Object {
    let mut release = flux::manifest(&release_id("app/web"), spec);
    json_patch::merge(
        &mut release,
        &json!({"metadata": {"generation": 1, "finalizers": [FINALIZER]}, "status": status}),
    );
    release.into()
}

#[rstest]
#[case(&["superseded", "deployed"], &["10"])]
#[case(&["deployed", "failed"], &["10", "9"])]
#[case(&["deployed", "failed", "failed"], &["11", "9"])]
#[case(&["superseded", "uninstalled"], &[])]
fn the_newest_and_the_deployed_revision_track(#[case] statuses: &[&str], #[case] expected: &[&str]) {
    let mut world = World::default();
    for (number, status) in (9..).zip(statuses) {
        world.insert(storage::with_facts(stored_revision(number, status, &format!("'{number}'"))).into());
    }
    let tracked = HelmReleases.tracked(&release(json!({}), json!({})), &world);
    assert_eq!(Vec::from_iter(tracked), expected.iter().copied().map(map).collect::<Vec<_>>());
}

#[test]
fn a_revision_in_another_form_is_unreadable_and_not_empty() {
    let mut damaged = stored_revision(1, "deployed", "a");
    assert!(!storage::is_unreadable(&storage::with_facts(damaged.clone()).into()));
    damaged["data"]["release"] = BASE64.encode("something new").into();
    assert!(storage::is_unreadable(&storage::with_facts(damaged).into()));
}

#[rstest]
#[case::done("InstallSucceeded", None, "1.0.0", None)]
#[case::a_new_chart("InstallSucceeded", None, "1.0.1", Some(Work::Reconcile))]
#[case::between_uninstall_and_install(
    "UninstallSucceeded",
    Some("Fulfilling prerequisites"),
    "1.0.0",
    Some(Work::Resume)
)]
#[case::after_a_remedy("RollbackSucceeded", Some("Helm rollback succeeded"), "1.0.0", Some(Work::Resume))]
#[case::paused("InstallFailed", Some("retrying after 1h0m0s"), "1.0.0", None)]
#[case::without_a_chart("SourceNotReady", Some("Fulfilling prerequisites"), "", None)]
#[case::the_chart_has_come("SourceNotReady", Some("Fulfilling prerequisites"), "1.0.0", Some(Work::Reconcile))]
fn it_owes_what_will_come_unasked(
    #[case] reason: &str,
    #[case] progress: Option<&str>,
    #[case] chart_version: &str,
    #[case] expected: Option<Work>,
) {
    let reconciling = progress.map(|message| json!({"type": "Reconciling", "status": "True", "message": message}));
    let conditions: Value = reconciling.into_iter().chain([json!({"type": "Ready", "reason": reason})]).collect();
    let status = json!({"observedGeneration": 1, "lastAttemptedRevision": "1.0.0", "conditions": conditions});
    let chart = json!({"status": {"observedGeneration": 0, "artifact": {"revision": chart_version}}});
    assert_eq!(HelmController.owed(&release(json!({}), status), Some(&chart.into()), &World::default()), expected);
}

#[rstest]
#[case(json!({}), "web")]
#[case(json!({"targetNamespace": "team"}), "team-web")]
#[case(json!({"targetNamespace": "team", "releaseName": "site"}), "site")]
fn a_release_is_named_as_flux_names_it(#[case] spec: Value, #[case] expected: &str) {
    assert_eq!(Target::of(&release(spec, json!({}))).name, expected);
}

#[test]
fn a_long_name_is_cut_to_what_helm_accepts() {
    let name =
        |last: char| Target::of(&release(json!({"releaseName": format!("{}{last}", "a".repeat(53))}), json!({}))).name;
    assert_eq!((name('b').len(), name('b') == name('c')), (53, false));
}
