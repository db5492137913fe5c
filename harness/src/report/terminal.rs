//! One line for each run, detail where something went wrong, and a summary.

use console::{Alignment, Style, StyledObject, measure_text_width, pad_str};
use itertools::Itertools;

use super::explanation::{self, explain};
use super::grid::{Cell, Grid, Mark, tally};
use crate::model::text::{count, printable};
use crate::model::verdict::Outcome;
use crate::results::{Results, RunResult};

/// Of one list. The saved result has all of them.
const MAX_LINES: usize = 12;

pub fn headline(run: &RunResult) -> String {
    let line = format!("{}   {}   {:.1}s", run.scenario, run.setting(), run.seconds);
    format!("{} {}", paint(Mark::of(run), format!("{:<5}", run.outcome.to_string().to_uppercase())), printable(&line))
}

pub fn detail(run: &RunResult) -> String {
    let mut text = explain(run, MAX_LINES);
    if let Some(saved) = &run.saved {
        text += &printable(&format!("\nsaved: {}\nagain: {} --keep", saved.display(), run.again));
    }
    text.lines().map(|line| format!("  {line}\n")).collect()
}

/// For a run that gets no detail.
pub fn notes(run: &RunResult) -> String {
    explanation::notes(run, MAX_LINES).iter().map(|line| format!("  {line}\n")).collect()
}

/// The runs that need a look, and the summary.
pub fn report(results: &Results) -> String {
    let shown = results.runs.iter().filter(|run| run.outcome > Outcome::Skip || !run.notes.is_empty());
    let detail = |run: &RunResult| if run.outcome > Outcome::Skip { detail(run) } else { notes(run) };
    shown.map(|run| format!("{}\n{}", headline(run), detail(run))).collect::<String>() + &summary(results)
}

pub fn summary(results: &Results) -> String {
    let runs = &results.runs;
    let parts = tally(runs).into_iter().map(|(mark, number)| paint(mark, format!("{number} {mark}")).to_string());
    let grid = Grid::of(runs);
    let cells = grid.rows.iter().flat_map(|row| &row.cells);
    let flaky = cells.filter(|cell| cell.mark() == Some(Mark::Flaky)).map(|cell| {
        printable(&format!("\nflaky: {} with {} gave different verdicts", cell.0[0].scenario, cell.0[0].setting()))
    });
    let left_out = results.left_out();
    let stopped =
        (left_out > 0).then(|| format!("\nstopped at the first failure, before {}", count(left_out, "more run")));
    let remarks: String = flaky.chain(stopped).collect();
    format!("{}{}: {}{remarks}", differences(&grid), count(runs.len(), "run"), parts.collect_vec().join(", "))
}

/// The scenarios whose verdicts depend on the setting, with a column for each setting.
fn differences(grid: &Grid) -> String {
    let rows = grid.rows.iter().filter(|row| row.varies()).collect_vec();
    if grid.columns.len() < 2 || rows.is_empty() {
        return String::new();
    }
    let cell = |cell: &Cell| match (cell.mark(), cell.0.first()) {
        (Some(mark), Some(run)) if run.failed.is_empty() => paint(mark, mark.to_string()).to_string(),
        (Some(mark), Some(run)) => {
            format!("{}, {}", paint(mark, mark.to_string()), count(run.failed.len(), "failed check"))
        }
        _ => String::new(),
    };
    let header = ["Where they differ".into()].into_iter().chain(grid.columns.iter().map(|it| printable(&it.name())));
    let lines =
        rows.iter().map(|row| [printable(row.scenario)].into_iter().chain(row.cells.iter().map(cell)).collect_vec());
    let table = [header.collect_vec()].into_iter().chain(lines).collect_vec();
    let width = |column: usize| table.iter().map(|line| measure_text_width(&line[column])).max().unwrap_or(0);
    let padded = |(column, text): (usize, &String)| pad_str(text, width(column), Alignment::Left, None).into_owned();
    table.iter().map(|line| line.iter().enumerate().map(padded).join("   ").trim_end().to_owned() + "\n").join("")
        + "\n"
}

fn paint(mark: Mark, text: String) -> StyledObject<String> {
    let style = Style::new().bold();
    let style = match mark {
        Mark::Outcome(Outcome::Pass) => style.green(),
        Mark::Outcome(Outcome::Known) => style.yellow(),
        Mark::Outcome(Outcome::Skip) => style.dim(),
        Mark::Outcome(Outcome::Fail | Outcome::UnexpectedPass) => style.red(),
        Mark::Outcome(Outcome::Error) | Mark::Unavailable | Mark::Flaky => style.magenta(),
    };
    style.apply_to(text)
}
