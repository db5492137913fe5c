//! Markdown for a job summary, an upstream issue or a page of results.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::explanation::explain;
use super::grid::{Cell, Grid, Mark, Row, tally_in_words};
use crate::model::text::{count, printable, some_of};
use crate::model::verdict::Outcome;
use crate::results::RunResult;

/// GitHub cuts a job summary off at 1 MiB.
const MAX_EXPLAINED: usize = 40;
const MAX_NOTES: usize = 100;
pub(super) const MAX_LINES: usize = 30;
/// Up to this many runs are about one incident, so every row is shown and `known` is explained too.
const FEW_RUNS: usize = 20;

pub fn render(runs: &[RunResult]) -> String {
    let (grid, is_few) = (Grid::of(runs), runs.len() <= FEW_RUNS);
    let mut page = format!(
        "# fluxquake results\n\n{} of {}: {}. `known` is harm that the scenario declares for that version.\n\n",
        count(runs.len(), "run"),
        count(grid.rows.len(), "scenario"),
        tally_in_words(runs),
    );
    let settings = grid.columns.iter().map(|it| vec![text(&it.name()), tally_in_words(it.runs.iter().copied())]);
    page += &table(vec!["Setting".into(), "Outcomes".into()], settings);

    let grid = if is_few { grid } else { grid.without_unavailable_columns() };
    let (left_out, played): (Vec<_>, Vec<_>) = grid.rows.iter().partition(|row| row.is_always(Outcome::Skip));
    let is_shown = |row: &&Row| is_few || !row.is_always(Outcome::Pass);
    let shown: Vec<_> = played.into_iter().filter(is_shown).map(row).collect();
    if !shown.is_empty() {
        page += if is_few { "\n## Scenarios\n\n" } else { "\n## Scenarios that do not pass everywhere\n\n" };
        let columns = grid.columns.iter().map(|column| text(&column.name()));
        page += &table(["Scenario".into()].into_iter().chain(columns).chain(["Failed checks".into()]).collect(), shown);
    }
    page + &never_played(&left_out) + &explanations(runs, is_few) + &notes(runs) + &programs(runs)
}

fn row(row: &Row) -> Vec<String> {
    let cell = |cell: &Cell| match cell.mark() {
        Some(mark) if mark.needs_attention() => format!("**{mark}**"),
        mark => mark.map(|mark| mark.to_string()).unwrap_or_default(),
    };
    let checks = row.runs().flat_map(|run| run.failed.clone()).unique().join(", ");
    [text(row.scenario)].into_iter().chain(row.cells.iter().map(cell)).chain([text(&checks)]).collect()
}

/// Whole themes are skipped for one reason, so each reason has one row.
fn never_played(rows: &[&Row]) -> String {
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for run in rows.iter().filter_map(|row| row.runs().next()) {
        by_reason.entry(run.short_message()).or_default().push(&run.scenario);
    }
    if by_reason.is_empty() {
        return String::new();
    }
    let lines = by_reason.iter().map(|(reason, scenarios)| vec![text(&some_of(scenarios)), text(reason)]);
    format!("\n## Skipped everywhere\n\n{}", table(vec!["Scenarios".into(), "Why".into()], lines))
}

fn explanations(runs: &[RunResult], is_few: bool) -> String {
    let is_explained = |run: &&RunResult| Mark::of(run).needs_attention() || (is_few && run.outcome != Outcome::Pass);
    // A version that cannot be installed is explained once.
    let subject =
        |run: &&RunResult| (run.setting(), (!run.unavailable).then(|| (run.scenario.clone(), run.repetition)));
    let explained = runs.iter().filter(is_explained).unique_by(subject).collect_vec();
    sections(&explained, |run| {
        let heading = text(&format!("{}: {} with {}", Mark::of(run), run.scenario, run.setting()));
        let body = format!("{}\n\n{}", explain(run, MAX_LINES), printable(&run.again));
        format!("\n## {heading}\n\n{}\n\n{}", text(&run.title), block("text", &body))
    })
}

/// As many as a job summary has room for.
pub(super) fn sections<T>(subjects: &[T], section: impl Fn(&T) -> String) -> String {
    let left_out = subjects.len().checked_sub(MAX_EXPLAINED).filter(|number| *number > 0);
    let note = left_out.map(|number| format!("\nThe JSON and HTML reports explain {number} more.\n"));
    subjects.iter().take(MAX_EXPLAINED).map(section).chain(note).collect()
}

/// A note that many runs of a scenario have is given once.
pub(super) fn notes(runs: &[RunResult]) -> String {
    let all = runs.iter().flat_map(|run| run.notes.iter().map(|note| (&run.scenario, note)));
    let all = all.unique().collect_vec();
    let rows = all.iter().take(MAX_NOTES).map(|(scenario, note)| vec![text(scenario), text(note)]);
    let left_out = all.len().saturating_sub(MAX_NOTES);
    let more =
        if left_out > 0 { format!("\nThe JSON and HTML reports have {left_out} more.\n") } else { String::new() };
    let table = table(vec!["Scenario".into(), "What limits its verdict".into()], rows);
    if all.is_empty() { String::new() } else { format!("\n## Notes\n\n{table}{more}") }
}

pub(super) fn programs(runs: &[RunResult]) -> String {
    let of_run = |run: &RunResult| {
        let line = |(component, digest): (&_, &String)| {
            vec![format!("{component}"), text(&run.versions.describe(*component)), text(digest)]
        };
        run.digests.iter().map(line).collect::<Vec<_>>()
    };
    let mut lines = runs.iter().flat_map(of_run).unique().collect_vec();
    lines.sort();
    format!("\n## Programs\n\n{}", table(["Component", "Version", "Digest"].map(String::from).into(), lines))
}

/// The cells are Markdown already.
pub(super) fn table(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rule = vec!["---".into(); header.len()];
    [header, rule].into_iter().chain(rows).map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
}

/// On one line, and with nothing that Markdown or GitHub would act on.
pub(super) fn text(raw: &str) -> String {
    let escape = |c: char| match c {
        '\n' => " ".into(),
        // A backslash does not stop a mention. A word joiner does.
        '@' => "@&#8288;".into(),
        _ if "\\`*_[]<>|#&!~$".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    printable(raw).chars().map(escape).collect::<String>().replace("://", "\\://")
}

/// With a fence that nothing inside can close.
pub(super) fn block(language: &str, raw: &str) -> String {
    let longest = raw.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{raw}\n{fence}\n")
}
