//! `fluxquake run`.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use serde_json::json;

use super::Session;
use super::batch::BatchOptions;
use super::coverage::{self, Coverage};
use super::generated::{Generated, Shrinking};
use super::overrides::{Override, Specs};
use super::selection::Selection;
use super::visit::visit;
use crate::model::text::count;
use crate::model::verdict::{Exit, Outcome};
use crate::model::version::{Component, Spec, Upgrade, Versions};
use crate::report::terminal;
use crate::results::{Part, Results, RunResult, Shard};
use crate::run::{self, PlannedRun};

/// A lab takes more than half a gigabyte.
const MAX_KEPT: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    generated: Generated,
    #[command(flatten)]
    shrinking: Shrinking,
    /// Make each run N times.
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// Make only part I of N of the runs, counted from 1.
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Start no more runs after the first `fail` or `unexpected-pass`.
    #[arg(long)]
    fail_fast: bool,
    /// Begin each run on this version of a controller, such as kustomize=v1.9.6, and switch to the version under test
    /// after a step that --seed picks.
    #[arg(long, value_name = "C=SPEC", value_delimiter = ',')]
    upgrade_from: Vec<Override>,
    /// Switch back to the version of --upgrade-from after a later step.
    #[arg(long, requires = "upgrade_from")]
    roll_back: bool,
    #[command(flatten)]
    coverage: Coverage,
    #[command(flatten)]
    batch: BatchOptions,
    /// Leave the lab up after the run, until Ctrl-C, and print how to reach it.
    #[arg(long, conflicts_with = "resume")]
    keep: bool,
    /// Install the programs that these runs need, and stop.
    #[arg(long)]
    install_only: bool,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let began = Instant::now();
    let mut all = session.unless_interrupted(plans(&args, session)).await?;
    args.generated.announce(&all, session);
    run::require_room_for(all.len() * args.repeat.get() as usize)?;
    let shard = args.shard.unwrap_or(Shard::WHOLE);
    let counters = args.coverage.count(&mut all, args.batch.resume)?;
    let (plans, mut part) = share(all.clone(), args.repeat, shard);
    if args.install_only {
        return session.unless_interrupted(install(&plans, session)).await;
    }
    ensure!(
        !args.keep || part.runs <= MAX_KEPT,
        "--keep leaves at most {MAX_KEPT} labs up, and these are {} runs",
        part.runs
    );
    let mut batch = args.batch.open(session, part.shard, !args.selection.what.is_empty())?;
    batch.settings.keep = args.keep;
    let batch = Arc::new(batch);

    let is_enough = |_, run: &RunResult| args.fail_fast && Exit::of([run.outcome]) == Exit::Failure;
    let runs = batch.run(plans, is_enough).await?.into_iter().flatten().collect_vec();
    if !session.interrupt.is_cancelled() {
        (part.runs, part.left_out) = (runs.len(), part.runs - runs.len());
    }
    let results = Results::new(vec![part], runs);
    ensure!(!results.runs.is_empty() || results.planned() == 0, "interrupted");
    // Even for an empty shard, which a report would miss.
    batch.store.save_results(&results)?;
    ensure!(results.planned() > 0, "this shard has no runs");
    let (failed, mut json) = (results.runs.iter().filter(|run| run.outcome == Outcome::Fail), json!(results));
    if let Some(more) = args.generated.conclude(&args.shrinking, (&all, shard), failed, &batch, session).await? {
        json["generated"] = more.json;
    }
    if let Some(counters) = counters {
        json["coverage"] = coverage::tell(&counters.merge().await?, session);
    }
    let summary = terminal::summary(&results);
    let (seconds, folder) = (began.elapsed().as_secs_f64(), batch.store.root().display());
    session.output.either(format_args!("\n{summary}\ntook {seconds:.1}s; results: {folder}"), json);
    if session.interrupt.is_cancelled() {
        session.output.say(format_args!("interrupted; {}", batch.how_to_resume()));
    }

    let kept = std::mem::take(&mut *batch.kept.lock());
    visit(kept, session).await?;
    Ok(results.exit())
}

async fn plans(args: &Args, session: &Session) -> Result<Vec<PlannedRun>> {
    for choice in &args.upgrade_from {
        let is_other = matches!(choice, Override::Component(Component::Flux | Component::Kubernetes, _));
        ensure!(!is_other, "--upgrade-from takes kustomize, source, helm or release");
    }
    let earlier = Specs::of(&args.upgrade_from, &session.tools).await?;
    let at_first_and_last = |row: &Versions| vec![earlier.laid_over(row), row.clone()];
    let (plans, _) =
        args.generated.plans(&args.selection, &session.tools, !args.batch.ignore_known, at_first_and_last).await?;

    let of_controller = |(component, spec): &(Component, Spec)| Some((component.controller()?, spec.clone()));
    let from = earlier.0.iter().filter_map(of_controller).collect();
    let upgrade = Upgrade { from, seed: args.generated.seed, rolls_back: args.roll_back };
    Ok(plans.into_iter().map(|plan| plan.upgraded(upgrade.clone())).collect())
}

fn share(plans: Vec<PlannedRun>, repeat: NonZeroU32, shard: Shard) -> (Vec<PlannedRun>, Part) {
    let repeated =
        |plan: PlannedRun| (1..=repeat.get()).map(move |repetition| PlannedRun { repetition, ..plan.clone() });
    let plans: Vec<_> = plans.into_iter().flat_map(repeated).collect();
    let whole = json!(plans.iter().map(|plan| (plan.key(), &plan.scenario.digest)).collect_vec());
    let plans = shard.select(plans);
    let part = Part::new(whole, shard, plans.len());
    (plans, part)
}

async fn install(plans: &[PlannedRun], session: &Session) -> Result<Exit> {
    let installed = run::install(&session.tools, plans).await;
    let errors = installed.errors().map(|error| format!("{error:#}")).unique().collect_vec();
    if !errors.is_empty() {
        bail!(errors.join("\n"));
    }
    session
        .output
        .either(format_args!("installed the programs for {}", count(plans.len(), "run")), json!({"runs": []}));
    Ok(Exit::Success)
}
