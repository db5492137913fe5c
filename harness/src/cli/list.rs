//! `fluxquake list`.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::json;

use super::output::Output;
use crate::model::text::printable;
use crate::model::verdict::Exit;
use crate::scenario::catalogue::{self, short_link};
use crate::scenario::{Known, Scenario};

#[derive(clap::Args)]
pub struct Args {
    /// Only these: files, folders, names from the catalogue, or upstream issues.
    what: Vec<String>,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let scenarios = catalogue::select(&args.what)?;
    let width = scenarios.iter().map(|scenario| scenario.name.chars().count()).max().unwrap_or(0);
    let line = |scenario: &Scenario| {
        let issues = scenario.document.links.iter().filter_map(|link| short_link(link));
        let notes: Vec<_> =
            issues.chain(scenario.known().map(|known| format!("fails on {}", known.versions()))).collect();
        let notes = if notes.is_empty() { String::new() } else { format!("  ({})", notes.join("; ")) };
        let entry = printable(&format!("{:<width$}  {}", scenario.name, scenario.document.title));
        format!("{entry}{}", console::style(printable(&notes)).dim())
    };
    let entry = |scenario: &Scenario| {
        let known =
            scenario.known().map(|known| json!({"versions": known.versions(), "fails": known.fails, "why": known.why}));
        let document = &scenario.document;
        json!({
            "scenario": scenario.name,
            "title": document.title,
            "links": document.links,
            "tags": document.tags,
            "known": known.collect::<Vec<_>>(),
            "defence": document.defence,
            "variesWith": scenario.known().flat_map(Known::limits).map(|(component, _)| component).collect::<BTreeSet<_>>(),
        })
    };
    let text = scenarios.iter().map(line).collect::<Vec<_>>().join("\n");
    output.either(text, json!({"scenarios": scenarios.iter().map(entry).collect::<Vec<_>>()}));
    Ok(Exit::Success)
}
