//! Makes many runs side by side, each in a lab of its own.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::StreamExt;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::play::play;
use super::{Plan, RunResult, Store};
use crate::lab::{Activity, Backend, Extras, Lab, Pool, Programs};
use crate::tools::Tools;
use crate::verdict::Outcome;
use crate::version::Versions;

/// The least that kind is given to create a cluster.
const TIME_FOR_KIND: Duration = Duration::from_secs(300);

pub struct Settings {
    pub jobs: usize,
    /// For each step.
    pub timeout: Duration,
    pub ignore_known: bool,
    /// Leaves each lab running.
    pub keep: bool,
    /// Gives each run a cluster that no other has used.
    pub fresh: bool,
}

/// Hears of runs as they go.
pub trait Observer: Send + Sync {
    /// Returns what is told of each step. It is dropped when the run ends.
    fn started(&self, label: String, activity: &Activity) -> Box<dyn Fn(&str) + Send + Sync>;

    fn finished(&self, run: &RunResult);
}

pub struct Batch {
    pub tools: Arc<Tools>,
    pub settings: Settings,
    pub store: Store,
    pub observer: Box<dyn Observer>,
    /// Ends the runs under way with an error, and starts no more.
    pub interrupt: CancellationToken,
    /// With `keep`: each lab that is still running, and what ran in it.
    pub kept: Mutex<Vec<(String, Arc<Lab>)>>,
    pub pool: Pool,
}

type Needs = (Backend, Versions, Extras);
type Installed = Result<Arc<Programs>, String>;

impl Batch {
    /// Returns the results in the order of the plans. After an interruption, those of the runs that began.
    pub async fn run(self: &Arc<Self>, plans: Vec<Plan>) -> Result<Vec<RunResult>> {
        crate::lab::sweep();
        let Some(installed) = self.interrupt.run_until_cancelled(self.install(&plans)).await else {
            return Ok(Vec::new());
        };
        // Runs that can share a cluster follow each other.
        let setting = |plan: &Plan| {
            plans.iter().position(|other| (other.backend, &other.versions) == (plan.backend, &plan.versions))
        };
        let mut queue: Vec<_> = plans.iter().cloned().enumerate().collect();
        queue.sort_by_cached_key(|(_, plan)| setting(plan));
        let runs = queue.into_iter().take_while(|_| !self.interrupt.is_cancelled()).map(|(position, plan)| {
            let (batch, programs) = (self.clone(), installed.get(&needs(&plan)).cloned());
            tokio::spawn(async move {
                let run = batch.one(&plan, programs).await;
                batch.observer.finished(&run);
                (position, run)
            })
        });
        let finished: Vec<_> = futures::stream::iter(runs).buffer_unordered(self.settings.jobs).collect().await;
        self.pool.close().await;
        let mut finished =
            finished.into_iter().collect::<Result<Vec<_>, _>>().context("a run crashed, which is a bug")?;
        finished.sort_by_key(|(position, _)| *position);
        Ok(finished.into_iter().map(|(_, run)| run).collect())
    }

    /// Before any run, so that a build does not starve one.
    async fn install(&self, plans: &[Plan]) -> HashMap<Needs, Installed> {
        let mut installed = HashMap::new();
        for plan in plans.iter().filter(|plan| skip_reason(plan).is_none()) {
            if let Entry::Vacant(entry) = installed.entry(needs(plan)) {
                let programs =
                    Programs::install(&self.tools, plan.backend, &plan.versions, &plan.scenario.extras).await;
                entry.insert(programs.map(Arc::new).map_err(|error| format!("{error:#}")));
            }
        }
        installed
    }

    async fn one(&self, plan: &Plan, programs: Option<Installed>) -> RunResult {
        let began = Instant::now();
        let blank = RunResult::new(plan, self.settings.ignore_known);
        if let Some(reason) = skip_reason(plan) {
            return blank.without_verdict(Outcome::Skip, reason);
        }
        let run = match programs.unwrap_or_else(|| Err("its programs were not installed".into())) {
            Ok(programs) => {
                self.in_lab(plan, programs, blank.clone(), began).await.map_err(|error| format!("{error:#}"))
            }
            Err(message) => Err(message),
        };
        run.unwrap_or_else(|message| RunResult {
            seconds: seconds_since(began),
            ..blank.without_verdict(Outcome::Error, message)
        })
    }

    async fn in_lab(
        &self,
        plan: &Plan,
        programs: Arc<Programs>,
        blank: RunResult,
        began: Instant,
    ) -> Result<RunResult> {
        let label = format!("{}   {}", blank.scenario, blank.setting());
        let activity = Activity::default();
        let announce = self.observer.started(label.clone(), &activity);
        let limit =
            self.settings.timeout.max(if plan.backend == Backend::Kind { TIME_FOR_KIND } else { Duration::ZERO });
        let start = activity.bound(limit, Lab::start(&self.pool, programs, activity.clone()));
        let lab = Arc::new(self.unless_interrupted(start).await.context("cannot start the lab")?);

        let played = self.unless_interrupted(play(&plan.scenario, &lab, self.settings.timeout, &announce)).await;
        let (history, redactor) = {
            let state = lab.journal.read();
            (state.history.clone(), state.redactor.clone())
        };
        let logs = if self.settings.keep && !self.interrupt.is_cancelled() {
            self.kept.lock().push((label, lab.clone()));
            lab.logs()
        } else {
            lab.halt().await;
            let logs = lab.logs();
            // A run that broke off may have left its faults in the cluster.
            lab.close(Some(&self.pool).filter(|_| played.is_ok() && !self.settings.fresh)).await;
            logs
        };

        tokio::task::block_in_place(|| {
            let redaction = redactor.compile()?;
            let folder = self.store.folder(&blank)?;
            let judged = blank.judged(&history, played.err().map(|error| format!("{error:#}")));
            let (findings, evidence) = redaction.data(&(judged.findings, judged.evidence))?;
            let message = judged.message.map(|message| redaction.text(&message));
            let run = RunResult {
                findings,
                evidence,
                message,
                seconds: seconds_since(began),
                saved: Some(folder.clone()),
                ..judged
            };
            let logs: Vec<_> = logs?.into_iter().map(|(name, log)| (name, redaction.text(&log))).collect();
            Store::save_run(&folder, &run, &redaction.data(&history)?, &logs)?;
            Ok(run)
        })
    }

    async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.interrupt.run_until_cancelled(Box::pin(work)).await.context("interrupted")?
    }
}

fn needs(plan: &Plan) -> Needs {
    (plan.backend, plan.versions.clone(), plan.scenario.extras.clone())
}

fn skip_reason(plan: &Plan) -> Option<String> {
    plan.scenario.document.needs.unmet(&plan.versions, plan.backend.runs_pods())
}

fn seconds_since(began: Instant) -> f64 {
    began.elapsed().as_millis() as f64 / 1000.0
}
