//! A rehearsal for the terminal, for a comment on a pull request, and as a page. Each puts the harm first.

mod doubts;
mod incident;
mod json;
mod words;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use self::incident::{Incident, incidents};
pub use self::json::render as json;
use super::{html, junit, markdown};
use crate::flux::readable;
use crate::model::rehearsal::{Action, Fetched, Rehearsal, Unrehearsed};
use crate::model::text::{count, printable, some_of};
use crate::model::verdict::Exit;

/// The action finds its own comment by this.
const MARKER: &str = "<!-- fluxquake rehearse -->\n";
/// GitHub takes 65,536 characters in a comment.
const COMMENT_BYTES: usize = 64_000;
/// How many objects the terminal lists under one heading.
const BRIEF: usize = 8;
const SHORT_LINK: usize = 20;

/// What is listed after the harm.
#[derive(Serialize)]
struct Section {
    title: String,
    lines: Vec<String>,
}

pub fn text(rehearsal: &Rehearsal) -> String {
    let incident = |Incident { label, objects, chain, remarks }: Incident| {
        let indent = format!("\n{:1$}", "", label.len() + 2);
        let lines = [linked(&chain)].into_iter().chain(remarks).join("\n");
        let heading = console::style(&label).bold().red();
        format!(
            "\n{heading}  {}\n  {}\n",
            printable(&brief(objects, BRIEF).join(&indent)),
            printable(&lines).replace('\n', "\n  ")
        )
    };
    let section = |Section { title, lines }: Section| {
        printable(&format!("\n{title}\n  {}\n", brief(lines, 2 * BRIEF).join("\n").replace('\n', "\n  ")))
    };
    let parts =
        incidents(rehearsal).into_iter().map(incident).chain(sections(rehearsal, false).into_iter().map(section));
    format!("{}\n{}\n{}", printable(&headline(rehearsal)), parts.collect::<String>(), verdict(rehearsal))
}

pub fn markdown(rehearsal: &Rehearsal) -> String {
    let list = |lines: Vec<String>| {
        brief(lines, 50).iter().map(|line| format!("- {}\n", markdown::text(&format!("{line:.1000}")))).join("")
    };
    let incident = |Incident { label, objects, chain, remarks }: Incident| {
        let remarks = remarks.iter().map(|remark| format!("\n{}\n", markdown::text(remark))).join("");
        let chain = markdown::block("text", &printable(&format!("{:.2000}", linked(&chain))));
        format!("\n### {label}\n\n{}\n{chain}{remarks}", list(objects))
    };
    let section =
        |Section { title, lines }| format!("\n<details><summary>{title}</summary>\n\n{}\n</details>\n", list(lines));
    let mut page =
        format!("{MARKER}## {}\n\n{}\n", verdict(rehearsal), markdown::text(&format!("{:.1000}", headline(rehearsal))));
    for part in
        incidents(rehearsal).into_iter().map(incident).chain(sections(rehearsal, false).into_iter().map(section))
    {
        if page.len() + part.len() > COMMENT_BYTES {
            return page + "\nThe rest does not fit in a comment. The JSON and HTML reports have it.\n";
        }
        page += &part;
    }
    page
}

pub fn html(rehearsal: &Rehearsal) -> Result<String> {
    let page = serde_json::json!({
        "verdict": verdict(rehearsal),
        "headline": headline(rehearsal),
        "incidents": incidents(rehearsal),
        "sections": sections(rehearsal, true),
    });
    html::fill(include_str!("page.html"), page)
}

/// One case, which fails unless the change passes.
pub fn junit(rehearsal: &Rehearsal) -> Result<String> {
    let details = console::strip_ansi_codes(&text(rehearsal)).into_owned();
    junit::single(
        "rehearse",
        &format!("{}..{}", rehearsal.base, rehearsal.head),
        rehearsal.exit(),
        &verdict(rehearsal),
        &details,
    )
}

fn headline(rehearsal: &Rehearsal) -> String {
    let Rehearsal { base, head, kustomizations, objects, .. } = rehearsal;
    let words = [
        (Action::Create, "created"),
        (Action::Update, "updated"),
        (Action::Replace, "replaced"),
        (Action::Delete, "destroyed"),
        (Action::Orphan, "orphaned"),
    ];
    let counts = words.map(|(action, word)| (objects.iter().filter(|change| change.action == action).count(), word));
    let counts =
        counts.iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}")).join(", ");
    let counts = if counts.is_empty() { "No object changes" } else { &counts };
    let gaps = match &blockers(rehearsal)[..] {
        [] => String::new(),
        blockers => format!(" Not rehearsed: {}.", some_of(blockers)),
    };
    format!("Rehearsed {base}..{head}: {}. {counts}.{gaps}", count(*kustomizations, "Kustomization"))
}

/// What takes the verdict away.
fn blockers(rehearsal: &Rehearsal) -> Vec<String> {
    let blocking = rehearsal.unrehearsed.iter().filter(|unrehearsed| unrehearsed.blocks());
    blocking.map(|unrehearsed| unrehearsed.object.to_string()).collect()
}

