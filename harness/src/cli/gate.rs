//! `fluxquake gate`.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use serde_json::json;

use super::Session;
use super::batch::BatchOptions;
use super::generated::{Generated, Shrinking};
use super::pages::write;
use super::selection::Selection;
use crate::compare::Rounds;
use crate::compare::gate::{Decision, DifferenceKind, Trial};
use crate::model::backend::Backend;
use crate::model::text::count;
use crate::model::verdict::Exit;
use crate::model::version::{Component, Spec, Versions};
use crate::report;
use crate::results::Shard;
use crate::run::{PlannedRun, default_jobs, require_room_for};
use crate::tools::Tools;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    generated: Generated,
    #[command(flatten)]
    shrinking: Shrinking,
    /// What is trusted, such as kustomize=v1.10.3 or release=v2.8.8. A list sets several components.
    #[arg(long, value_name = "C=SPEC", value_delimiter = ',', required = true)]
    baseline: Vec<Override>,
    /// What is to ship, likewise.
    #[arg(long, value_name = "C=SPEC", value_delimiter = ',', required = true)]
    candidate: Vec<Override>,
    /// Make each run N times from the start.
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// How many more times both sides run where they differ, at least 1.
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
    #[command(flatten)]
    batch: BatchOptions,
}

#[derive(Clone)]
enum Override {
    Release(Spec),
    Component(Component, Spec),
}

impl FromStr for Override {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, spec) = text.split_once('=').context("write C=SPEC, such as kustomize=v1.10.3")?;
        if name == "release" {
            return Ok(Self::Release(spec.parse()?));
        }
        let unknown = |_| anyhow!("`{name}` is not kustomize, source, helm, flux, kubernetes or release");
        Ok(Self::Component(Component::from_str(name, false).map_err(unknown)?, spec.parse()?))
    }
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    if let Some(folder) = &args.baseline_results {
        std::fs::read_dir(folder)
            .with_context(|| format!("cannot read the baseline's results in {}", folder.display()))?;
    }
    let sides =
        async { Ok([specs(&args.baseline, &session.tools).await?, specs(&args.candidate, &session.tools).await?]) };
    let sides = session.unless_interrupted(sides).await?;
    let on_each_side = |row: &Versions| {
        let overridden =
            |specs: &Specs| specs.iter().fold(row.clone(), |it, (component, spec)| it.with(*component, spec.clone()));
        sides.iter().map(overridden).collect()
    };
    let plans = args.generated.plans(&args.selection, &session.tools, !args.batch.ignore_known, on_each_side);
    let (mut plans, matrix) = session.unless_interrupted(plans).await?;
    require_room_for(2 * plans.len() * args.repeat.get() as usize + args.reruns.get() as usize)?;
    args.generated.announce(&plans, session);
    if args.baseline.iter().chain(&args.candidate).any(|it| matches!(it, Override::Component(Component::Helm, _))) {
        plans = plans.into_iter().map(PlannedRun::allowing_helm).collect();
    }
    let [baseline, candidate] = sides.map(|specs| {
        let overridden =
            |plan: &PlannedRun| specs.iter().fold(plan.clone(), |it, (component, spec)| it.with(*component, spec));
        plans.iter().map(overridden).collect::<Vec<_>>()
    });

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
    let text = report::gate::text(&decision);
    session.output.either(format_args!("\n{text}\nresults: {}", batch.store.root().display()), json);
    write(args.markdown.as_deref(), || Ok(report::gate::markdown(&decision) + &shrunk))?;
    Ok(decision.exit())
}

/// What one side lays over the versions of each row. Later ones win.
type Specs = Vec<(Component, Spec)>;

async fn specs(overrides: &[Override], tools: &Tools) -> Result<Specs> {
    let mut specs = Vec::new();
    for choice in overrides {
        match choice {
            Override::Component(component, spec) => specs.push((*component, spec.clone())),
            Override::Release(flux) => {
                let shipped = tools.shipped_with(flux).await?;
                specs.extend(shipped.controllers().map(|(controller, spec)| (controller.component(), spec.clone())));
                specs.push((Component::Flux, flux.clone()));
            }
        }
    }
    Ok(specs)
}
