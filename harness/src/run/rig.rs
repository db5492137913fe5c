//! Makes single runs on demand, for a search that chooses each from the last. Nothing is saved.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Plan;
use super::install::Installed;
use super::play::{Recording, start_lab};
use crate::lab::{Activity, Lab, Pool, Programs};
use crate::results::RunResult;
use crate::scenario::Scenario;

/// Events and logs pile up in a lab that is rewound.
const MAX_RUNS: u32 = 40;

/// Which controllers a run may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Controllers {
    /// As under `fluxquake run`.
    New,
    /// Also those of an earlier run, which saves a third of the time.
    Any,
}

struct Used {
    lab: Arc<Lab>,
    last: Arc<Scenario>,
    runs: u32,
}

pub struct Rig {
    pool: Pool,
    idle: Mutex<Vec<Used>>,
    jobs: Semaphore,
    interrupt: CancellationToken,
}

/// Plays variations of one plan's scenario.
#[derive(Clone)]
pub struct Player {
    pub plan: Plan,
    /// For each step.
    pub timeout: Duration,
    programs: Arc<Programs>,
    rig: Arc<Rig>,
}

impl Rig {
    pub fn new(jobs: usize, interrupt: CancellationToken) -> Self {
        crate::lab::sweep();
        Self { pool: Pool::new(true), idle: Mutex::default(), jobs: Semaphore::new(jobs), interrupt }
    }

    pub fn player(self: &Arc<Self>, plan: &Plan, installed: &Installed, timeout: Duration) -> Result<Player> {
        let programs = installed.get(plan).context("it is skipped")?.map_err(|error| anyhow!("{error:#}"))?;
        Ok(Player { plan: plan.clone(), timeout, programs, rig: self.clone() })
    }

    pub async fn close(&self) {
        let idle = std::mem::take(&mut *self.idle.lock());
        futures::future::join_all(idle.into_iter().map(|used| used.lab.close(None))).await;
        self.pool.close().await;
    }
}

impl Player {
    /// Waits for a free job. An error is a run without a verdict.
    pub async fn play(&self, scenario: Scenario, controllers: Controllers) -> Result<Recording> {
        let (plan, player) = (self.plan_for(scenario), self.clone());
        let run = async move {
            let Rig { jobs, idle, interrupt, .. } = &*player.rig;
            let _job = jobs.acquire().await?;
            let (lab, runs) = player.lab_for(&plan, controllers).await?;
            let recording = Recording::make(&plan.scenario, &lab, player.timeout, interrupt, |_| {}).await;
            if let Some(error) = recording.redacted_error()? {
                lab.close(None).await;
                bail!(error);
            }
            idle.lock().push(Used { lab, last: plan.scenario, runs: runs + 1 });
            if let Some(why) = crate::check::blind_spot(&recording.history) {
                bail!(recording.redaction()?.text(&why));
            }
            Ok(recording)
        };
        tokio::spawn(run).await.context("a run crashed, which is a bug")?
    }

    /// With the number of runs that it has served. It takes the place of an idle one, if there is any.
    async fn lab_for(&self, plan: &Plan, controllers: Controllers) -> Result<(Arc<Lab>, u32)> {
        let Rig { pool, idle, interrupt, .. } = &*self.rig;
        let wanted = &plan.scenario.document;
        let suits = |Used { lab, last, runs }: &Used| {
            controllers == Controllers::Any
                && *runs < MAX_RUNS
                && Arc::ptr_eq(&lab.programs, &self.programs)
                && (&last.document.namespaces, last.document.retry_delay) == (&wanted.namespaces, wanted.retry_delay)
        };
        let used = {
            let mut idle = idle.lock();
            idle.iter().position(suits).map(|position| idle.remove(position)).or_else(|| idle.pop())
        };
        if let Some(used) = used {
            if suits(&used) && used.lab.activity.bound(self.timeout, used.lab.rewind(&wanted.namespaces)).await.is_ok()
            {
                return Ok((used.lab, used.runs));
            }
            used.lab.close(Some(pool)).await;
        }
        Ok((start_lab(plan, self.programs.clone(), pool, self.timeout, Activity::default(), interrupt).await?, 0))
    }

    /// What `fluxquake run` would say of this recording of `scenario`.
    pub fn result(&self, scenario: Scenario, recording: &Recording) -> Result<RunResult> {
        let blank =
            RunResult { digests: self.programs.digests.clone(), ..RunResult::new(&self.plan_for(scenario), true) };
        Ok(recording.judge(blank, &recording.redaction()?).0)
    }

    fn plan_for(&self, scenario: Scenario) -> Plan {
        Plan { scenario: scenario.into(), ..self.plan.clone() }
    }
}
