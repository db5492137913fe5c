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

#[rstest]
#[case(Kind::CONFIG_MAP, "metadata annotations note", Field::FreeText)]
#[case(Kind::CONFIG_MAP, "status conditions reason", Field::Identity)]
#[case(Kind::CONFIG_MAP, "spec names", Field::Other)]
#[case(Kind::CRD, "spec names", Field::Identity)]
#[case(Kind::KUSTOMIZATION, "spec path", Field::Identity)]
#[case(Kind::GIT_REPOSITORY, "spec ref", Field::Identity)]
#[case(Kind::GIT_REPOSITORY, "spec url", Field::Other)]
fn only_what_a_verdict_rests_on_is_left_alone(#[case] kind: Kind, #[case] path: &str, #[case] expected: Field) {
    let id = kind.id("app", "a");
    let object = Story::default().set(&id, json!({})).world.get(&id).unwrap().clone();
    assert_eq!(sorter(&object)(&path.split(' ').collect::<Vec<_>>()), expected);
}

#[rstest]
#[case::just_long_enough("12345678", "12345678", false, true)]
#[case::short("1234", "1234", true, true)]
#[case::short_outside_of_messages("1234", "the pin 1234", false, false)]
#[case::part_of_a_word("1234", "a_1234 12345", true, false)]
#[case::after_an_escaped_newline("1234", r"a\n1234", true, true)]
#[case::hex_escape("pass\u{1}word-long", r"pass\x01word-long", false, true)]
#[case::long_unicode_escape("pass\u{1f511}word-long", r"pass\U0001f511word-long", false, true)]
#[case::no_escape("pass%zzword-long", "pass zzword long", false, true)]
fn finds(#[case] secret: &str, #[case] text: &str, #[case] with_short: bool, #[case] expected: bool) {
    assert_eq!(!Finder::new([secret].into_iter()).unwrap().find(text, with_short).is_empty(), expected);
}
