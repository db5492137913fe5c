//! The gate's decision, for the terminal and as Markdown.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::explanation::explain;
use super::markdown;
use crate::compare::gate::{Decision, Difference, DifferenceKind, Pair};
use crate::model::text::{count, printable, some_of};
use crate::model::verdict::Exit;
use crate::results::{Lines, RunResult};

pub const COLUMNS: [&str; 5] = ["Difference", "Scenario", "Check", "Candidate", "Detail"];

pub fn text(decision: &Decision) -> String {
    let line = |[kind, scenario, check, setting, detail]: [String; 5]| {
        let check = if check.is_empty() { check } else { format!(": {check}") };
        format!("{:<10} {scenario}{check}   {setting}\n           {detail}\n", kind.to_uppercase())
    };
    let remarks = remarks(decision).into_iter().map(|remark| remark + "\n");
    printable(&(rows(decision).map(line).chain(remarks).collect::<String>() + &headline(decision)))
}

pub fn markdown(decision: &Decision) -> String {
    let rows = rows(decision).rev().map(|cells| cells.map(|cell| markdown::text(&cell)).into()).collect_vec();
    let table = if rows.is_empty() { String::new() } else { markdown::table(COLUMNS.map(String::from).into(), rows) };
    let remarks: String = remarks(decision).iter().map(|remark| format!("\n{}\n", markdown::text(remark))).collect();
    let candidates = decision.pairs.iter().map(|pair| pair.candidate[0].clone()).collect_vec();
    let (regressions, notes) = (regressions(decision), markdown::notes(&candidates));
    format!("# fluxquake gate\n\n**{}**\n\n{table}{remarks}{regressions}{notes}", headline(decision))
}

/// To follow `markdown`. `told` is what the terminal has shown of them.
pub fn shrunk(told: &str) -> String {
    format!("\n## Shrunk workloads\n\n{}", markdown::block("text", told.trim()))
}

pub fn headline(decision: &Decision) -> String {
    let verdict = match decision.exit() {
        Exit::Success => "The candidate may ship",
        Exit::Failure => "The candidate is blocked",
        Exit::NoVerdict => "There is no verdict on the candidate",
    };
    let groups = decision.differences.chunk_by(|a, b| a.kind == b.kind).rev();
    let tally =
        |group: &[Difference]| format!(", {} in {}", group[0].kind, group.iter().unique_by(|it| &it.pair).count());
    let tally: String = groups.map(tally).collect();
    let made = decision.by_pair().filter(|(pair, differences)| pair.is_compared() || !differences.is_empty());
    format!("{verdict}: {}{tally}.", count(made.count(), "comparison"))
}

/// The cells under `COLUMNS`, with the gravest row last.
pub fn rows(decision: &Decision) -> impl DoubleEndedIterator<Item = [String; 5]> {
    // A gate that stopped early has not given each waiver its chance.
    let unused = decision.unused_waivers.iter().filter(|_| decision.left_out == 0).map(|waiver| {
        ["unused", &waiver.scenario, &waiver.check, "", "this waiver matches no regression"].map(String::from)
    });
    unused.chain(decision.differences.iter().map(
        |Difference { kind, scenario, setting, check, detail, waived, also_in, .. }| {
            let mut detail = waived.as_ref().map_or_else(|| detail.clone(), |what| format!("{detail} ({what})"));
            if !also_in.is_empty() {
                detail += &format!("; likewise in {}", some_of(also_in));
            }
            [&kind.to_string(), scenario, check.as_deref().unwrap_or_default(), setting, &detail].map(String::from)
        },
    ))
}

