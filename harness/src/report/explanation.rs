//! What was expected of a run, what happened, and why.

use crate::model::text::printable;
use crate::model::verdict::Outcome;
use crate::results::RunResult;

/// Plain text. Each list in it is cut to about `max_lines`.
pub fn explain(run: &RunResult, max_lines: usize) -> String {
    let mut lines: Vec<String> = run.message.iter().flat_map(|message| message.lines()).map(String::from).collect();
    for finding in &run.findings {
        let at = finding.at.as_ref().map(|at| format!(" ({at})")).unwrap_or_default();
        let is_declared = run.outcome != Outcome::Known && run.known.contains(&finding.check);
        lines.push(format!("{}{at}{}: {}", finding.check, if is_declared { " [known]" } else { "" }, finding.summary));
        let bullet = |detail: &String| format!("  {}{detail}", if detail.starts_with('|') { "" } else { "- " });
        lines.extend(shortened(finding.details.iter().map(bullet).collect(), max_lines));
    }
    if run.message.is_none() {
        let held = run.known.iter().filter(|id| !run.failed.contains(id));
        lines.extend(held.map(|id| format!("{id} held, though `known` declares that it fails in these versions")));
    }
    let width = run.evidence.iter().map(|line| line.who.len()).max().unwrap_or(0);
    let evidence =
        run.evidence.iter().map(|line| format!("{:.2}s  {:<width$}  {}", line.seconds, line.who, line.summary));
    lines.extend(shortened(evidence.collect(), max_lines));
    if run.outcome == Outcome::Known {
        lines.extend(run.why.iter().map(|why| format!("why: {}", why.trim())));
    }
    lines.extend(notes(run, max_lines));
    printable(&lines.join("\n"))
}

/// Each on one line.
pub fn notes(run: &RunResult, max_lines: usize) -> Vec<String> {
    shortened(
        run.notes.iter().map(|note| printable(&format!("note: {}", note.replace('\n', " ")))).collect(),
        max_lines,
    )
}

/// Keeps both ends, since the last line is often the one that matters.
fn shortened(mut lines: Vec<String>, max_lines: usize) -> Vec<String> {
    if lines.len().saturating_sub(1) > max_lines {
        let hidden = max_lines / 2..lines.len() - max_lines / 2;
        let note = format!("  … {} more", hidden.len());
        lines.splice(hidden, [note]);
    }
    lines
}
