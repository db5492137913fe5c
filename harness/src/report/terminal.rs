//! One line for each run, detail where something went wrong, and a summary.

use std::collections::BTreeMap;

use console::{Style, StyledObject};

use crate::run::RunResult;
use crate::text::{count, printable};
use crate::verdict::Outcome;

/// Of one list. The saved result has all of them.
const MAX_LINES: usize = 12;

pub fn headline(run: &RunResult) -> String {
    let line = format!("{}   {}   {:.1}s", run.scenario, run.setting(), run.seconds);
    format!("{} {}", paint(run.outcome, format!("{:<5}", run.outcome.to_string().to_uppercase())), printable(&line))
}

/// What was expected, what happened, and why.
pub fn detail(run: &RunResult) -> String {
    let mut lines: Vec<String> = run.message.iter().flat_map(|message| message.lines()).map(String::from).collect();
    for finding in &run.findings {
        let at = finding.at.as_ref().map(|at| format!(" ({at})")).unwrap_or_default();
        let is_declared = run.outcome != Outcome::Known && run.known.contains(&finding.check);
        lines.push(format!("{}{at}{}: {}", finding.check, if is_declared { " [known]" } else { "" }, finding.summary));
        let bullet = |detail: &String| format!("  {}{detail}", if detail.starts_with('|') { "" } else { "- " });
        lines.extend(shortened(finding.details.iter().map(bullet).collect()));
    }
    if run.message.is_none() {
        let held = run.known.iter().filter(|id| !run.failed.contains(id));
        lines.extend(held.map(|id| format!("{id} held, though `known` declares that it fails in these versions")));
    }
    let width = run.evidence.iter().map(|line| line.who.len()).max().unwrap_or(0);
    let evidence =
        run.evidence.iter().map(|line| format!("{:.2}s  {:<width$}  {}", line.seconds, line.who, line.summary));
    lines.extend(shortened(evidence.collect()));
    if run.outcome == Outcome::Known {
        lines.extend(run.why.iter().map(|why| format!("why: {}", why.trim())));
    }
    if let Some(saved) = &run.saved {
        lines.push(format!("saved: {}", saved.display()));
        lines.push(format!("again: {} --keep", run.again));
    }
    printable(&lines.join("\n")).lines().map(|line| format!("  {line}\n")).collect()
}

pub fn summary(runs: &[RunResult], seconds: f64) -> String {
    let mut tally = BTreeMap::new();
    for run in runs {
        *tally.entry(run.outcome).or_insert(0) += 1;
    }
    let parts = tally.into_iter().map(|(outcome, number)| paint(outcome, format!("{number} {outcome}")).to_string());
    format!("{} in {seconds:.1}s: {}", count(runs.len(), "run"), parts.collect::<Vec<_>>().join(", "))
}

/// Keeps both ends, since the last line is often the one that matters.
fn shortened(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MAX_LINES + 1 {
        let hidden = MAX_LINES / 2..lines.len() - MAX_LINES / 2;
        let note = format!("  … {} more", hidden.len());
        lines.splice(hidden, [note]);
    }
    lines
}

fn paint(outcome: Outcome, text: String) -> StyledObject<String> {
    let style = Style::new().bold();
    let style = match outcome {
        Outcome::Pass => style.green(),
        Outcome::Known => style.yellow(),
        Outcome::Skip => style.dim(),
        Outcome::Fail | Outcome::UnexpectedPass => style.red(),
        Outcome::Error => style.magenta(),
    };
    style.apply_to(text)
}
