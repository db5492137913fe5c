//! `fluxquake report`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::output::Output;
use crate::model::history::History;
use crate::model::verdict::{Exit, Outcome};
use crate::report::{html, junit, markdown, terminal};
use crate::results::{self, RunResult, Saved};

#[derive(clap::Args)]
pub struct Args {
    /// Results folders or files. All shards of a run must be among them, each once.
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// Judge the saved histories again, with this version's invariants.
    #[arg(long)]
    rejudge: bool,
    /// Judge as if no scenario declared anything as known.
    #[arg(long)]
    ignore_known: bool,
    /// Write one self-contained page, with a timeline for each run.
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write Markdown, for a job summary or an issue.
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write JUnit XML.
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the merged results.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let mut results = results::read_all(&args.results)?;
    for run in results.runs.iter_mut().filter(|run| run.has_verdict()) {
        if args.ignore_known {
            (run.known, run.why, run.outcome) = (Vec::new(), Vec::new(), Outcome::of(&run.failed, &[]));
        }
        if args.rejudge {
            let history = history(run)?.with_context(|| format!("the history of {} is not saved", run.scenario))?;
            *run = run.clone().judged(&history, None);
        }
    }
    let runs = &results.runs;
    write(args.html.as_deref(), || html::render(runs, history))?;
    write(args.markdown.as_deref(), || Ok(markdown::render(runs)))?;
    write(args.junit.as_deref(), || junit::render(runs))?;
    args.json.iter().try_for_each(|path| results.write(path))?;

    let shown = runs.iter().filter(|run| run.outcome > Outcome::Skip || !run.notes.is_empty());
    let detail =
        |run: &RunResult| if run.outcome > Outcome::Skip { terminal::detail(run) } else { terminal::notes(run) };
    let details: String = shown.map(|run| format!("{}\n{}", terminal::headline(run), detail(run))).collect();
    output.either(details + &terminal::summary(runs), json!(results));
    Ok(results.exit())
}

/// `None` if the results came without the run's folder.
fn history(run: &RunResult) -> Result<Option<History>> {
    let Some(folder) = run.saved.as_ref().filter(|folder| folder.exists()) else { return Ok(None) };
    let saved = Saved::read(folder)?;
    let is_same_run = saved.run.key() == run.key() && saved.run.seconds == run.seconds;
    anyhow::ensure!(is_same_run, "{} holds the history of another run", folder.display());
    Ok(Some(saved.history))
}

/// In place, since the path may be a job summary or a pipe.
pub fn write(path: Option<&Path>, render: impl FnOnce() -> Result<String>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    std::fs::write(path, render()?).with_context(|| format!("cannot write {}", path.display()))
}
