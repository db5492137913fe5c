//! `fluxquake gate`.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use serde_json::json;

use super::Session;
use super::batch::BatchOptions;
use super::report::write;
use super::selection::Selection;
use crate::compare::Rounds;
use crate::compare::gate::{Decision, Repeats, run_pairs};
use crate::model::verdict::Exit;
use crate::model::version::{Component, Controller, Spec};
use crate::report;
use crate::results::Shard;
use crate::run::PlannedRun;
use crate::tools::Tools;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// What is trusted, such as kustomize=v1.10.3 or release=v2.8.8. A list sets several components.
    #[arg(long, value_name = "C=SPEC", value_delimiter = ',', required = true)]
    baseline: Vec<Override>,
    /// What is to ship, likewise.
    #[arg(long, value_name = "C=SPEC", value_delimiter = ',', required = true)]
    candidate: Vec<Override>,
    /// Make each run N times from the start.
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// How many more times both sides run where they differ.
    #[arg(long, value_name = "N", default_value = "2")]
    reruns: NonZeroU32,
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
        let unknown = |_| anyhow!("`{name}` is not kustomize, source, flux, kubernetes or release");
        Ok(Self::Component(Component::from_str(name, false).map_err(unknown)?, spec.parse()?))
    }
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let (plans, matrix) = session.unless_interrupted(args.selection.plans(&session.tools)).await?;
    let baseline = session.unless_interrupted(side(&args.baseline, &plans, &session.tools)).await?;
    let candidate = session.unless_interrupted(side(&args.candidate, &plans, &session.tools)).await?;

    let batch = Arc::new(args.batch.open(session, Shard::WHOLE, false)?);
    let mut rounds = Rounds::new(batch.clone());
    let repeats = Repeats { first: args.repeat, on_difference: args.reruns };
    let announce = || session.output.say("\nRunning the differences again.");
    let pairs = run_pairs(&mut rounds, [baseline, candidate], repeats, announce).await?;

    let decision = Decision::of(&pairs, &matrix.waivers);
    let mut json = json!(rounds.results());
    json["gate"] = json!(decision);
    let text = report::gate::text(&decision);
    session.output.either(format_args!("\n{text}\nresults: {}", batch.store.root().display()), json);
    write(args.markdown.as_deref(), || Ok(report::gate::markdown(&decision, &rounds.results().runs)))?;
    Ok(decision.exit())
}

/// The plans with one side's versions in place. Later overrides win.
async fn side(overrides: &[Override], plans: &[PlannedRun], tools: &Tools) -> Result<Vec<PlannedRun>> {
    let mut specs = Vec::new();
    for choice in overrides {
        match choice {
            Override::Component(component, spec) => specs.push((*component, spec.clone())),
            Override::Release(flux) => {
                let shipped = tools.shipped_with(flux).await?;
                let components = Controller::ALL.map(Controller::component).into_iter().chain([Component::Flux]);
                specs.extend(components.map(|component| (component, shipped.get(component).clone())));
            }
        }
    }
    let overridden =
        |plan: &PlannedRun| specs.iter().fold(plan.clone(), |plan, (component, spec)| plan.with(*component, spec));
    Ok(plans.iter().map(overridden).collect())
}
