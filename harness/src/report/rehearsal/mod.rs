//! A rehearsal for the terminal, for a comment on a pull request, and as a page. Each puts the harm first.

mod incident;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use self::incident::{Incident, incidents};
use super::{html, markdown};
use crate::model::rehearsal::{Action, Rehearsal};
use crate::model::text::{count, printable, some_of};
use crate::model::verdict::Exit;

/// The action finds its own comment by this.
const MARKER: &str = "<!-- fluxquake rehearse -->\n";
/// GitHub takes 65,536 characters in a comment.
const COMMENT_BYTES: usize = 64_000;
/// How many objects the terminal lists under one heading.
const BRIEF: usize = 8;

/// What is listed after the harm.
#[derive(Serialize)]
struct Section {
    title: String,
    lines: Vec<String>,
}

pub fn text(rehearsal: &Rehearsal) -> String {
    let incident = |Incident { label, objects, chain, remarks }: Incident| {
        let indent = format!("\n{:1$}", "", label.len() + 2);
        let lines = [chain.join("\n-> ")].into_iter().chain(remarks).join("\n");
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
        brief(lines, 50).iter().map(|it| format!("- {}\n", markdown::text(&format!("{it:.1000}")))).join("")
    };
    let incident = |Incident { label, objects, chain, remarks }: Incident| {
        let remarks = remarks.iter().map(|it| format!("\n{}\n", markdown::text(it))).join("");
        let chain = markdown::block("text", &printable(&format!("{:.2000}", chain.join("\n-> "))));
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
    let page = json!({
        "verdict": verdict(rehearsal),
        "headline": headline(rehearsal),
        "incidents": incidents(rehearsal),
        "sections": sections(rehearsal, true),
    });
    html::fill(include_str!("page.html"), page)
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
    let counts = words.map(|(action, word)| (objects.iter().filter(|it| it.action == action).count(), word));
    let counts =
        counts.iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}")).join(", ");
    let counts = if counts.is_empty() { "No object changes" } else { &counts };
    format!("Rehearsed {base}..{head}: {}. {counts}.", count(*kustomizations, "Kustomization"))
}

fn verdict(rehearsal: &Rehearsal) -> String {
    let harmed = rehearsal.objects.iter().filter(|it| it.fails()).count();
    match rehearsal.exit() {
        Exit::Failure => format!("This change harms {}.", count(harmed, "object")),
        Exit::NoVerdict => "There is no verdict: part of this change could not be rehearsed.".into(),
        Exit::Success if rehearsal.objects.iter().any(|it| it.allowed) => {
            "This change does only the harm that is allowed.".into()
        }
        Exit::Success => "This change does no harm.".into(),
    }
}

fn sections(rehearsal: &Rehearsal, is_whole: bool) -> Vec<Section> {
    let Rehearsal { objects, unrehearsed, stand_ins, versions, notes, .. } = rehearsal;
    let unrehearsed = |reached| {
        unrehearsed.iter().filter(|it| it.reached == reached).map(|it| format!("{}: {}", it.object, it.why)).collect()
    };
    let harmless =
        objects.iter().filter(|it| it.harm.is_empty()).map(|it| format!("{:<7} {}", it.action.to_string(), it.object));
    let by_what = stand_ins.iter().chunk_by(|it| it.what);
    let stand_ins = by_what.into_iter().map(|(what, all)| {
        let objects = all.map(|it| &it.object).collect_vec();
        format!("{what}: {}", if is_whole { objects.iter().join(", ") } else { some_of(&objects) })
    });
    let ran = format!("It ran on {}.", versions.controllers().map(|(name, spec)| format!("{name} {spec}")).join(", "));
    let sections = [
        ("Not rehearsed, though the change reaches it", unrehearsed(true)),
        ("Other changes", harmless.collect()),
        ("Not rehearsed, and not reached by the change", unrehearsed(false)),
        ("Stand-ins", stand_ins.collect()),
        ("Notes", [ran].into_iter().chain(notes.iter().cloned()).collect()),
    ];
    let filled = sections.into_iter().filter(|(_, lines): &(_, Vec<_>)| !lines.is_empty());
    filled.map(|(title, lines)| Section { title: title.into(), lines }).collect()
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
    use crate::model::rehearsal::{Changed, HarmKind};

    #[test]
    fn a_comment_fits_and_no_text_from_the_repository_is_markup() {
        let harmed = |number| Changed {
            harm: [HarmKind::Breaks].into(),
            chain: vec![format!("<script>@all {number} {}", "x".repeat(500))],
            ..Changed::new(Kind::KUSTOMIZATION.id("app", &format!("<b>{number}")), Action::Update)
        };
        let rehearsal = Rehearsal {
            base: "main".into(),
            head: "<script>".into(),
            versions: Default::default(),
            kustomizations: 500,
            orders: Vec::new(),
            objects: (0..500).map(harmed).collect(),
            unrehearsed: Vec::new(),
            stand_ins: Default::default(),
            notes: Vec::new(),
        };
        let comment = markdown(&rehearsal);
        assert!(comment.len() < 65_536 && comment.starts_with(MARKER) && comment.contains("does not fit"));
        assert!(
            comment.split("```").step_by(2).all(|outside| !outside.contains("<script>") && !outside.contains("<b>"))
        );
        assert!(!html(&rehearsal).unwrap().contains("<script>"));
    }
}
