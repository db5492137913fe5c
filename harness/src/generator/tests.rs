use rstest::rstest;

use super::Feature::*;
use super::*;

#[test]
fn the_same_seed_gives_the_same_valid_scenarios() {
    let digests = |seed, count| {
        batch(seed, count).iter().map(|it| it.fitted(&Fit::default()).scenario().unwrap().digest).collect_vec()
    };
    let first = digests(1, 60);
    assert_eq!(first[..5], digests(1, 5));
    assert!(first.iter().chain(&digests(2, 5)).all_unique());
}

#[test]
fn any_feature_can_be_cut() {
    for workload in batch(3, 5) {
        workload.features.iter().for_each(|cut| drop(workload.without(|it| it == cut).scenario().unwrap()));
    }
}

/// How the last expectation has the subject under its first name, with its edition if it is live.
#[rstest]
#[case(&[Change], "survives second")]
#[case(&[Remove], "gone")]
#[case(&[Remove, Restore], "exists first")]
#[case(&[Remove, PruneOff], "survives first")]
#[case(&[Rename, PruneDisabled], "survives first")]
#[case(&[Change, SsaIfNotPresent], "survives first")]
#[case(&[Remove, SsaIfNotPresent], "gone")]
#[case(&[Remove, SsaIfNotPresent, Adopted], "survives by-hand")]
#[case(&[ReconcileDisabled], "gone")]
#[case(&[PersonEdits], "survives first")]
#[case(&[PersonEdits, IgnoreRule], "survives by-hand")]
#[case(&[PersonDeletes], "exists first")]
#[case(&[Change, Immutable], "survives first")]
#[case(&[Change, Immutable, Force], "exists second")]
#[case(&[MoveOldOwnerFirst], "survives first")]
#[case(&[Split, Delete], "survives first")]
#[case(&[Retarget], "gone")]
#[case(&[Delete, Nested], "gone")]
#[case(&[Delete, DeletionOrphan], "survives first")]
#[case(&[Delete, PruneOff, DeletionDelete], "gone")]
fn the_model_knows_what_becomes_of_the_subject(#[case] features: &[Feature], #[case] expected: &str) {
    const SUBJECT: &str = "ConfigMap/app/subject";
    let (steps, impossible) = Workload { name: String::new(), features: Features::of(features), dice: Dice(0) }.play();
    let last =
        steps.iter().map(|step| &step["expect"]).rfind(|it| it.is_object() && it["kustomization"] != "other").unwrap();
    let lists = |key: &&str| last[*key].as_array().is_some_and(|names| names.contains(&SUBJECT.into()));
    let words = ["survives", "exists", "gone"]
        .into_iter()
        .filter(lists)
        .chain(last["fields"][SUBJECT][manifests::EDITION].as_str());
    assert_eq!((words.into_iter().join(" ").as_str(), impossible), (expected, Vec::new()));
}

#[test]
fn twins_and_a_sibling_change_in_the_same_commit_as_the_subject() {
    let features = Features::of(&[Twins, Sibling, Remove]);
    let (steps, _) = Workload { name: String::new(), features, dice: Dice(0) }.play();
    let [commit, reconcile, expect, ..] = &steps[steps.len() - 4..] else { panic!("{steps:?}") };
    let files = commit["commit"].as_object().unwrap().keys().sorted().join(" ");
    assert_eq!(
        files,
        "apps/README.md apps/earlier-twin.yaml apps/later-twin.yaml apps/subject.yaml sibling/sibling.yaml"
    );
    assert_eq!(reconcile, &json!({"reconcile": "apps"}));
    let gone = ["0-subject", "sibling-0", "subject", "z-subject"].map(|name| format!("ConfigMap/app/{name}"));
    assert_eq!(expect["expect"]["gone"], json!(gone));
}

#[test]
fn an_event_that_cannot_happen_is_no_feature() {
    let workload = Workload { name: String::new(), features: Features::of(&[SsaIgnore, PersonEdits]), dice: Dice(0) };
    assert_eq!(workload.fitted(&Fit::default()).features, Features::of(&[SsaIgnore]));
}
