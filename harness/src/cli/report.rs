//! `fluxquake report`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use super::output::Output;
use super::pages::{Pages, write};
use crate::compare::gate::Decision;
use crate::model::history::History;
use crate::model::verdict::{Exit, Outcome};
use crate::rehearse;
use crate::report::{gate, html, junit, markdown, terminal};
use crate::results::{self, Results, RunResult, Saved};
use itertools::Itertools;

#[derive(clap::Args)]
pub struct Args {
    /// Results folders or files, or the folder of one rehearsal. All shards of a run must be among them, each once.
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// Judge the saved histories again, with this version's invariants.
    #[arg(long)]
    rejudge: bool,
    /// Judge as if no scenario declared a known bug.
    #[arg(long)]
    ignore_known: bool,
    #[command(flatten)]
    pages: Pages,
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    if let Some(folder) = args.results.iter().find(|path| rehearse::is_saved_in(path)) {
        let is_alone = args.results.len() == 1 && !folder.join("results.json").exists();
        anyhow::ensure!(is_alone, "{} holds a rehearsal, which cannot be merged with other results", folder.display());
        return super::rehearse::show(&rehearse::read_saved(folder, args.rejudge)?, &args.pages, output);
    }
    let mut inside = args.results.iter().filter_map(|path| path.read_dir().ok()).flatten().flatten();
    if let Some(inner) = inside.find(|entry| rehearse::is_saved_in(&entry.path())) {
        anyhow::bail!("{} holds a rehearsal. Report it by itself, or move it away", inner.path().display());
    }
    let mut results = results::read_all(&args.results)?;
    for run in results.runs.iter_mut().filter(|run| run.has_verdict()) {
        if args.ignore_known {
            run.ignore_known();
        }
        run.outcome = Outcome::of(&run.failed, &run.known);
        if args.rejudge {
            let history = history(run)?.with_context(|| format!("the history of {} is not saved", run.scenario))?;
            anyhow::ensure!(!history.entries.is_empty(), "the saved history of {} is empty", run.scenario);
            *run = run.clone().judged(&history, None);
        }
    }
    let decision = Decision::of(&results);
    results.gate = decision.as_ref().map(|decision| json!(decision));

    // A gate's runs are judged by its decision, and any others beside them by their outcomes.
    let (gate, others) = (decision.as_ref(), results.without_gates());
    let others = (gate.is_none() || !others.parts.is_empty()).then_some(&others);
    let markdown = || {
        let pages = gate.map(gate::markdown).into_iter().chain(others.map(|it| markdown::render(&it.runs)));
        Ok(pages.collect_vec().join("\n"))
    };
    write(args.pages.html.as_deref(), || html::render(&results.runs, gate, history))?;
    write(args.pages.markdown.as_deref(), markdown)?;
    write(args.pages.junit.as_deref(), || junit::render(others.map_or(&[], |it| &it.runs), gate))?;
    args.pages.json.iter().try_for_each(|path| results.write(path))?;
    output.either(others.map(terminal::report).into_iter().chain(gate.map(gate::text)).join("\n"), json!(results));
    Ok(gate.map(Decision::exit).into_iter().chain(others.map(Results::exit)).fold(Exit::Success, Exit::and))
}

/// `None` if the results came without the run's folder.
fn history(run: &RunResult) -> Result<Option<History>> {
    let Some(folder) = run.saved.as_ref().filter(|folder| folder.exists()) else { return Ok(None) };
    let saved = Saved::read(folder)?;
    let is_same_run = saved.run.key() == run.key() && saved.run.seconds == run.seconds;
    anyhow::ensure!(is_same_run, "{} holds the history of another run", folder.display());
    Ok(Some(saved.history))
}
