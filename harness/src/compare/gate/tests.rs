use rstest::rstest;
use serde_json::Value;

use super::DifferenceKind::{ChangedBehaviour, Fixed, Flaky, NoVerdict, Regression, Uncompared, Waived, WithTheFix};
use super::*;
use crate::model::history::Location;
use crate::model::verdict::Outcome;
use crate::results::{Breakoff, RunResult};

/// A word for each run: `ok`, `skip`, or the failed checks joined by `+`. Among those, `error`, `unfired`, `timeout` and `crash`
/// say how it ended.
fn pair(baseline: &str, candidate: &str) -> Pair {
    let run = |word: &str| {
        let (endings, failed): (Vec<_>, Vec<_>) =
            word.split('+').partition(|part| part.len() > 1 && !part.contains(':'));
        let run = RunResult::example("a", "v1.10.3", &failed);
        let error = |breakoff| RunResult { breakoff, ..run.clone().without_verdict(Outcome::Error, "why".into()) };
        match endings[..] {
            ["skip"] => run.without_verdict(Outcome::Skip, "needs more".into()),
            ["error"] => error(None),
            ["unfired"] => RunResult { untested: true, ..error(None) },
            ["timeout"] => error(Some(Breakoff::Timeout)),
            ["crash"] => error(Some(Breakoff::Crash)),
            _ => run,
        }
    };
    let [baseline, candidate] = [baseline, candidate].map(|words| words.split(' ').map(run).collect());
    Pair { id: "pair".into(), baseline, candidate }
}

fn kinds(decision: &Decision) -> Vec<DifferenceKind> {
    decision.differences.iter().map(|difference| difference.kind).collect()
}

#[rstest]
#[case("x", "x", &[], Exit::Success)]
#[case("ok ok", "x x", &[Regression], Exit::Failure)]
#[case("x x", "ok ok", &[Fixed], Exit::Success)]
#[case::a_new_failure_is_no_fix("x x", "y y", &[Regression], Exit::Failure)]
#[case("ok ok", "x ok", &[Flaky], Exit::NoVerdict)]
#[case("ok x", "x x", &[Flaky], Exit::NoVerdict)]
#[case("ok ok", "x+y x", &[Flaky, Regression], Exit::Failure)]
#[case::one_more_object("x:a x:a", "x:ab x:ba", &[Regression], Exit::Failure)]
#[case::one_object_fewer("x:ab x:ab", "x:a x:a", &[Fixed], Exit::Success)]
#[case::another_object("x:a x:a", "x:b x:b", &[Regression], Exit::Failure)]
#[case::one_more_object_at_times("x:a x:a", "x:ab x:a", &[Flaky], Exit::NoVerdict)]
#[case("ok ok", "timeout timeout", &[Regression], Exit::Failure)]
#[case("ok ok", "crash timeout", &[Regression], Exit::Failure)]
#[case::an_unreached_check_is_not_fixed("x x", "crash crash", &[Regression], Exit::Failure)]
#[case("ok ok", "timeout ok", &[NoVerdict], Exit::NoVerdict)]
#[case("ok timeout", "timeout timeout", &[NoVerdict], Exit::NoVerdict)]
#[case("skip", "timeout", &[NoVerdict], Exit::NoVerdict)]
#[case("ok ok", "error error", &[NoVerdict], Exit::NoVerdict)]
#[case::a_check_failed_before_the_error("ok ok", "x+error x+error", &[NoVerdict, Regression], Exit::Failure)]
#[case::its_fault_never_fired("ok ok", "x+unfired x+unfired", &[NoVerdict], Exit::NoVerdict)]
#[case("ok ok", "x error", &[NoVerdict], Exit::NoVerdict)]
#[case("error", "ok", &[NoVerdict], Exit::NoVerdict)]
#[case("ok", "skip", &[NoVerdict], Exit::NoVerdict)]
#[case("skip", "x", &[Uncompared], Exit::Success)]
#[case("skip", "skip", &[], Exit::Success)]
fn decides(#[case] baseline: &str, #[case] candidate: &str, #[case] expected: &[DifferenceKind], #[case] exit: Exit) {
    let decision = Decision::of_pairs(vec![pair("ok", "ok"), pair(baseline, candidate)], Vec::new(), 0);
    assert_eq!((kinds(&decision).as_slice(), decision.exit()), (expected, exit));
}

#[test]
fn a_regression_names_only_the_new_objects() {
    assert_eq!(pair("x:a", "x:ab").differences(&[], &Fixes::default())[0].objects, ["ConfigMap/app/b"]);
}

