use rstest::rstest;
use serde_json::json;

use super::*;
use crate::flux::story::{Story, map, policy};

fn redaction(secrets: &[&str], history: &History) -> Redaction {
    let mut redactor = Redactor::default();
    secrets.iter().for_each(|secret| redactor.learn(secret));
    redactor.compile(history).unwrap()
}

fn saved(secrets: &[&str], story: &Story, id: &crate::model::object::ObjectId) -> Object {
    redaction(secrets, &story.history).history(&story.history).replay(|_| {}).get(id).unwrap().clone()
}

#[rstest]
#[case::plain("hunter\"2-long", "hunter\"2-long")]
#[case::json("hunter\"2-long", r#"hunter\"2-long"#)]
#[case::json_in_json_in_json("hunter\"2-long", r#"hunter\\\\\\\"2-long"#)]
#[case::go_json("Zq1&pass<word", r"Zq1\u0026pass\u003cword")]
#[case::go_json_in_json("Zq1&pass<word", r"Zq1\\u0026pass\\u003cword")]
#[case::single_quotes("it's", "it''s")]
#[case::folded("one two three four", "one two\n    three four")]
#[case::folded_in_a_log("one two three four", r"one two\\\n    \\ three four")]
#[case::in_a_url("p@ss/word-123", "p%40ss%2Fword-123")]
#[case::non_ascii("pässwörd-long", r"p\u00e4ssw\u00f6rd-long")]
#[case::no_letters("пароль", "пароль")]
#[case::one_line_of_several("first line here\nsecond line here", "second line here")]
#[case::base64("hunter2", "aHVudGVyMg==")]
fn replaces(#[case] secret: &str, #[case] form: &str) {
    let redacted = redaction(&[secret], &History::default()).text(&format!("a: {form}."));
    assert_eq!(redacted, format!("a: {}.", digest(form)));
}

#[rstest]
fn finds_a_value_inside_other_base64(#[values("", "a", "ab")] prefix: &str) {
    let encoded = BASE64.encode(format!("{prefix}correct-horse-battery!"));
    assert!(redaction(&["correct-horse-battery"], &History::default()).text(&encoded).contains("sha256:"));
}

#[rstest]
fn a_large_value_becomes_one_digest(#[values(true, false)] repeats: bool) {
    let letter = |at: usize| if repeats { "x".into() } else { format!("{at:x}") };
    let secret: String = (0..20_000).map(letter).collect();
    assert_eq!(
        redaction(&[&secret], &History::default()).text(&format!("<{secret}>")),
        format!("<{}>", digest(&secret))
    );
}

#[test]
fn learns_numbers_and_tokens() {
    let mut redactor = Redactor::default();
    redactor.learn_text("{apiVersion: v1, kind: Secret, stringData: {pin: 81726354019}}");
    redactor.learn_text("token eyJhbGc.eyJzdWI.c2ln");
    let mut story = Story::default();
    story.set(&map("a"), json!({"spec": {"pin": 81_726_354_019_u64, "size": 3}}));
    let redaction = redactor.compile(&story.history).unwrap();
    assert!(!redaction.text("8.1726354019e+10 eyJhbGc.eyJzdWI.c2ln").contains(['.', 'J']));
    let end = redaction.history(&story.history).replay(|_| {});
    assert_eq!(end.get(&map("a")).unwrap()["spec"], json!({"pin": digest("81726354019"), "size": 3}));
}

#[test]
fn a_short_value_is_replaced_only_as_a_word_of_free_text() {
    let mut story = Story::default();
    story.set(&map("a"), json!({"data": {"k": "pin in pins"}, "spec": {"k": "pin"}}));
    let object = saved(&["pin"], &story, &map("a"));
    assert_eq!([object.text("/data/k"), object.text("/spec/k")], [&format!("{} in pins", digest("pin")), "pin"]);
}

#[test]
fn names_labels_and_policies_stay_as_they_are_also_in_sentences() {
    let id = Kind::CONFIG_MAP.id("postgres", "a");
    let mut story = Story::default();
    story.set(&id, policy("prune", "disabled")).set(&id, json!({"metadata": {"labels": {"tier": "database"}}}));
    let secrets = ["postgres", "disabled", "database", "postgres!"];
    assert_eq!(&saved(&secrets, &story, &id), story.history.replay(|_| {}).get(&id).unwrap());
    let sentence = redaction(&secrets, &story.history).text("ConfigMap/postgres/a has postgres!");
    assert_eq!(sentence, format!("ConfigMap/postgres/a has {}", digest("postgres!")));
}

#[test]
fn a_secret_that_was_never_learnt_is_still_saved_as_digests() {
    let id = Kind::SECRET.id("app", "s");
    let object = saved(&[], Story::default().set(&id, json!({"data": {"a": "eA=="}})), &id);
    assert_eq!(object["data"]["a"], digest("eA=="));
}

#[test]
fn a_secret_is_hidden_in_messages_and_in_declared_manifests() {
    let mut story = Story::synced(&[map("a")]);
    story.with_manifest(&[json!({"data": {"password": "correct-horse"}})]);
    story.controller(ControllerChange::Panicked { message: "cannot parse correct-horse".into() });
    let saved = json!(redaction(&["correct-horse"], &story.history).history(&story.history)).to_string();
    assert_eq!([saved.matches("correct-horse").count(), saved.matches(&digest("correct-horse")).count()], [0, 2]);
}

#[rstest]
#[case::requested(|it: &mut Story| _ = it.disturb(&map("postgres"), "outage"))]
#[case::declared(|it: &mut Story| _ = it.declare("apps", "2", Some(&[map("postgres")])))]
fn the_name_of_an_object_that_never_existed_is_no_secret_either(#[case] tell: fn(&mut Story)) {
    let mut story = Story::synced(&[]);
    tell(&mut story);
    assert_eq!(redaction(&["postgres"], &story.history).text("ConfigMap/app/postgres"), "ConfigMap/app/postgres");
}
