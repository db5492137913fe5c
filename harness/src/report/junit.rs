//! JUnit XML: a suite for each setting, and a case for each run.

use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::explanation::explain;
use super::grid::{Column, Grid};
use crate::model::text::printable;
use crate::model::verdict::Outcome;
use crate::results::RunResult;

pub fn render(runs: &[RunResult]) -> Result<String> {
    let mut report = Report::new("fluxquake");
    report.add_test_suites(Grid::of(runs).columns.iter().map(suite));
    Ok(report.to_string()?)
}

fn suite(column: &Column) -> TestSuite {
    let mut suite = TestSuite::new(printable(&column.name()));
    if let Some(run) = column.runs.iter().find(|run| !run.digests.is_empty()) {
        for (component, digest) in &run.digests {
            let program = printable(&format!("{} {digest}", run.versions.get(*component)));
            suite.add_property((component.name(), program.as_str()));
        }
    }
    suite.add_test_cases(column.runs.iter().copied().map(case));
    suite
}

fn case(run: &RunResult) -> TestCase {
    let body = format!("{}\nagain: {}", explain(run, usize::MAX), printable(&run.again));
    let mut status = match run.outcome {
        Outcome::Pass | Outcome::Known => TestCaseStatus::success(),
        Outcome::Skip => TestCaseStatus::skipped(),
        Outcome::Fail | Outcome::UnexpectedPass => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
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
