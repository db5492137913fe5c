//! A rehearsal as the Markdown of a comment on a pull request. What a reviewer has to see is open, and comes first.

use itertools::Itertools;

use super::incident::Incident;
use super::page::{Entry, Form, Page, Section};
use super::terminal::{brief, linked};
use crate::model::text::printable;
use crate::report::markdown::{block, text};

/// The action finds its own comment by this.
pub const MARKER: &str = "<!-- fluxquake rehearse -->\n";
/// GitHub takes 65,536 characters in a comment.
const COMMENT_BYTES: usize = 63_000;
/// Each section is sure of this much, however long those before it are.
const SHARE: usize = 2_500;
const MAX_OBJECTS: usize = 20;
const MAX_DETAILS: usize = 60;

pub fn render(Page { verdict, headline, incidents, sections, .. }: Page) -> String {
    let mut page = format!("{MARKER}## {}\n\n{}\n", short_text(&verdict), short_text(&headline));
    let room =
        |page: &str, sections_to_come: usize| COMMENT_BYTES.saturating_sub(page.len() + sections_to_come * SHARE);
    let (shown, left_out) = as_many_as_fit(incidents.into_iter().map(incident).collect(), room(&page, sections.len()));
    page += &(shown.concat() + &left_out);
    for (to_come, part) in (0..sections.len()).rev().zip(sections) {
        page += &section(part, room(&page, to_come));
    }
    page
}

fn incident(Incident { label, objects, chain, remarks, .. }: Incident) -> String {
    let objects = brief(objects, MAX_OBJECTS).iter().map(|object| item(object)).join("");
    let remarks = remarks.iter().map(|remark| format!("\n{}\n", short_text(remark))).join("");
    let chain = block("text", &printable(&format!("{:.2000}", linked(&chain))));
    format!("\n### {label}\n\n{objects}\n{chain}{remarks}")
}

fn section(Section { title, is_open, form, entries }: Section, room: usize) -> String {
    let number = entries.len();
    let entry = |Entry { line, details }| match form {
        Form::List => item(&line),
        Form::Code => printable(&line),
        Form::Diff => printable(&[format!("@@ {line} @@")].into_iter().chain(brief(details, MAX_DETAILS)).join("\n")),
    };
    let (shown, left_out) = as_many_as_fit(entries.into_iter().map(entry).collect(), room.saturating_sub(SHARE / 5));
    let body = match form {
        Form::List => shown.concat(),
        Form::Code => block("text", &shown.join("\n")),
        Form::Diff => block("diff", &shown.join("\n\n")),
    };
    if is_open {
        format!("\n### {title}\n\n{body}{left_out}")
    } else {
        format!("\n<details><summary>{title} ({number})</summary>\n\n{body}{left_out}\n</details>\n")
    }
}

/// With a sentence on those that do not.
fn as_many_as_fit(mut parts: Vec<String>, mut room: usize) -> (Vec<String>, String) {
    let all = parts.len();
    parts.retain(|part| room.checked_sub(part.len() + 2).inspect(|left| room = *left).is_some());
    let left_out = match all - parts.len() {
        0 => String::new(),
        more => format!("\nThe comment does not fit {more} more. The JSON and HTML reports have all.\n"),
    };
    (parts, left_out)
}

fn item(line: &str) -> String {
    format!("- {}\n", short_text(line))
}

fn short_text(line: &str) -> String {
    text(&format!("{line:.1000}"))
}
