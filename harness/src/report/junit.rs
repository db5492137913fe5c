//! JUnit XML: a suite for each setting, and a case for each run.

use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::explanation::explain;
use super::gate;
use super::grid::{Column, Grid};
use crate::compare::gate::Decision;
use crate::model::text::printable;
use crate::model::verdict::{Exit, Outcome};
use crate::results::RunResult;

pub fn render(runs: &[RunResult], decision: Option<&Decision>) -> Result<String> {
    let mut report = Report::new("fluxquake");
    report.add_test_suites(Grid::of(runs).columns.iter().map(suite).chain(decision.map(suite_of_gate)));
    Ok(report.to_string()?)
}

/// A report with one case.
pub(super) fn single(suite: &str, name: &str, exit: Exit, summary: &str, details: &str) -> Result<String> {
    let mut case = TestCase::new(printable(name), status(exit));
    case.status.set_message(printable(summary));
    case.set_system_out(details);
    let (mut report, mut suite) = (Report::new("fluxquake"), TestSuite::new(suite));
    suite.add_test_case(case);
    report.add_test_suite(suite);
    Ok(report.to_string()?)
}

/// A case for each pair, which fails exactly if it keeps the candidate from shipping.
fn suite_of_gate(decision: &Decision) -> TestSuite {
    let mut suite = TestSuite::new("gate");
    for (pair, differences) in decision.by_pair() {
        let run = &pair.candidate[0];
        let summary = differences
            .iter()
            .rev()
            .map(|it| format!("{} {}: {}", it.kind, it.check.as_deref().unwrap_or("run"), it.detail));
        let summary = printable(&summary.collect_vec().join("\n"));
        let mut status = match differences.last().map_or(Exit::Success, |gravest| gravest.kind.exit()) {
            Exit::Success if run.outcome == Outcome::Skip => TestCaseStatus::skipped(),
            exit => status(exit),
        };
        let body = format!("{summary}\n{}", gate::explanation(pair, &differences, usize::MAX));
        status.set_message(summary.lines().next().unwrap_or_default()).set_description(body);
        let mut case = TestCase::new(printable(&run.scenario), status);
        case.set_classname(printable(&run.setting())).set_system_out(summary);
        suite.add_test_case(case);
    }
    let mut whole = TestCase::new("decision", status(decision.exit()));
    whole.status.set_message(gate::headline(decision));
    whole.set_system_out(printable(&[vec![gate::headline(decision)], gate::remarks(decision)].concat().join("\n")));
    suite.add_test_case(whole);
    suite
}

fn status(exit: Exit) -> TestCaseStatus {
    match exit {
        Exit::Success => TestCaseStatus::success(),
        Exit::Failure => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Exit::NoVerdict => TestCaseStatus::non_success(NonSuccessKind::Error),
    }
}

fn suite(column: &Column) -> TestSuite {
    let mut suite = TestSuite::new(printable(&column.name()));
    if let Some(run) = column.runs.iter().find(|run| !run.digests.is_empty()) {
        for (component, digest) in &run.digests {
            let program = printable(&format!("{} {digest}", run.versions.describe(*component)));
            suite.add_property((component.name(), program.as_str()));
        }
    }
    suite.add_test_cases(column.runs.iter().copied().map(case));
    suite
}

fn case(run: &RunResult) -> TestCase {
    let body = format!("{}\nagain: {}", explain(run, usize::MAX), printable(&run.again));
    let mut status =
        if run.outcome == Outcome::Skip { TestCaseStatus::skipped() } else { status(Exit::of([run.outcome])) };
    status
        .set_type(run.outcome.to_string())
        .set_message(body.lines().next().unwrap_or_default())
        .set_description(&body);
    let repetition = if run.repetition > 1 { format!(" #{}", run.repetition) } else { String::new() };
    let mut case = TestCase::new(printable(&run.scenario) + &repetition, status);
    case.set_classname(printable(&run.setting()))
        .set_time(Duration::try_from_secs_f64(run.seconds).unwrap_or_default());
    if run.outcome == Outcome::Known || (run.outcome == Outcome::Pass && !run.notes.is_empty()) {
        case.set_system_out(body);
    }
    case
}
