//! A rehearsal for the terminal.

use itertools::Itertools;

use super::incident::Incident;
use super::page::{Entry, Page, Section};
use crate::model::text::printable;

const MAX_OBJECTS: usize = 8;
const MAX_ENTRIES: usize = 24;
const MAX_DETAILS: usize = 40;
const SHORT_LINK: usize = 20;

pub fn render(Page { verdict, headline, incidents, sections, .. }: Page) -> String {
    let parts = incidents.into_iter().map(incident).chain(sections.into_iter().map(section));
    format!("{}\n{}\n{}", printable(&headline), parts.collect::<String>(), printable(&verdict))
}

fn incident(Incident { label, objects, chain, remarks, .. }: Incident) -> String {
    let indent = format!("\n{:1$}", "", label.len() + 2);
    let lines = [linked(&chain)].into_iter().chain(remarks).join("\n");
    let objects = printable(&brief(objects, MAX_OBJECTS).join(&indent));
    format!("\n{}  {objects}\n  {}\n", console::style(&label).bold().red(), printable(&lines).replace('\n', "\n  "))
}

fn section(Section { title, entries, .. }: Section) -> String {
    let entry = |Entry { line, details }| [line].into_iter().chain(brief(details, MAX_DETAILS)).join("\n    ");
    let lines = brief(entries.into_iter().map(entry).collect(), MAX_ENTRIES).join("\n");
    printable(&format!("\n{title}\n  {}\n", lines.replace('\n', "\n  ")))
}

/// Each link begins a line, unless the one before it is too short to deserve its own.
pub fn linked(chain: &[String]) -> String {
    let mut text = chain.first().cloned().unwrap_or_default();
    for (previous, link) in chain.iter().tuple_windows() {
        text += if previous.len() < SHORT_LINK { " -> " } else { "\n-> " };
        text += link;
    }
    text
}

pub fn brief(mut lines: Vec<String>, most: usize) -> Vec<String> {
    if lines.len() > most + 1 {
        let more = lines.drain(most..).count();
        lines.push(format!("and {more} more"));
    }
    lines
}