/// Sentences on what to do next, and on what the decision does not cover.
pub fn remarks(decision: &Decision) -> Vec<String> {
    let fixes =
        decision.differences.iter().filter_map(|it| Some(((&it.scenario, it.known_at.as_ref()?), it.check.as_ref()?)));
    let fixes = fixes.sorted_by_key(|((scenario, at), _)| (*scenario, at.line)).chunk_by(|(entry, _)| *entry);
    let to_end = fixes.into_iter().map(|((scenario, at), fixed)| {
        let checks = fixed.map(|(_, check)| check).unique().join(", ");
        format!("In {scenario}, end the known entry at {at} for {checks}: limit it to the releases before this fix.")
    });
    let stopped = (decision.left_out > 0)
        .then(|| format!("Stopped early, before {}.", count(decision.left_out, "more comparison")));
    let cut_short = decision.pairs_with(DifferenceKind::Waived).filter(|pair| pair.is_cut_short()).count();
    let cut_short = (cut_short > 0).then(|| {
        format!("The steps after a waived check were not played, in {}.", count(cut_short, "generated workload"))
    });
    let not_covered = format!("What the gate cannot notice is listed in fluxquake's {}.", decision.not_covered);
    let empty = (decision.compared == 0 && decision.differences.is_empty())
        .then(|| "No scenario ran: each was skipped, or there are more shards than scenarios.".into());
    let beside_fixes = decision.differences.iter().flat_map(|Difference { scenario, also_changed, .. }| {
        also_changed.iter().map(move |change| format!("With the fix, in {scenario}, {change}."))
    });
    let unreached = decision.unreached.iter().flat_map(unreached);
    to_end
        .chain(beside_fixes)
        .chain(stopped)
        .chain(cut_short)
        .chain(empty)
        .chain(unreached)
        .chain([not_covered])
        .collect()
}

fn unreached(files: &Lines) -> Vec<String> {
    if files.is_empty() {
        return vec!["The runs reached every changed line that has a statement.".into()];
    }
    let sentence = |(file, lines): (&String, &BTreeSet<u32>)| {
        let lines = lines.iter().collect_vec();
        let mut ranges = lines.chunk_by(|line, next| **line + 1 == **next).map(|range| match range {
            [first, .., last] => format!("{first}-{last}"),
            single => single[0].to_string(),
        });
        format!("No run reached these changed lines of {file}: {}.", ranges.join(", "))
    };
    files.iter().map(sentence).collect()
}

/// Those of the candidate's findings that are behind these differences, with the evidence and the command.
pub fn explanation(pair: &Pair, differences: &[&Difference], max_lines: usize) -> String {
    let mut run = pair.candidate[0].clone();
    run.findings.retain(|finding| differences.iter().any(|it| it.check.as_ref() == Some(&finding.check)));
    // The gate pays no heed to what is declared.
    run.ignore_known();
    run.notes.clear();
    let baseline = pair.baseline[0].setting_beside(&run);
    let again = printable(&format!("baseline: {baseline}\nagain: {}", run.again));
    format!("{}\n\n{again}", explain(&run, max_lines))
}

/// A section for each scenario that blocks the candidate, however many checks and settings show it.
fn regressions(decision: &Decision) -> String {
    let regressed = decision.by_pair().filter_map(|(pair, mut differences)| {
        differences.retain(|difference| difference.kind.exit() == Exit::Failure);
        (!differences.is_empty()).then_some((pair, differences))
    });
    let regressed = regressed.unique_by(|(pair, _)| &pair.candidate[0].scenario).collect_vec();
    markdown::sections(&regressed, |(pair, differences)| {
        let RunResult { scenario, title, .. } = &pair.candidate[0];
        let harms = differences.iter().filter(|it| it.kind == DifferenceKind::Regression);
        let objects = harms.flat_map(|it| &it.objects).unique().collect_vec();
        let listed = objects.iter().take(markdown::MAX_LINES).map(|object| markdown::text(object)).join(", ");
        let harmed =
            if objects.is_empty() { listed } else { format!("Harms {}: {listed}\n\n", count(objects.len(), "object")) };
        let evidence = markdown::block("text", &explanation(pair, differences, markdown::MAX_LINES));
        format!("\n## {}\n\nShould hold: {}\n\n{harmed}{evidence}", markdown::text(scenario), markdown::text(title))
    })
}
