//! The gate's decision, for the terminal and as Markdown.

use super::markdown;
use crate::compare::gate::{Decision, Difference, DifferenceKind};
use crate::model::text::{count, printable};
use crate::model::verdict::Exit;
use crate::results::RunResult;

pub fn text(decision: &Decision) -> String {
    let line = |[kind, scenario, check, setting, detail]: [String; 5]| {
        let check = if check.is_empty() { check } else { format!(": {check}") };
        format!("{:<10} {scenario}{check}   {setting}\n           {detail}\n", kind.to_uppercase())
    };
    printable(&(lines(decision).map(line).collect::<String>() + &headline(decision)))
}

pub fn markdown(decision: &Decision, runs: &[RunResult]) -> String {
    let header = ["Difference", "Scenario", "Check", "Candidate", "Detail"].map(String::from);
    let rows: Vec<Vec<_>> = lines(decision).rev().map(|cells| cells.map(|cell| markdown::text(&cell)).into()).collect();
    let table = if rows.is_empty() { String::new() } else { markdown::table(header.into(), rows) };
    format!("# fluxquake gate\n\n**{}**\n\n{table}{}", headline(decision), markdown::notes(runs))
}

fn lines(decision: &Decision) -> impl DoubleEndedIterator<Item = [String; 5]> {
    let unused = decision.unused_waivers.iter().map(|waiver| {
        ["unused", &waiver.scenario, &waiver.check, "", "this waiver matches no regression"].map(String::from)
    });
    unused.chain(decision.differences.iter().map(|Difference { kind, scenario, setting, check, detail }| {
        [name(*kind), scenario, check.as_deref().unwrap_or_default(), setting, detail].map(String::from)
    }))
}

fn headline(decision: &Decision) -> String {
    let verdict = match decision.exit() {
        Exit::Success => "The candidate may ship",
        Exit::Failure => "The candidate is blocked",
        Exit::NoVerdict => "There is no verdict on the candidate",
    };
    let groups = decision.differences.chunk_by(|a, b| a.kind == b.kind).rev();
    let tally: String = groups.map(|group| format!(", {} {}", group.len(), name(group[0].kind))).collect();
    format!("{verdict}: {}{tally}.", count(decision.compared, "comparison"))
}

fn name(kind: DifferenceKind) -> &'static str {
    match kind {
        DifferenceKind::Fixed => "fixed",
        DifferenceKind::Uncompared => "uncompared",
        DifferenceKind::Waived => "waived",
        DifferenceKind::Flaky => "flaky",
        DifferenceKind::NoVerdict => "no-verdict",
        DifferenceKind::Regression => "regression",
    }
}
