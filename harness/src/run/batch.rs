//! Makes many runs side by side, each in a lab of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::StreamExt;
use itertools::Itertools;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::install::{Attempt, install};
use super::play::{Recording, start_lab};
use super::{PlannedRun, default_jobs};
use crate::lab::NotStarted;
use crate::lab::{Activity, Lab, Pool, Programs};
use crate::model::history::History;
use crate::model::text::shell_word;
use crate::model::verdict::Outcome;
use crate::render::Renders;
use crate::results::{RunResult, Store};
use crate::tools::{self, Tools};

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
    pub renders: Renders,
    /// How many verdicts have come from another results folder.
    pub taken_over: AtomicUsize,
}

impl Batch {
    /// Returns a result for each plan, or `None` if it never began. No more runs begin after an interruption, or once
    /// `is_enough` has said so of a result and the position of its plan.
    pub async fn run(
        self: &Arc<Self>,
        plans: Vec<PlannedRun>,
        mut is_enough: impl FnMut(usize, &RunResult) -> bool,
    ) -> Result<Vec<Option<RunResult>>> {
        let (mut results, stop) = (vec![None; plans.len()], self.interrupt.child_token());
        crate::lab::sweep();
        self.store.mark_unfinished()?;
        let Some(installed) = self.interrupt.run_until_cancelled(install(&self.tools, &plans)).await else {
            return Ok(results);
        };
        // Runs that can share a cluster follow each other.
        let settings = plans.iter().map(|plan| plan.versions.clone()).unique().collect_vec();
        let mut queue: Vec<_> = plans.into_iter().enumerate().collect();
        if let Some(seed) = self.settings.shuffle {
            fastrand::Rng::with_seed(seed).shuffle(&mut queue);
        }
        queue.sort_by_cached_key(|(_, plan)| (plan.backend, settings.iter().position(|it| *it == plan.versions)));

        let mut crash = None;
        for group in queue.chunk_by(|(_, a), (_, b)| a.backend == b.backend) {
            let jobs = self.settings.jobs.unwrap_or_else(|| default_jobs(group[0].1.backend));
            let pool = Arc::new(Pool::new(!self.settings.fresh && group.len() > jobs));
            let runs = group.iter().take_while(|_| !stop.is_cancelled()).cloned().map(|(position, plan)| {
                let (batch, pool, programs) = (self.clone(), pool.clone(), installed.get(&plan));
                tokio::spawn(async move {
                    let span = tracing::info_span!("run", scenario = %plan.scenario.name);
                    let run = batch.one(&plan, programs, &pool).instrument(span).await;
                    batch.observer.finished(&run);
                    (position, run)
                })
            });
            let mut runs = futures::stream::iter(runs).buffer_unordered(jobs);
            while let Some(finished) = runs.next().await {
                match finished {
                    Ok((position, run)) => {
                        if is_enough(position, &run) {
                            stop.cancel();
                        }
                        results[position] = Some(run);
                    }
                    Err(error) => crash = Some(error),
                }
            }
            pool.close().await;
        }
        crash.map_or(Ok(results), Err).context("a run crashed, which is a bug")
    }

    pub fn how_to_resume(&self) -> String {
        format!("to go on, add --resume --results {}", shell_word(&self.store.root().to_string_lossy()))
    }

    /// A run that is to be skipped has no `programs`.
    async fn one(&self, plan: &PlannedRun, programs: Option<Attempt>, pool: &Pool) -> RunResult {
        let began = Instant::now();
        let mut blank = plan.blank_result(self.settings.ignore_known);
        let programs = match (plan.skip_reason(), programs) {
            (None, Some(Ok(programs))) => programs,
            (None, Some(Err(error))) => {
                blank.unavailable = matches!(error.downcast_ref(), Some(tools::Error::Unavailable { .. }));
                return blank.without_verdict(Outcome::Error, format!("{error:#}"));
            }
            (reason, _) => return blank.without_verdict(Outcome::Skip, reason.unwrap_or_default()),
        };
        let blank = plan.with_digests(blank, &programs);
        if self.settings.resume
            && !programs.has_a_script()
            && let Some(earlier) = self.store.finished(&blank)
        {
            return earlier;
        }
        self.take_over_or_play(plan, programs, pool, blank.clone(), began).await.unwrap_or_else(|error| RunResult {
            seconds: seconds_since(began),
            ..blank.without_verdict(Outcome::Error, format!("{error:#}"))
        })
    }

    async fn take_over_or_play(
        &self,
        plan: &PlannedRun,
        programs: Arc<Programs>,
        pool: &Pool,
        mut blank: RunResult,
        began: Instant,
    ) -> Result<RunResult> {
        if let Some(folder) = &plan.earlier_results
            && !programs.has_a_script()
            && let Some(earlier) = self.store.take_over(folder, &blank)?
        {
            self.taken_over.fetch_add(1, Ordering::Relaxed);
            return Ok(earlier);
        }
        if plan.workload.is_some() {
            blank.again = blank.again_from(&self.store.save_scenario(&blank, plan.scenario.text())?);
        }
        let label = format!("{}   {}", blank.scenario, blank.setting());
        let activity = Activity::default();
        let announce = self.observer.started(label.clone(), &activity);
        let (timeout, interrupt) = (plan.timeout.unwrap_or(self.settings.timeout), &self.interrupt);
        let lab = match start_lab(plan, programs, pool, timeout, activity, interrupt).await {
            Ok(lab) => lab,
            Err(error) => {
                let run = blank.without_verdict(Outcome::Error, format!("{error:#}"));
                let run = RunResult { seconds: seconds_since(began), ..run };
                // On a full disk this fails too, and the first error is the one that names the cause.
                let saved = self.store.save_run(run, History::default(), NotStarted::logs_of(&error));
                return saved.map_err(|_| error);
            }
        };

        let recording = Recording::make(plan, &lab, &self.renders, timeout, interrupt, &announce).await;
        let logs = if self.settings.keep && !self.interrupt.is_cancelled() {
            self.kept.lock().push((label, lab.clone()));
            lab.logs()
        } else {
            lab.halt().await;
            let logs = lab.logs();
            lab.close(recording.leaves_no_fault().then_some(pool)).await;
            logs
        };

        tokio::task::block_in_place(|| {
            let redaction = recording.redaction()?;
            let (run, history) = recording.judge(blank, &redaction);
            let run = RunResult { seconds: seconds_since(began), ..run };
            let logs: Vec<_> = logs?.into_iter().map(|(name, log)| (name, redaction.text(&log))).collect();
            self.store.save_run(run, history, &logs)
        })
    }
}

fn seconds_since(began: Instant) -> f64 {
    began.elapsed().as_millis() as f64 / 1000.0
}
