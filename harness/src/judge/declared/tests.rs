use itertools::Itertools;
use rstest::rstest;
use serde_json::{Value, json};

use super::*;
use crate::flux::kustomize::kustomization_id;
use crate::flux::story::{Story, map, owned_by};
use crate::model::history::{Actor, Verb};
use crate::model::object::Kind;

fn deleter(story: &Story, object: &ObjectId) -> Option<String> {
    let delete = Request::new(Actor::Kustomize, Verb::Delete, object.clone());
    Declarations::of(&story.history).deleter(&delete, &story.world, story.now()).map(|owner| owner.name().into())
}

#[rstest]
fn of_two_that_are_at_work_the_deleter_is_the_one_that_tracks_it(#[values("apps", "b")] tracker: &str) {
    let mut story = Story::synced(&[]);
    story.kustomization("b", json!({})).sync(tracker, "1", &[map("a")]).set(&map("a"), owned_by("other"));
    story.attempt("apps", "2", Some(&[])).attempt("b", "2", Some(&[]));
    assert_eq!(deleter(&story, &map("a")).unwrap(), tracker);
}

#[rstest]
fn of_two_that_both_drop_it_the_deleter_is_the_one_in_its_labels(#[values("apps", "b")] named: &str) {
    let mut story = Story::synced(&[map("a")]);
    story.kustomization("b", json!({})).sync("b", "1", &[map("a")]).set(&map("a"), owned_by(named));
    story.attempt("apps", "2", Some(&[])).attempt("b", "2", Some(&[]));
    assert_eq!(deleter(&story, &map("a")).unwrap(), named);
}

#[rstest]
#[case(false, Some("b"))]
#[case(true, None)]
fn a_sibling_is_judged_at_the_deleter_s_commit_only_if_it_follows_the_same_ref(
    #[case] pinned: bool,
    #[case] declarer: Option<&str>,
) {
    let (mut story, source) = (Story::synced(&[map("a")]), Kind::GIT_REPOSITORY.id(flux::NAMESPACE, "pinned"));
    let spec = if pinned { json!({"sourceRef": {"kind": source.kind, "name": source.name}}) } else { json!({}) };
    story.set(&source, json!({"spec": {"ref": {"tag": "v1"}}})).kustomization("b", spec).sync("b", "1", &[]);
    story.declare("b", "2", Some(&[map("a")])).attempt("apps", "2", Some(&[]));
    let in_force = Declarations::of(&story.history).in_force(
        &story.world,
        Some(story.owner("apps")),
        story.now(),
        Certainty::Certain,
    );
    assert_eq!(in_force.declarer(&map("a")), declarer.map(kustomization_id).as_ref());
}

fn variables() -> ObjectId {
    Kind::CONFIG_MAP.id(flux::NAMESPACE, "vars")
}

fn with_variables() -> Story {
    let (mut story, from) = (Story::default(), json!([{"kind": "ConfigMap", "name": "vars"}]));
    story.set(&variables(), json!({})).kustomization("apps", json!({"postBuild": {"substituteFrom": from}}));
    story
}

#[rstest]
#[case(Certainty::Certain, "both both")]
#[case(Certainty::Possible, "both old both new")]
fn a_variable_that_changes_during_the_build_leaves_open_what_is_declared(
    #[case] certainty: Certainty,
    #[case] expected: &str,
) {
    let mut story = with_variables();
    let changed = story.attempt("apps", "1", Some(&[])).now();
    story.set(&variables(), json!({})).finish("apps", &[]);
    for (input, name) in [(0, "old"), (changed, "new")] {
        story.declare("apps", "1", Some(&[map("both"), map(name)]));
        let Event::Declaration(declaration) = &mut story.history.entries.last_mut().unwrap().event else { panic!() };
        declaration.inputs = vec![input];
    }
    let declared = Declarations::of(&story.history).declared(story.owner("apps"), "1", story.now(), certainty);
    assert_eq!(declared.unwrap().iter().map(|it| &it.id.name).join(" "), expected);
}

#[rstest]
#[case::as_attempted("1", false, false)]
#[case::another_revision("2", false, true)]
#[case::another_spec("1", true, true)]
fn only_what_it_has_not_attempted_is_built_from_the_newest_variables(
    #[case] revision: &str,
    #[case] new_spec: bool,
    #[case] newest: bool,
) {
    let mut story = with_variables();
    let changed = story.sync("apps", "1", &[]).now();
    story.set(&variables(), json!({}));
    if new_spec {
        story.kustomization("apps", json!({}));
    }
    let inputs = Declarations::of(&story.history).inputs(story.owner("apps"), revision, story.now());
    assert_eq!(inputs.into_iter().map(|it| it.positions).collect_vec(), [[if newest { changed } else { 0 }]]);
}

#[test]
fn variables_that_were_deleted_are_no_input() {
    let mut story = with_variables();
    story.delete(Actor::Admin, &variables()).sync("apps", "1", &[]);
    assert!(renders_needed(&story.history)[0].inputs.variables.is_empty());
}

fn source(name: &str) -> ObjectId {
    Kind::GIT_REPOSITORY.id(flux::NAMESPACE, name)
}

fn artifact(revision: &str, digest: &str) -> Value {
    json!({"status": {"artifact": {"revision": revision, "digest": digest}}})
}

#[test]
fn a_revision_is_built_with_what_its_source_included_then() {
    let mut story = Story::default();
    story.set(&source("library"), artifact("old", "old")).set(&source("library"), artifact("new", "new"));
    let include = json!({"spec": {"include": [{"repository": {"name": "library"}}]}});
    let taken = |digest| json!({"status": {"includedArtifacts": [{"digest": digest}]}});
    story.set(&source("apps"), include).set(&source("apps"), taken("old")).set(&source("apps"), artifact("1", "a"));
    story.set(&source("apps"), taken("new")).set(&source("apps"), artifact("2", "b"));
    story.kustomization("apps", json!({"sourceRef": {"kind": "GitRepository", "name": "apps"}}));
    let included = |render: Render| render.inputs.source.unwrap().included[0].as_ref().unwrap().revision.clone();
    let renders = renders_needed(&story.sync("apps", "1", &[]).sync("apps", "2", &[]).history);
    assert_eq!(renders.into_iter().map(included).collect_vec(), ["old", "new"]);
}
