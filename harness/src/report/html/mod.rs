//! One page that needs no network and runs no script.

mod canvas;
mod timeline;

use anyhow::Result;
use itertools::Itertools;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::explanation::explain;
use super::gate;
use super::grid::{Cell, Grid, Mark, Row, tally, tally_in_words};
use crate::compare::gate::Decision;
use crate::model::history::History;
use crate::model::text::{printable, sha256};
use crate::results::RunResult;

/// Histories are asked for one at a time, since a matrix has too many to hold.
pub fn render(
    runs: &[RunResult],
    decision: Option<&Decision>,
    history: impl Fn(&RunResult) -> Result<Option<History>>,
) -> Result<String> {
    let grid = Grid::of(runs);
    let section = |run: &RunResult| {
        Ok(json!({
            "anchor": anchor(run),
            "run": run,
            "mark": Mark::of(run).to_string(),
            "setting": run.setting(),
            "explanation": explain(run, usize::MAX),
            "timeline": history(run)?.map(|history| timeline::draw(&history, run)),
        }))
    };
    let themes = grid.rows.iter().map(theme).unique().collect_vec();
    let columns = grid.columns.iter().map(|column| {
        let parts: Vec<_> = column.name().split(", ").map(String::from).collect();
        json!({"parts": parts, "tally": tally_in_words(column.runs.iter().copied())})
    });
    let gate = |decision: &Decision| {
        let rows = gate::rows(decision).rev().collect_vec();
        json!({"headline": gate::headline(decision), "columns": gate::COLUMNS, "rows": rows, "remarks": gate::remarks(decision)})
    };
    let page = json!({
        "gate": decision.map(gate),
        "tally": tally(runs).into_iter().map(|(mark, number)| (mark.to_string(), number)).collect::<Vec<_>>(),
        "themes": themes,
        "columns": columns.collect::<Vec<_>>(),
        "rows": grid.rows.iter().map(|it| row(it, &themes)).collect::<Vec<_>>(),
        "sections": runs.iter().map(section).collect::<Result<Vec<_>>>()?,
    });
    fill(include_str!("page.html"), page)
}

pub(super) fn fill(template: &str, mut page: Value) -> Result<String> {
    make_printable(&mut page);
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_global("style", include_str!("page.css"));
    // The name's ending turns escaping on.
    Ok(templates.render_named_str("page.html", template, minijinja::value::Serde(page))?)
}

fn theme<'a>(row: &Row<'a>) -> &'a str {
    row.scenario.rsplit_once('/').map_or("", |(theme, _)| theme)
}

fn row(row: &Row, themes: &[&str]) -> Value {
    let cell = |cell: &Cell| {
        let link =
            |run: &&RunResult| json!({"anchor": anchor(run), "mark": Mark::of(run).to_string(), "failed": run.failed});
        json!({"flaky": cell.mark() == Some(Mark::Flaky), "runs": cell.0.iter().map(link).collect::<Vec<_>>()})
    };
    json!({
        "scenario": row.scenario,
        "title": row.title,
        "theme": themes.iter().position(|it| *it == theme(row)),
        "attention": row.marks().any(Mark::needs_attention),
        "harm": row.runs().any(|run| !run.failed.is_empty()),
        "varies": row.varies(),
        "cells": row.cells.iter().map(cell).collect::<Vec<_>>(),
    })
}

/// The same in every report that has this run, so that a link to it lasts.
fn anchor(run: &RunResult) -> String {
    format!("run-{:.16}", sha256(json!(run.key()).to_string()))
}

fn make_printable(value: &mut Value) {
    match value {
        Value::String(text) => *text = printable(text),
        Value::Array(items) => items.iter_mut().for_each(make_printable),
        Value::Object(fields) => fields.values_mut().for_each(make_printable),
        _ => {}
    }
}
