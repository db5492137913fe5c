//! The flags that add generated workloads to a command, and what it then says of them.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::Session;
use super::explore::MAX_BUDGET;
use super::selection::Selection;
use crate::compare::matrix::Matrix;
use crate::explore::Shrinker;
use crate::generator::{self, Fit, Pairs};
use crate::model::text::{Span, count};
use crate::model::version::Versions;
use crate::report;
use crate::results::{RunResult, Shard, file};
use crate::run::{Batch, PlannedRun, require_room_for};
use crate::scenario::catalogue;
use crate::tools::Tools;

pub const HOW_MANY: std::ops::RangeInclusive<i64> = 1..=10_000;

#[derive(clap::Args)]
pub struct Generated {
    /// Add N generated workloads. With no WHAT, only the generated workloads run.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(HOW_MANY))]
    generated: Option<u32>,
    /// The same seed gives the same generated workloads, and picks the same steps for upgrades.
    #[arg(long, value_name = "S", default_value = "0")]
    pub seed: u64,
}

#[derive(clap::Args)]
pub struct Shrinking {
    /// How long to go on shrinking generated workloads that fail.
    #[arg(long, value_name = "TIME", default_value = "5m", requires = "generated")]
    shrink: Span,
}

pub struct Conclusion {
    pub json: Value,
    /// What has been said of the failures, if any were shrunk.
    pub told: Option<String>,
}

impl Generated {
    pub fn are_all_there_is(&self, selection: &Selection) -> bool {
        self.generated.is_some() && selection.what.is_empty()
    }

    /// The selection's plans and then the generated ones, with the matrix that they come from.
    ///
    /// `sides` says which versions run in place of those of a row. The first is the one whose known bugs are avoided.
    pub async fn plans(
        &self,
        selection: &Selection,
        tools: &Tools,
        avoids_known: bool,
        sides: impl Fn(&Versions) -> Vec<Versions>,
    ) -> Result<(Vec<PlannedRun>, Matrix)> {
        let (mut plans, matrix) = selection.plans(tools).await?;
        let Some(count) = self.generated else { return Ok((plans, matrix)) };
        plans.retain(|_| !self.are_all_there_is(selection));
        let mut settings = Vec::new();
        for (backend, versions) in matrix.settings(tools).await? {
            let fit = fit(&sides(&versions), avoids_known)?;
            settings.push((backend, versions, fit));
        }
        require_room_for(plans.len() + count as usize * settings.len())?;
        for (workload, (backend, versions, fit)) in
            generator::batch(self.seed, count as usize).iter().cartesian_product(&settings)
        {
            plans.push(PlannedRun::generated(workload.fitted(fit), *backend, versions.clone())?);
        }
        Ok((plans, matrix))
    }

    /// Before the runs, so that even a batch that is killed has named its seed.
    pub fn announce(&self, plans: &[PlannedRun], session: &Session) {
        if let Some(workloads) = self.generated {
            let (workloads, seed) = (count(workloads as usize, "workload"), self.seed);
            session.output.say(format_args!("Seed {seed} gives {workloads}, with {}.", pairs(plans)));
        }
    }

    /// Shrinks those of `failed` that are generated, and saves what there is to say. Returns that too.
    pub async fn conclude<'a>(
        &self,
        Shrinking { shrink }: &Shrinking,
        (plans, shard): (&[PlannedRun], Shard),
        failed: impl Iterator<Item = &'a RunResult>,
        batch: &Batch,
        session: &Session,
    ) -> Result<Option<Conclusion>> {
        let Some(workloads) = self.generated else { return Ok(None) };
        let plan_of = |run: &RunResult| {
            let is_it = |it: &&PlannedRun| {
                (&it.scenario.name, it.backend, &it.versions) == (&run.scenario, run.backend, &run.versions)
            };
            plans.iter().filter(|plan| plan.workload.is_some()).find(is_it)
        };
        let failed =
            failed.filter(|run| run.upgrade.is_none()).unique_by(|run| (&run.scenario, run.backend, &run.versions));
        let failures = failed.filter_map(|run| Some((plan_of(run)?, run))).collect_vec();
        let shrinker = Shrinker {
            budget: shrink.0.min(MAX_BUDGET),
            jobs: batch.settings.jobs,
            timeout: batch.settings.timeout,
            folder: batch.store.root().join("shrunk"),
            interrupt: session.interrupt.clone(),
        };
        let (mut shrunk, mut told) = (Vec::new(), None);
        if !failures.is_empty() && !shrink.0.is_zero() {
            session.output.say(format_args!("\nShrinking {}, for up to {shrink}.", count(failures.len(), "failure")));
            shrunk = shrinker.shrink(&failures, &session.tools).await?;
            session.output.say(told.insert(report::exploration::reductions(&shrunk, failures.len())));
        }
        let (pairs, path) = (pairs(plans), batch.store.root().join(format!("generated{}.json", shard.suffix())));
        let mut summary =
            json!({"format": 1, "seed": self.seed, "workloads": workloads, "shrunk": shrunk, "pairs": pairs});
        file::write(&path, summary.to_string().as_bytes())?;
        summary["pairs"] = json!({"covered": pairs.covered.len(), "missed": pairs.missed.len()});
        Ok(Some(Conclusion { json: summary, told }))
    }
}

/// For workloads that all these versions run. The bugs to avoid are those of the first.
pub fn fit(sides: &[Versions], avoids_known: bool) -> Result<Fit> {
    let fit = Fit::for_versions(sides)?;
    match sides.first().filter(|_| avoids_known) {
        Some(versions) => fit.avoiding(&catalogue::select(&[])?, versions),
        None => Ok(fit),
    }
}

fn pairs(plans: &[PlannedRun]) -> Pairs {
    Pairs::of(plans.iter().filter_map(|plan| Some(&plan.workload.as_ref()?.features)))
}