#[rstest]
#[case("x:ab", "ok", true)]
#[case("x:ab", "x:a", false)]
#[case("ok", "x", false)]
fn only_a_whole_fix_ends_a_known_entry(#[case] baseline: &str, #[case] candidate: &str, #[case] ends: bool) {
    let mut pair = pair(baseline, candidate);
    pair.candidate[0].known_at.insert("x".into(), Location { file: "a.yaml".into(), line: 3 });
    assert_eq!(pair.differences(&[], &Fixes::default())[0].known_at.is_some(), ends);
}

#[rstest]
#[case(vec![pair("skip", "skip"), pair("skip", "ok")], 0)]
#[case(vec![pair("ok", "ok")], 1)]
fn what_was_not_compared_is_not_green(#[case] pairs: Vec<Pair>, #[case] left_out: usize) {
    assert_eq!(Decision::of_pairs(pairs, Vec::new(), left_out).exit(), Exit::NoVerdict);
}

#[test]
fn a_pair_reads_back_from_its_runs() {
    let runs = pair("ok x", "y").into_runs().collect_vec();
    let sides = Pair::all(&runs).into_iter().map(|pair| (pair.baseline.len(), pair.candidate[0].failed.clone()));
    assert_eq!(sides.collect_vec(), [(2, vec!["y".to_owned()])]);
}

#[rstest]
#[case("x x", "scenario: a, check: x", Waived)]
#[case("x x", "scenario: a, check: x, candidate: {kustomize: '~1.10'}", Waived)]
#[case("x x", "scenario: a, check: x, candidate: {kustomize: '~1.9'}", Regression)]
#[case("x x", "scenario: a, check: y", Regression)]
#[case("x x", "scenario: b, check: x", Regression)]
#[case("timeout timeout", "scenario: a, check: timeout", Waived)]
fn a_waiver_covers_only_what_it_names(#[case] candidate: &str, #[case] fields: &str, #[case] expected: DifferenceKind) {
    let waiver = crate::model::yaml::parse(&format!("{{{fields}, reason: intended}}")).unwrap();
    let decision = Decision::of_pairs(vec![pair("ok ok", candidate)], vec![waiver], 0);
    assert_eq!(kinds(&decision), [expected]);
    assert_eq!(decision.unused_waivers.is_empty(), expected == Waived);
}

#[rstest]
fn a_waiver_needs_a_reason(#[values("", ", reason: ' '")] reason: &str) {
    let error = crate::model::yaml::parse::<Waiver>(&format!("{{scenario: a, check: x{reason}}}")).unwrap_err();
    assert!(error.to_string().contains("reason"), "{error}");
}

/// A digit for each run: the value that it gives a field.
#[rstest]
#[case("11", "11", "x", &[])]
#[case("11", "22", "x", &[ChangedBehaviour])]
#[case("11", "21", "x", &[Flaky])]
#[case::the_baseline_varies_too("12", "34", "x", &[])]
#[case("11", "22", "/data/n", &[Waived])]
fn settled_states_are_compared(
    #[case] baseline: &str,
    #[case] candidate: &str,
    #[case] waived: &str,
    #[case] expected: &[DifferenceKind],
) {
    let mut pair = pair("ok ok", "ok ok");
    for (run, value) in
        pair.baseline.iter_mut().chain(&mut pair.candidate).zip(baseline.chars().chain(candidate.chars()))
    {
        run.states =
            serde_json::from_value(json!([{"at": "first", "changes": {"ConfigMap/app/a": {"/data/n": value}}}])).ok();
        run.generated = Some(true);
    }
    let waiver = json!({"scenario": "generated", "check": "same-data", "containing": waived, "reason": "intended"});
    assert_eq!(kinds(&Decision::of_pairs(vec![pair], vec![serde_json::from_value(waiver).unwrap()], 0)), expected);
}

/// A written scenario in whose one step `apps` has these values of the aspect, a word for each run.
fn observed(aspect: &str, baseline: &str, candidate: &str) -> Pair {
    let run = |word: &str| {
        let value: Value = crate::model::yaml::parse(word).unwrap();
        let states = serde_json::from_value(json!([{"at": "first", "changes": {"apps": {aspect: value}}}])).ok();
        RunResult { states, generated: Some(false), ..RunResult::example("a", "v1.10.3", &[]) }
    };
    let [baseline, candidate] = [baseline, candidate].map(|words| words.split(' ').map(run).collect());
    Pair { id: "pair".into(), baseline, candidate }
}

