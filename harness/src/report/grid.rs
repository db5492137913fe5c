//! Results laid out by scenario and setting.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;

use crate::model::backend::Backend;
use crate::model::verdict::Outcome;
use crate::model::version::{Component, Versions};
use crate::results::RunResult;

pub struct Grid<'a> {
    pub columns: Vec<Column<'a>>,
    pub rows: Vec<Row<'a>>,
}

pub struct Column<'a> {
    pub runs: Vec<&'a RunResult>,
}

pub struct Row<'a> {
    pub scenario: &'a str,
    pub title: &'a str,
    /// One for each column.
    pub cells: Vec<Cell<'a>>,
}

/// The repetitions of one run. Empty where the matrix has none.
pub struct Cell<'a>(pub Vec<&'a RunResult>);

/// An outcome, or what a reader needs to know in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Outcome(Outcome),
    Unavailable,
    Flaky,
}

impl<'a> Grid<'a> {
    pub fn of(runs: &'a [RunResult]) -> Self {
        let setting = |run: &'a RunResult| (run.backend, &run.versions, &run.upgrade);
        let mut settings = runs.iter().map(setting).unique().collect_vec();
        settings.sort_by_cached_key(|(backend, versions, _)| order(*backend, versions));
        let runs_in = |wanted| runs.iter().filter(|run| setting(run) == wanted).collect();
        let columns: Vec<_> = settings.into_iter().map(|setting| Column { runs: runs_in(setting) }).collect();
        let row = |RunResult { scenario, title, .. }: &'a RunResult| {
            let cell = |column: &Column<'a>| {
                Cell(column.runs.iter().copied().filter(|run| run.scenario == *scenario).collect())
            };
            Row { scenario, title, cells: columns.iter().map(cell).collect() }
        };
        let rows = runs.iter().unique_by(|run| run.scenario.clone()).map(row).collect();
        Self { columns, rows }
    }

    /// A version that cannot be installed would otherwise stand out in every row.
    pub fn without_unavailable_columns(mut self) -> Self {
        let has_run = |runs: &[&RunResult]| runs.iter().any(|run| !run.unavailable && run.outcome != Outcome::Skip);
        let is_unavailable = |it: &Column| it.runs.iter().any(|run| run.unavailable) && !has_run(&it.runs);
        for position in self.columns.iter().positions(is_unavailable).rev().collect_vec() {
            self.columns.remove(position);
            self.rows.iter_mut().for_each(|row| drop(row.cells.remove(position)));
        }
        self
    }
}

/// Columns that vary the same components stand together, oldest first, and builds without a version last.
fn order(backend: Backend, versions: &Versions) -> impl Ord + use<> {
    let varied: Vec<_> = versions.notable().map(|(component, _)| component).collect();
    let age = |component| versions.get(component).map(|spec| spec.version().ok_or_else(|| spec.to_string()));
    (backend, varied, Component::ALL.map(age))
}

impl Column<'_> {
    pub fn name(&self) -> String {
        self.runs[0].setting()
    }
}

impl Row<'_> {
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.cells.iter().filter_map(Cell::mark)
    }

    pub fn is_always(&self, outcome: Outcome) -> bool {
        self.marks().all(|mark| mark == Mark::Outcome(outcome))
    }

    pub fn runs(&self) -> impl Iterator<Item = &RunResult> {
        self.cells.iter().flat_map(|cell| cell.0.iter().copied())
    }

    /// Whether the failed checks, or their objects, depend on the setting.
    pub fn varies(&self) -> bool {
        differ(self.runs())
    }
}

impl Cell<'_> {
    pub fn mark(&self) -> Option<Mark> {
        if differ(self.0.iter().copied()) { Some(Mark::Flaky) } else { self.0.iter().copied().map(Mark::of).max() }
    }
}

fn differ<'a>(runs: impl Iterator<Item = &'a RunResult>) -> bool {
    let harm =
        |run: &'a RunResult| run.failed.iter().map(|id| (id, run.harmed(id).collect::<BTreeSet<_>>())).collect_vec();
    !runs.filter(|run| run.has_verdict()).map(harm).all_equal()
}

impl Mark {
    pub fn of(run: &RunResult) -> Self {
        if run.unavailable { Self::Unavailable } else { Self::Outcome(run.outcome) }
    }

    pub fn needs_attention(self) -> bool {
        self > Self::Outcome(Outcome::Skip)
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outcome(outcome) => outcome.fmt(f),
            Self::Unavailable => f.write_str("not-installable"),
            Self::Flaky => f.write_str("flaky"),
        }
    }
}

pub fn tally<'a>(runs: impl IntoIterator<Item = &'a RunResult>) -> BTreeMap<Mark, usize> {
    let mut tally = BTreeMap::new();
    for run in runs {
        *tally.entry(Mark::of(run)).or_default() += 1;
    }
    tally
}

/// Such as "70 pass, 3 known".
pub fn tally_in_words<'a>(runs: impl IntoIterator<Item = &'a RunResult>) -> String {
    tally(runs).into_iter().map(|(mark, number)| format!("{number} {mark}")).collect::<Vec<_>>().join(", ")
}
