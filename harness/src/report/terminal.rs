//! One line for each run, detail where something went wrong, and a summary.

use console::{Style, StyledObject};

use super::explanation::{self, explain};
use super::grid::{Grid, Mark, tally};
use crate::model::text::{count, printable};
use crate::model::verdict::Outcome;
use crate::results::RunResult;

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

pub fn summary(runs: &[RunResult]) -> String {
    let parts = tally(runs).into_iter().map(|(mark, number)| paint(mark, format!("{number} {mark}")).to_string());
    let grid = Grid::of(runs);
    let cells = grid.rows.iter().flat_map(|row| &row.cells);
    let flaky = cells.filter(|cell| cell.mark() == Some(Mark::Flaky)).map(|cell| {
        printable(&format!("\nflaky: {} with {} gave different verdicts", cell.0[0].scenario, cell.0[0].setting()))
    });
    format!("{}: {}{}", count(runs.len(), "run"), parts.collect::<Vec<_>>().join(", "), flaky.collect::<String>())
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
