//! Makes single runs on demand, for a search that chooses each from the last. Nothing is saved.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::PlannedRun;
use super::install::ProgramSets;
use super::play::{Recording, start_lab};
use super::rewind::rewind;
use crate::lab::{Activity, Lab, Pool, Programs};
use crate::render::Renders;
use crate::results::RunResult;
use crate::scenario::Scenario;

/// Events and logs pile up in a lab that is rewound.
const MAX_RUNS: u32 = 40;

/// What a run may take over from an earlier one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    /// Only the cluster, as under `fluxquake run`.
    Cluster,
    /// The controllers too, which saves a third of the time.
    Controllers,
}

struct Used {
    lab: Arc<Lab>,
    last: Arc<Scenario>,
    runs: u32,
}

/// The labs that wait for their next run, and the limit on how many run at once.
pub struct Labs {
    pool: Pool,
    renders: Renders,
    idle: Mutex<Vec<Used>>,
    jobs: Semaphore,
    interrupt: CancellationToken,
}

/// Plays variations of one plan's scenario.
#[derive(Clone)]
pub struct Player {
    pub plan: PlannedRun,
    /// For each step.
    pub timeout: Duration,
    programs: Arc<Programs>,
    labs: Arc<Labs>,
}

impl Labs {
    pub fn new(jobs: usize, interrupt: CancellationToken) -> Self {
        crate::lab::sweep();
        Self {
            pool: Pool::new(true),
            renders: Renders::default(),
            idle: Mutex::default(),
            jobs: Semaphore::new(jobs),
            interrupt,
        }
    }

    pub fn player(self: &Arc<Self>, plan: &PlannedRun, installed: &ProgramSets, timeout: Duration) -> Result<Player> {
        let programs = installed.get(plan).context("it is skipped")?.map_err(|error| anyhow!("{error:#}"))?;
        Ok(Player { plan: plan.clone(), timeout, programs, labs: self.clone() })
    }

    pub async fn close(&self) {
        let idle = std::mem::take(&mut *self.idle.lock());
        futures::future::join_all(idle.into_iter().map(|used| used.lab.close(None))).await;
        self.pool.close().await;
    }
}

impl Player {
    /// Waits for a free job. An error is a run without a verdict.
    pub async fn play(&self, scenario: Scenario, reuse: Reuse) -> Result<Recording> {
        let (plan, player) = (self.plan_for(scenario), self.clone());
        let run = async move {
            let Labs { jobs, idle, renders, interrupt, .. } = &*player.labs;
            let _job = jobs.acquire().await?;
            let (lab, runs) = player.lab_for(&plan, reuse).await?;
            let recording = Recording::make(&plan, &lab, renders, player.timeout, interrupt, |_| {}).await;
            if let Some(error) = recording.redacted_error()? {
                lab.close(None).await;
                bail!(error);
            }
            let blind_spot = crate::judge::blind_spot(&recording.history, plan.scenario.document.format);
            if recording.leaves_no_fault() {
                idle.lock().push(Used { lab, last: plan.scenario, runs: runs + 1 });
            } else {
                lab.close(None).await;
            }
            if let Some(why) = blind_spot {
                bail!(recording.redaction()?.text(&why));
            }
            Ok(recording)
        };
        tokio::spawn(run).await.context("a run crashed, which is a bug")?
    }

    /// With the number of runs that it has served. It takes the place of an idle one, if there is any.
    async fn lab_for(&self, plan: &PlannedRun, reuse: Reuse) -> Result<(Arc<Lab>, u32)> {
        let Labs { pool, idle, interrupt, .. } = &*self.labs;
        let wanted = &plan.scenario.document;
        let suits = |Used { lab, last, runs }: &Used| {
            reuse == Reuse::Controllers
                && *runs < MAX_RUNS
                && Arc::ptr_eq(&lab.workspace.programs, &self.programs)
                && (&last.document.namespaces, last.document.retry_delay) == (&wanted.namespaces, wanted.retry_delay)
        };
        let used = {
            let mut idle = idle.lock();
            idle.iter().position(suits).map(|position| idle.remove(position)).or_else(|| idle.pop())
        };
        if let Some(used) = used {
            if suits(&used) {
                match used.lab.activity.bound(self.timeout, rewind(&used.lab, &wanted.namespaces)).await {
                    Ok(()) => return Ok((used.lab, used.runs)),
                    Err(why) => tracing::debug!("the next run gets new controllers: {why:#}"),
                }
            }
            used.lab.close(Some(pool)).await;
        }
        Ok((start_lab(plan, self.programs.clone(), pool, self.timeout, Activity::default(), interrupt).await?, 0))
    }

    /// What `fluxquake run` would say of this recording of `scenario`.
    pub fn result(&self, scenario: Scenario, recording: &Recording) -> Result<RunResult> {
        let plan = self.plan_for(scenario);
        let blank = plan.with_digests(plan.blank_result(true), &self.programs);
        Ok(recording.judge(blank, &recording.redaction()?).0)
    }

    fn plan_for(&self, scenario: Scenario) -> PlannedRun {
        PlannedRun { scenario: scenario.into(), ..self.plan.clone() }
    }
}
