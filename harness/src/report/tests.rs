//! What all reports have to get right.

use super::*;
use crate::flux::story::{Story, map};
use crate::model::history::{Actor, Verb};
use crate::model::verdict::Outcome;
use crate::results::{Results, RunResult};

const HOSTILE: &str = "</pre><script>x</script> ]]> ``` | [a](b) @all \u{1b}[2J\u{0}\u{ffff}\u{202e}";

fn hostile() -> [RunResult; 1] {
    let run = RunResult::example(HOSTILE, "v1.10.3", &[HOSTILE]).without_verdict(Outcome::Error, HOSTILE.into());
    [RunResult { title: HOSTILE.into(), again: HOSTILE.into(), why: vec![HOSTILE.into()], ..run }]
}

/// The refused delete, as old releases handle it.
fn orphaning() -> (RunResult, Story) {
    let mut story = Story::synced(&[map("old"), map("kept")]);
    story.attempt("apps", "2", Some(&[map("kept")])).request(Actor::Kustomize, Verb::Delete, &map("old"), 422);
    story.finish("apps", &[map("kept")]);
    (RunResult::example("prune/a", "v1.7.3", &[]).judged(&story.history, None), story)
}

#[test]
fn no_report_passes_control_characters_on() {
    let runs = hostile();
    let page = html::render(&runs, None, |_| Ok(None)).unwrap();
    let terminal = console::strip_ansi_codes(&terminal::headline(&runs[0])).into_owned() + &terminal::detail(&runs[0]);
    for report in [page, junit::render(&runs, None).unwrap(), markdown::render(&runs), terminal] {
        assert!(report.contains("2J") && !report.contains(['\u{1b}', '\u{0}', '\u{ffff}', '\u{202e}']), "{report}");
    }
}

#[test]
fn markup_stays_text_in_html_and_xml() {
    let runs = hostile();
    let story = Story::synced(&[map(HOSTILE)]);
    for report in
        [html::render(&runs, None, |_| Ok(Some(story.history.clone()))).unwrap(), junit::render(&runs, None).unwrap()]
    {
        assert!(
            report.contains("&lt;script&gt;") && !report.contains("<script") && !report.contains("]]>"),
            "{report}"
        );
    }
}

#[test]
fn markup_stays_text_in_markdown() {
    let page = markdown::render(&hostile());
    let [before, inside, after] = page.split("````").collect::<Vec<_>>()[..] else { panic!("{page}") };
    assert!(inside.contains("<script>"));
    let outside = [before, after].concat();
    assert!(outside.contains(r"\<script\>x\</script\> \]\]\> \`\`\` \| \[a\](b) @&#8288;all"), "{outside}");
    assert!(!outside.contains("<script>") && !outside.contains("@all"), "{outside}");
}

#[test]
fn junit_has_the_evidence_in_the_failure() {
    let xml = junit::render(&[orphaning().0, RunResult::example("b", "v1.7.3", &[])], None).unwrap();
    let failure = xml.split_once("<failure").unwrap().1.split_once("</failure>").unwrap().0;
    assert!(failure.contains("no-orphan") && failure.contains("DELETE ConfigMap/app/old   422"), "{xml}");
    assert!(xml.contains(r#"tests="2""#) && xml.contains(r#"failures="1""#), "{xml}");
}

#[test]
fn the_timeline_highlights_the_harmful_request_alone() {
    let (run, story) = orphaning();
    let page = html::render(&[run], None, |_| Ok(Some(story.history.clone()))).unwrap();
    let harmful: Vec<_> = page.split(r#"<g class="harm""#).skip(1).map(|rest| rest.split("</g>").next()).collect();
    assert!(matches!(harmful[..], [Some(mark)] if mark.contains("DELETE refused, 422")), "{harmful:?}");
    assert_eq!(page.matches(r#"<rect class="untracked""#).count(), 1);
}

#[test]
fn repetitions_that_disagree_are_flaky() {
    let runs = [RunResult::example("a", "v1.9.0", &[]), RunResult::example("a", "v1.9.0", &["x"])];
    assert!(terminal::summary(&Results::unplanned(runs.to_vec())).contains("flaky: a with kustomize v1.9.0"));
    assert!(markdown::render(&runs).contains("| a | **flaky** | x |"));
}

#[test]
fn a_version_that_cannot_be_installed_keeps_its_column() {
    let refused = RunResult::example("a", "v1.8.0", &[]).without_verdict(Outcome::Error, "refused".into());
    let runs = [RunResult::example("a", "v1.10.3", &[]), RunResult { unavailable: true, ..refused }];
    assert!(markdown::render(&runs).contains("| a | **not-installable** | pass |"));
}

#[test]
fn scenarios_that_are_skipped_everywhere_share_a_row() {
    let skipped = |scenario, version| {
        RunResult::example(scenario, version, &[]).without_verdict(Outcome::Skip, "needs pods".into())
    };
    let passed = RunResult::example("c", "v1.9.0", &[]);
    let page = markdown::render(&[skipped("a", "v1.7.3"), skipped("b", "v1.9.0"), skipped("c", "v1.7.3"), passed]);
    assert!(page.contains("| a, b | needs pods |") && !page.contains("| a | skip |"), "{page}");
    assert!(page.contains("| c | skip | pass |"), "{page}");
}

#[test]
fn a_summary_lists_only_the_scenarios_that_differ() {
    let runs = [("a", "v1.7.3", &["x"][..]), ("a", "v1.9.0", &[]), ("b", "v1.7.3", &[]), ("b", "v1.9.0", &[])];
    let runs = runs.map(|(scenario, version, failed)| RunResult::example(scenario, version, failed));
    let expected = "\
Where they differ   kustomize v1.7.3       kustomize v1.9.0
a                   fail, 1 failed check   pass

4 runs: 3 pass, 1 fail";
    assert_eq!(console::strip_ansi_codes(&terminal::summary(&Results::unplanned(runs.into()))), expected);
}
