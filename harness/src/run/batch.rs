//! Makes many runs side by side, each in a lab of its own.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use futures::StreamExt;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::play::play;
use super::{Plan, RunResult, Store};
use crate::lab::{Activity, Lab, Programs};
use crate::tools::Tools;
use crate::verdict::Outcome;
use crate::version::{Controller, Spec, Versions};

pub struct Settings {
    pub jobs: usize,
    /// For each step.
    pub timeout: Duration,
    pub ignore_known: bool,
    /// Leaves each lab running.
    pub keep: bool,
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
}

type Needs = (Versions, Vec<(Controller, Spec)>);
type Installed = Result<Arc<Programs>, String>;

impl Batch {
    /// Returns the results in the order of the plans. After an interruption, those of the runs that began.
    pub async fn run(self: &Arc<Self>, plans: Vec<Plan>) -> Result<Vec<RunResult>> {
        crate::lab::sweep();
        let Some(installed) = self.interrupt.run_until_cancelled(self.install(&plans)).await else {
            return Ok(Vec::new());
        };
        let runs =
            plans.into_iter().enumerate().take_while(|_| !self.interrupt.is_cancelled()).map(|(position, plan)| {
                let (batch, programs) = (self.clone(), installed.get(&needs(&plan)).cloned());
                tokio::spawn(async move {
                    let run = batch.one(&plan, programs).await;
                    batch.observer.finished(&run);
                    (position, run)
                })
            });
        let finished: Vec<_> = futures::stream::iter(runs).buffer_unordered(self.settings.jobs).collect().await;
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
                let programs = Programs::install(&self.tools, &entry.key().0, &entry.key().1).await;
                entry.insert(programs.map(Arc::new).map_err(|error| format!("{:#}", anyhow!(error))));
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
        let start = activity.bound(self.settings.timeout, Lab::start(programs, activity.clone()));
        let lab = Arc::new(self.unless_interrupted(start).await.context("cannot start the lab")?);

        let played = self.unless_interrupted(play(&plan.scenario, &lab, self.settings.timeout, &announce)).await;
        let (history, redactor) = {
            let state = lab.journal.read();
            (state.history.clone(), state.redactor.clone())
        };
        if self.settings.keep && !self.interrupt.is_cancelled() {
            self.kept.lock().push((label, lab.clone()));
        } else {
            lab.stop().await;
        }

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
            let logs: Vec<_> = lab.logs()?.into_iter().map(|(name, log)| (name, redaction.text(&log))).collect();
            Store::save_run(&folder, &run, &redaction.data(&history)?, &logs)?;
            Ok(run)
        })
    }

    async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.interrupt.run_until_cancelled(Box::pin(work)).await.context("interrupted")?
    }
}

fn needs(plan: &Plan) -> Needs {
    (plan.versions.clone(), plan.scenario.other_releases())
}

fn skip_reason(plan: &Plan) -> Option<String> {
    plan.scenario.document.needs.unmet(&plan.versions, plan.backend.runs_pods())
}

fn seconds_since(began: Instant) -> f64 {
    began.elapsed().as_millis() as f64 / 1000.0
}
