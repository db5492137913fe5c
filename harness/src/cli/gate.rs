//! `fluxquake gate`.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::json;

use super::Session;
use super::batch::BatchOptions;
use super::coverage::{self, Coverage};
use super::generated::{Generated, Shrinking};
use super::overrides::{Override, Specs};
use super::pages::write;
use super::selection::Selection;
use crate::compare::Rounds;
use crate::compare::coverage::Changes;
use crate::compare::gate::{Decision, DifferenceKind, Trial, upgrades};
use crate::compare::matrix::Matrix;
use crate::model::backend::Backend;
use crate::model::text::count;
use crate::model::verdict::Exit;
use crate::model::version::Versions;
use crate::report;
use crate::results::Shard;
use crate::run::{PlannedRun, default_jobs, require_room_for};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    generated: Generated,
    #[command(flatten)]
    shrinking: Shrinking,
    /// The versions that you trust, such as kustomize=v1.10.3 or release=v2.8.8. A list sets several components.
    #[arg(long, value_name = "C=SPEC", value_delimiter = ',', required = true)]
    baseline: Vec<Override>,
    /// The versions that you want to ship, in the same form as --baseline.
    #[arg(long, value_name = "C=SPEC", value_delimiter = ',', required = true)]
    candidate: Vec<Override>,
    /// Make each run N times from the start.
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// How many more times the baseline and the candidate run where their verdicts differ, at least 1.
    #[arg(long, value_name = "N", default_value = "2")]
    reruns: NonZeroU32,
    /// Stop at the first confirmed regression.
    #[arg(long)]
    fail_fast: bool,
    /// Compare only part I of N of the scenarios, counted from 1. `report` merges the parts into one decision.
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Take the baseline's verdicts from the results of an earlier `run` or `gate`, where the scenario's text and the
    /// programs are the same.
    #[arg(long, value_name = "DIR")]
    baseline_results: Option<PathBuf>,
    /// Also write the decision as Markdown.
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Do not test the upgrade from the baseline to the candidate, or the rollback.
    #[arg(long)]
    no_upgrades: bool,
    #[command(flatten)]
    coverage: Coverage,
    /// List the lines that have changed since REV in the candidate's checkout, and that no run reached.
    #[arg(long, value_name = "REV", requires = "coverage")]
    changed_since: Option<String>,
    #[command(flatten)]
    batch: BatchOptions,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    if let Some(folder) = &args.baseline_results {
        std::fs::read_dir(folder)
            .with_context(|| format!("cannot read the baseline's results in {}", folder.display()))?;
    }
    let tools = &session.tools;
    let sides = async { Ok([Specs::of(&args.baseline, tools).await?, Specs::of(&args.candidate, tools).await?]) };
    let sides = session.unless_interrupted(sides).await?;
    let changes = match &args.changed_since {
        Some(revision) => Some(changes_of(&sides[1], revision).await?),
        None => None,
    };
    let ([baseline, mut candidate], matrix) = plans_for_each(sides, &args, session).await?;
    let counters = args.coverage.count(&mut candidate, args.batch.resume)?;

    let shard = args.shard.unwrap_or(Shard::WHOLE);
    let batch = Arc::new(args.batch.open(session, shard, false)?);
    let trial = Trial {
        repeat: args.repeat,
        reruns: args.reruns,
        fail_fast: args.fail_fast,
        shard,
        longest_step: args.batch.timeout.is_none().then_some(batch.settings.timeout),
        baseline_results: args.baseline_results,
        waivers: matrix.waivers,
        first_wave: batch.settings.jobs.unwrap_or_else(|| default_jobs(Backend::default())),
    };

    let announce = || session.output.say("\nRunning the differences again.");
    let mut results = trial.run(&mut Rounds::new(batch.clone()), [baseline, candidate.clone()], announce).await?;
    let mut shares = None;
    if let Some(counters) = counters {
        let profile = match counters.merge().await {
            Ok(profile) => profile,
            // The runs have taken long, and are not lost with the counters.
            Err(error) => return batch.store.save_results(&results).and(Err(error)),
        };
        results.parts[0].unreached = changes.map(|changes| changes.unreached(&profile));
        shares = Some(coverage::tell(&profile, session));
    }
    let decision = Decision::of(&results).context("these are not the results of a gate")?;
    results.gate = Some(json!(decision));
    batch.store.save_results(&results)?;

    if let Some(folder) = &trial.baseline_results {
        let taken = count(batch.taken_over.load(Ordering::Relaxed), "verdict");
        session.output.say(format_args!("\nTook {taken} of the baseline from {}.", folder.display()));
    }
    let regressed = decision.pairs_with(DifferenceKind::Regression);
    let failed = regressed.map(|pair| &pair.candidate[0]).filter(|run| run.has_verdict());
    let (mut json, mut shrunk) = (json!(results), String::new());
    if let Some(more) = args.generated.conclude(&args.shrinking, (&candidate, shard), failed, &batch, session).await? {
        (json["generated"], shrunk) = (more.json, more.told.as_deref().map(report::gate::shrunk).unwrap_or_default());
    }
    if let Some(shares) = shares {
        json["coverage"] = shares;
    }
    let text = report::gate::text(&decision);
    session.output.either(format_args!("\n{text}\nresults: {}", batch.store.root().display()), json);
    write(args.markdown.as_deref(), || Ok(report::gate::markdown(&decision) + &shrunk))?;
    Ok(decision.exit())
}

/// The runs of the baseline and of the candidate, in the same order, and the matrix that they come from.
async fn plans_for_each(sides: [Specs; 2], args: &Args, session: &Session) -> Result<([Vec<PlannedRun>; 2], Matrix)> {
    let on_each_side = |row: &Versions| sides.iter().map(|specs| specs.laid_over(row)).collect();
    let plans = args.generated.plans(&args.selection, &session.tools, !args.batch.ignore_known, on_each_side);
    let (mut plans, matrix) = session.unless_interrupted(plans).await?;
    require_room_for(2 * plans.len() * args.repeat.get() as usize + args.reruns.get() as usize)?;
    args.generated.announce(&plans, session);

    let [old_helm, new_helm] = [&args.baseline, &args.candidate].map(|side| side.iter().rev().find_map(Override::helm));
    if old_helm.or(new_helm).is_some() {
        plans = plans.into_iter().map(PlannedRun::allowing_helm).collect();
    }
    ensure!(
        old_helm == new_helm || plans.iter().any(|plan| plan.scenario.needs_helm()),
        "the sides differ in helm-controller, and none of these scenarios runs it. Add some that do, such as `helm`"
    );
    let mut sides = sides.map(|specs| plans.iter().map(|plan| specs.applied_to(plan)).collect());
    if !args.no_upgrades {
        upgrades::add(&mut sides, args.generated.seed);
    }
    Ok((sides, matrix))
}

/// The changed lines of the candidate's controller, which has to be a program in its checkout.
async fn changes_of(candidate: &Specs, since: &str) -> Result<Changes> {
    let controllers = candidate.0.iter().filter(|(component, _)| component.controller().is_some());
    let programs = controllers.filter_map(|(_, spec)| spec.path());
    let program =
        programs.exactly_one().ok().context("--changed-since needs one controller of the candidate to be a program")?;
    Changes::since(since, program).await
}
