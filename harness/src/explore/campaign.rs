//! Spends a budget: records the workloads, searches, and shrinks what was found.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::{StreamExt, stream};
use itertools::Itertools;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::search::{Search, Subject};
use super::workload::Workload;
use super::{Coverage, Exploration, Reproducer, Shelf};
use crate::model::format::Format;
use crate::model::text::count;
use crate::results::Shard;
use crate::run::{self, Labs, PlannedRun, Player};
use crate::tools::Tools;

/// Once the budget is exceeded by this share, the runs under way are ended. A finding then stays unshrunk.
const OVERTIME: f64 = 0.05;

/// Hears of an exploration as it goes.
pub trait Audience {
    /// The programs are installed, and the budget begins.
    fn began(&self);

    fn progress(&self, what: String);

    /// It is confirmed, and not shrunk yet.
    fn found(&self, finding: &Reproducer);
}

pub struct Explorer {
    pub budget: Duration,
    pub seed: u64,
    pub shard: Shard,
    /// `None` leaves it to the backend.
    pub jobs: Option<usize>,
    /// For each step.
    pub timeout: Duration,
    pub shelf: Shelf,
    pub audience: Box<dyn Audience>,
    pub interrupt: CancellationToken,
}

impl Explorer {
    /// Each backend and set of versions gets an equal share of the budget, and its own findings.
    pub async fn explore(&self, plans: &[PlannedRun], tools: &Tools) -> Result<Exploration> {
        let installed =
            run::unless_interrupted(&self.interrupt, async { Ok(run::install(tools, plans).await) }).await?;
        self.audience.began();
        let began = Instant::now();
        let mut whole = Exploration {
            format: Format,
            seed: self.seed,
            shard: self.shard,
            plans: 0,
            search_seconds: 0.0,
            seconds: 0.0,
            interrupted: false,
            findings: Vec::new(),
            workloads: Vec::new(),
        };
        let setting = |plan: &PlannedRun| (plan.backend, plan.versions.clone());
        let settings = plans.iter().map(setting).unique().collect_vec();
        for (left, current) in (1..=u32::try_from(settings.len())?).rev().zip(&settings) {
            let jobs = self.jobs.unwrap_or_else(|| run::default_jobs(current.0));
            let cutoff = self.interrupt.child_token();
            let labs = Arc::new(Labs::new(jobs, cutoff.clone()));
            let own = plans.iter().filter(|plan| setting(plan) == *current);
            let players = own.map(|plan| (plan, labs.player(plan, &installed, self.timeout))).collect();
            let share = self.budget.saturating_sub(began.elapsed()) / left;
            let _timer = cancel_after(share.mul_f64(1.0 + OVERTIME), cutoff.clone());
            let explored = self.explore_setting(players, share, jobs, &cutoff, &mut whole).await;
            labs.close().await;
            explored?;
        }
        whole.plans = whole.trials().count();
        whole.seconds = began.elapsed().as_secs_f64();
        whole.interrupted = self.interrupt.is_cancelled();
        Ok(whole)
    }

    async fn explore_setting(
        &self,
        players: Vec<(&PlannedRun, Result<Player>)>,
        budget: Duration,
        jobs: usize,
        cutoff: &CancellationToken,
        whole: &mut Exploration,
    ) -> Result<()> {
        let began = Instant::now();
        self.audience.progress(format!("recording {}", count(players.len(), "workload")));
        let recordings =
            players.into_iter().map(|(plan, player)| self.record(plan, player, began + budget / 2, cutoff));
        let mut recorded: Vec<_> = stream::iter(recordings).buffered(jobs).collect().await;

        let subjects = recorded.iter_mut().filter_map(|(coverage, workload)| {
            Some(Subject { workload: workload.as_ref()?, coverage: RefCell::new(coverage) })
        });
        let (subjects, searching): (Vec<_>, _) = (subjects.collect(), Instant::now());
        let findings = Search::new(self, began + budget, cutoff).run(&subjects, jobs).await?;
        whole.search_seconds += searching.elapsed().as_secs_f64();

        self.audience.progress(format!("shrinking {}", count(findings.count(), "finding")));
        whole.findings.extend(findings.shrunk(began + budget).await?);
        for (mut coverage, _) in recorded {
            coverage.untried.retain(|_, left| *left > 0);
            whole.workloads.push(coverage);
        }
        Ok(())
    }

    async fn record(
        &self,
        plan: &PlannedRun,
        player: Result<Player>,
        latest_start: Instant,
        cutoff: &CancellationToken,
    ) -> (Coverage, Option<Workload>) {
        let is_late = Instant::now() > latest_start;
        let mut skipped =
            plan.skip_reason().or_else(|| is_late.then(|| "recording others took half the budget".into()));
        let mut recorded = match (&skipped, player) {
            (Some(_), _) => Ok(None),
            (None, Ok(player)) => Workload::record(player).await.map(Some),
            (None, Err(error)) => Err(error),
        };
        if recorded.is_err() && cutoff.is_cancelled() && !self.interrupt.is_cancelled() {
            (skipped, recorded) = (Some("the budget ran out while it was recorded".into()), Ok(None));
        }
        let coverage = Coverage {
            workload: plan.scenario.name.clone(),
            backend: plan.backend,
            versions: plan.versions.clone(),
            skipped,
            error: recorded.as_ref().err().map(|error| format!("{error:#}")),
            requests: 0,
            equivalent: 0,
            untried: [].into(),
            tried: Vec::new(),
        };
        (coverage, recorded.ok().flatten())
    }
}

fn cancel_after(time: Duration, token: CancellationToken) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(async move {
        tokio::time::sleep(time).await;
        token.cancel();
    }))
}