#[rstest]
#[case("condition Healthy", "a a", "b b", "same-conditions")]
#[case::it_does_not_repeat("condition Healthy", "a a", "b a", "")]
#[case("event BuildFailed", "Warning Warning", "Normal Normal", "same-events")]
#[case("writes", "APPLY APPLY", "DELETE DELETE", "same-writes")]
#[case("order", "[a,b] [a,b]", "[b,a] [b,a]", "same-writes")]
#[case::one_more_is_no_other_order("order", "[a,b] [a,b]", "[a,c,b] [a,c,b]", "")]
#[case("reconciles", "1 1", "2 2", "same-cost")]
#[case::counts_that_overlap("reconciles", "1 2", "2 3", "")]
#[case::counts_that_vary_and_lie_apart("reconciles", "1 2", "5 9", "same-cost")]
#[case::a_few_more_requests("requests", "20 20", "26 26", "")]
#[case::twice_the_requests("requests", "20 20", "40 40", "same-cost")]
#[case::half_the_requests("requests", "40 40", "20 20", "same-cost")]
fn any_difference_that_repeats_is_a_change_of_behaviour(
    #[case] aspect: &str,
    #[case] baseline: &str,
    #[case] candidate: &str,
    #[case] check: &str,
) {
    let differences = observed(aspect, baseline, candidate).differences(&[], &Fixes::default());
    assert!(differences.iter().all(|difference| difference.kind == ChangedBehaviour));
    assert_eq!(differences.iter().filter_map(|difference| difference.check.as_ref()).join(" "), check);
}

#[test]
fn one_cause_is_told_once_for_the_pair_that_has_confirmed_it() {
    let mut confirmed =
        Pair { id: "confirmed".into(), ..observed("event PruneFailed", "Warning Warning", "Normal Normal") };
    confirmed.candidate[0].scenario = "b".into();
    let others = [observed("event BuildFailed", "Warning", "Normal"), observed("reason", "Old", "New")];
    let decision = Decision::of_pairs([&others[..], &[confirmed]].concat(), Vec::new(), 0);
    let told =
        decision.differences.iter().map(|difference| (difference.scenario.as_str(), difference.also_in.join(" ")));
    assert_eq!(told.collect_vec(), [("b", "a".to_owned()), ("a", String::new())]);
}

#[test]
fn a_fix_lists_what_else_has_changed() {
    let mut pair = observed("reason", "Old", "New");
    pair.baseline[0].failed = vec!["x".into()];
    let decision = Decision::of_pairs(vec![pair], Vec::new(), 0);
    assert_eq!((kinds(&decision), decision.exit()), (vec![Fixed], Exit::Success));
    let told = "With the fix, in a, at first, the reason of apps is New on the candidate and Old on the baseline.";
    assert!(crate::report::gate::text(&decision).contains(told));
}

#[rstest]
#[case("apply/control", "New", WithTheFix)]
#[case::another_change("apply/control", "Other", ChangedBehaviour)]
#[case::another_theme("prune/control", "New", ChangedBehaviour)]
fn a_fix_explains_the_same_change_within_its_theme(
    #[case] scenario: &str,
    #[case] reason: &str,
    #[case] expected: DifferenceKind,
) {
    let (mut fixed, mut control) = (observed("reason", "Old", "New"), observed("reason", "Old", reason));
    fixed.baseline[0].failed = vec!["x".into()];
    (fixed.candidate[0].scenario, control.candidate[0].scenario) = ("apply/bug".into(), scenario.into());
    assert_eq!(kinds(&Decision::of_pairs(vec![control, fixed], Vec::new(), 0)), [Fixed, expected]);
}

#[test]
fn a_line_is_unreached_only_if_no_shard_reached_it() {
    let lines = |all: Value| serde_json::from_value(all).unwrap();
    let both = in_both(lines(json!({"a.go": [1, 2], "b.go": [3]})), lines(json!({"a.go": [2, 5]})));
    assert_eq!(json!(both), json!({"a.go": [2]}));
}

#[test]
fn an_inventory_differs_by_its_entries() {
    let mut pair = pair("ok", "ok");
    for (run, entries) in [(&mut pair.baseline[0], ["a", "b"]), (&mut pair.candidate[0], ["b", "c"])] {
        run.states = serde_json::from_value(json!([{"at": "first", "changes": {"apps": {"inventory": entries}}}])).ok();
    }
    let detail = "at first, the inventory of apps has c and lacks a on the candidate alone";
    assert_eq!(pair.differences(&[], &Fixes::default())[0].detail, detail);
}

#[rstest]
#[case("forbidden", true)]
#[case("invalid", false)]
fn a_waiver_may_quote_the_finding_and_hides_nothing(#[case] containing: &str, #[case] is_waived: bool) {
    let mut pair = pair("ok", "x:a");
    pair.candidate[0].findings[0].summary = "it is forbidden".into();
    pair.baseline[0].states = serde_json::from_value(json!([{"at": "later", "changes": {}}])).ok();
    pair.candidate[0].generated = Some(true);
    let waiver = json!({"scenario": "a", "check": "x", "containing": containing, "reason": "intended"});
    let told =
        crate::report::gate::text(&Decision::of_pairs(vec![pair], vec![serde_json::from_value(waiver).unwrap()], 0));
    assert_eq!([told.contains("intended (failed 0/1"), told.contains("were not played")], [is_waived; 2], "{told}");
}