fn verdict(rehearsal: &Rehearsal) -> String {
    let harmed = rehearsal.objects.iter().filter(|change| change.fails()).count();
    match rehearsal.exit() {
        Exit::Failure => format!("This change harms {}.", count(harmed, "object")),
        Exit::NoVerdict => match &rehearsal.error {
            Some(_) => "There is no verdict: the rehearsal broke off.".into(),
            None => format!("There is no verdict: {} could not be rehearsed.", some_of(&blockers(rehearsal))),
        },
        Exit::Success if rehearsal.objects.iter().any(|change| change.allowed) => {
            "This change does only the harm that is allowed.".into()
        }
        Exit::Success if rehearsal.unrehearsed.iter().any(|unrehearsed| unrehearsed.allowed) => {
            "What was rehearsed does no harm, and the rest is allowed.".into()
        }
        Exit::Success => "This change does no harm.".into(),
    }
}

fn sections(rehearsal: &Rehearsal, is_whole: bool) -> Vec<Section> {
    let Rehearsal { objects, unrehearsed, stand_ins, fetched, versions, notes, error, .. } = rehearsal;
    let unrehearsed = |is_wanted: fn(&Unrehearsed) -> bool| {
        let wanted = unrehearsed.iter().filter(|unrehearsed| is_wanted(unrehearsed));
        wanted.map(|unrehearsed| format!("{}: {}", unrehearsed.object, doubts::why(unrehearsed))).collect()
    };
    let harmless = objects.iter().filter(|change| change.harm.is_empty());
    let harmless = harmless.map(|change| format!("{:<7} {}", change.action.to_string(), change.object));
    let by_kind = stand_ins.iter().chunk_by(|stand_in| stand_in.kind);
    let stand_ins = by_kind.into_iter().map(|(kind, all)| {
        let subjects = all.map(|stand_in| &stand_in.subject).collect_vec();
        format!("{}: {}", words::stand_in(kind), if is_whole { subjects.iter().join(", ") } else { some_of(&subjects) })
    });
    let ran = format!("It ran on {}.", versions.controllers().map(|(name, spec)| format!("{name} {spec}")).join(", "));
    let fetched = fetched.iter().map(|Fetched { source, version, digest }| {
        [source, version, digest].into_iter().filter(|part| !part.is_empty()).dedup().join(" ")
    });
    let sections: [(&str, Vec<String>); 8] = [
        ("Why it broke off", error.iter().map(|error| readable(error)).collect()),
        ("Not rehearsed, though the change reaches it", unrehearsed(Unrehearsed::blocks)),
        ("Not rehearsed, and allowed", unrehearsed(|unrehearsed| unrehearsed.allowed)),
        ("Other changes", harmless.collect()),
        ("Not rehearsed, and not reached by the change", unrehearsed(|unrehearsed| unrehearsed.trigger.is_none())),
        ("Fetched", fetched.collect()),
        ("Stand-ins", stand_ins.collect()),
        ("Notes", [ran].into_iter().chain(notes.iter().map(words::note)).collect()),
    ];
    let filled = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    filled.map(|(title, lines)| Section { title: title.into(), lines }).collect()
}

/// Why a rehearsal has no findings at all.
pub fn breakdown(rehearsal: &Rehearsal) -> Option<String> {
    rehearsal.error.as_deref().filter(|_| rehearsal.orders.is_empty()).map(readable)
}

/// Each link begins a line, unless the one before it is too short to deserve its own.
fn linked(chain: &[String]) -> String {
    let mut text = chain.first().cloned().unwrap_or_default();
    for (previous, link) in chain.iter().tuple_windows() {
        text += if previous.len() < SHORT_LINK { " -> " } else { "\n-> " };
        text += link;
    }
    text
}

fn brief(mut lines: Vec<String>, most: usize) -> Vec<String> {
    if lines.len() > most + 1 {
        let more = lines.drain(most..).count();
        lines.push(format!("and {more} more"));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::object::Kind;
    use crate::model::rehearsal::{Cause, Changed, HarmKind};

    #[test]
    fn a_comment_fits_and_no_text_from_the_repository_is_markup() {
        let harmed = |number| Changed {
            harm: [HarmKind::Breaks].into(),
            causes: vec![Cause::FluxSaid { message: format!("<script>@all {number} {}", "x".repeat(500)) }],
            ..Changed::new(Kind::KUSTOMIZATION.id("app", &format!("<b>{number}")), Action::Update)
        };
        let rehearsal =
            Rehearsal { head: "<script>".into(), objects: (0..500).map(harmed).collect(), ..Rehearsal::default() };
        let comment = markdown(&rehearsal);
        assert!(comment.len() < 65_536 && comment.starts_with(MARKER) && comment.contains("does not fit"));
        assert!(
            comment.split("```").step_by(2).all(|outside| !outside.contains("<script>") && !outside.contains("<b>"))
        );
        assert!(!html(&rehearsal).unwrap().contains("<script>"));
    }
}
