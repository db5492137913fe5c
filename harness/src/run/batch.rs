//! Makes many runs side by side, each in a lab of its own.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::StreamExt;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::play::play;
use super::{Plan, distinct};
use crate::lab::{Activity, Backend, Extras, Lab, Pool, Programs};
use crate::results::{RunResult, Store};
use crate::text::shell_word;
use crate::tools::{self, Tools};
use crate::verdict::Outcome;
use crate::version::Versions;

/// The least that kind is given to create a cluster.
const TIME_FOR_KIND: Duration = Duration::from_secs(300);

pub struct Settings {
    /// `None` leaves it to the backend.
    pub jobs: Option<usize>,
    /// For each step.
    pub timeout: Duration,
    pub ignore_known: bool,
    /// Leaves each lab running.
    pub keep: bool,
    /// Gives each run a cluster that no other has used.
    pub fresh: bool,
    /// Takes the verdicts that the store already has.
    pub resume: bool,
    /// The seed of the order in which runs start.
    pub shuffle: Option<u64>,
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

type Needs = (Backend, Versions, Extras);
type Installed = Result<Arc<Programs>, Arc<anyhow::Error>>;

impl Batch {
    /// Returns the results in the order of the plans. After an interruption, those of the runs that began.
    pub async fn run(self: &Arc<Self>, plans: Vec<Plan>) -> Result<Vec<RunResult>> {
        crate::lab::sweep();
        let Some(installed) = self.interrupt.run_until_cancelled(install(&self.tools, &plans)).await else {
            return Ok(Vec::new());
        };
        // Runs that can share a cluster follow each other.
        let settings = distinct(plans.iter().map(|plan| plan.versions.clone()), Clone::clone);
        let mut queue: Vec<_> = plans.into_iter().enumerate().collect();
        if let Some(seed) = self.settings.shuffle {
            fastrand::Rng::with_seed(seed).shuffle(&mut queue);
        }
        queue.sort_by_cached_key(|(_, plan)| (plan.backend, settings.iter().position(|it| *it == plan.versions)));

        let mut finished = Vec::new();
        for group in queue.chunk_by(|(_, a), (_, b)| a.backend == b.backend) {
            let jobs = self.settings.jobs.unwrap_or_else(|| group[0].1.backend.default_jobs());
            let pool = Arc::new(Pool::new(!self.settings.fresh && group.len() > jobs));
            let runs = group.iter().take_while(|_| !self.interrupt.is_cancelled()).cloned().map(|(position, plan)| {
                let (batch, pool, programs) = (self.clone(), pool.clone(), installed.get(&needs(&plan)).cloned());
                tokio::spawn(async move {
                    let run = batch.one(&plan, programs, &pool).await;
                    batch.observer.finished(&run);
                    (position, run)
                })
            });
            finished.extend(futures::stream::iter(runs).buffer_unordered(jobs).collect::<Vec<_>>().await);
            pool.close().await;
        }
        let mut finished =
            finished.into_iter().collect::<Result<Vec<_>, _>>().context("a run crashed, which is a bug")?;
        finished.sort_by_key(|(position, _)| *position);
        Ok(finished.into_iter().map(|(_, run)| run).collect())
    }

    pub fn how_to_resume(&self) -> String {
        format!("to go on, add --resume --results {}", shell_word(&self.store.root().to_string_lossy()))
    }

    /// A run that is to be skipped has no `programs`.
    async fn one(&self, plan: &Plan, programs: Option<Installed>, pool: &Pool) -> RunResult {
        let began = Instant::now();
        let mut blank = RunResult::new(plan, self.settings.ignore_known);
        let programs = match (skip_reason(plan), programs) {
            (None, Some(Ok(programs))) => programs,
            (None, Some(Err(error))) => {
                blank.unavailable = matches!(error.downcast_ref(), Some(tools::Error::Unavailable { .. }));
                return blank.without_verdict(Outcome::Error, format!("{error:#}"));
            }
            (reason, _) => return blank.without_verdict(Outcome::Skip, reason.unwrap_or_default()),
        };
        blank.digests.clone_from(&programs.digests);
        if let Some(earlier) = self.settings.resume.then(|| self.store.finished(&blank)).flatten() {
            return earlier;
        }
        self.in_lab(plan, programs, pool, blank.clone(), began).await.unwrap_or_else(|error| RunResult {
            seconds: seconds_since(began),
            ..blank.without_verdict(Outcome::Error, format!("{error:#}"))
        })
    }

    async fn in_lab(
        &self,
        plan: &Plan,
        programs: Arc<Programs>,
        pool: &Pool,
        blank: RunResult,
        began: Instant,
    ) -> Result<RunResult> {
        let label = format!("{}   {}", blank.scenario, blank.setting());
        let activity = Activity::default();
        let announce = self.observer.started(label.clone(), &activity);
        let limit =
            self.settings.timeout.max(if plan.backend == Backend::Kind { TIME_FOR_KIND } else { Duration::ZERO });
        let start = activity.bound(limit, Lab::start(pool, programs, activity.clone()));
        let lab = Arc::new(unless_interrupted(&self.interrupt, start).await.context("cannot start the lab")?);

        let played =
            unless_interrupted(&self.interrupt, play(&plan.scenario, &lab, self.settings.timeout, &announce)).await;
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
            lab.close(played.is_ok().then_some(pool)).await;
            logs
        };

        tokio::task::block_in_place(|| {
            let redaction = redactor.compile()?;
            let judged = blank.judged(&history, played.err().map(|error| format!("{error:#}")));
            let (findings, evidence) = redaction.data(&(judged.findings, judged.evidence))?;
            let message = judged.message.map(|message| redaction.text(&message));
            let run = RunResult { findings, evidence, message, seconds: seconds_since(began), ..judged };
            let logs: Vec<_> = logs?.into_iter().map(|(name, log)| (name, redaction.text(&log))).collect();
            self.store.save_run(run, redaction.data(&history)?, &logs)
        })
    }
}

pub async fn unless_interrupted<T>(interrupt: &CancellationToken, work: impl Future<Output = Result<T>>) -> Result<T> {
    interrupt.run_until_cancelled(Box::pin(work)).await.context("interrupted")?
}

/// Before any run, so that a build does not starve one.
pub async fn install(tools: &Tools, plans: &[Plan]) -> HashMap<Needs, Installed> {
    let mut installed = HashMap::new();
    for plan in plans.iter().filter(|plan| skip_reason(plan).is_none()) {
        if let Entry::Vacant(entry) = installed.entry(needs(plan)) {
            let programs = Programs::install(tools, plan.backend, &plan.versions, &plan.scenario.extras).await;
            entry.insert(programs.map(Arc::new).map_err(Arc::new));
        }
    }
    installed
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
