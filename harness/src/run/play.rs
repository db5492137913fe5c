//! Plays one scenario in a lab.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::PlannedRun;
use super::handover::{Handovers, Version};
use crate::generator::is_generated;
use crate::judge::redact::{Redaction, Redactor};
use crate::judge::{has_crashed, never_rested};
use crate::lab::NotStarted;
use crate::lab::recording::announcements;
use crate::lab::recording::audit::audit;
use crate::lab::{Activity, Lab, NeverRests, Pool, Programs, Setup, TimedOut};
use crate::model::backend::Backend;
use crate::model::history::{Event, History, Location};
use crate::model::verdict::Outcome;
use crate::render::Renders;
use crate::results::Breakoff;
use crate::results::RunResult;
use crate::scenario::Scenario;
use crate::scenario::driver::Driver;
use crate::scenario::step::{Stage, Step};

/// The least that kind is given to create a cluster.
const TIME_FOR_KIND: Duration = Duration::from_secs(300);

/// What happened in a lab. Its history is not redacted.
pub struct Recording {
    pub history: History,
    redactor: Redactor,
    /// Why the scenario did not reach its end.
    error: Option<String>,
    breakoff: Option<Breakoff>,
}

impl Recording {
    pub(super) async fn make(
        plan: &PlannedRun,
        lab: &Arc<Lab>,
        renders: &Renders,
        timeout: Duration,
        interrupt: &CancellationToken,
        announce: impl Fn(&str),
    ) -> Self {
        let error = unless_interrupted(interrupt, play(plan, lab, renders, timeout, announce)).await.err();
        // The history says why it ends, and is judged by that.
        let error = error.filter(|error| !error.is::<NeverRests>());
        let state = lab.journal().read();
        let breakoff = match &error {
            Some(_) if has_crashed(&state.history) => Some(Breakoff::Crash),
            Some(error) if error.is::<TimedOut>() => Some(Breakoff::Timeout),
            _ => None,
        };
        let error = error.map(|error| format!("{error:#}"));
        Self { history: state.history.clone(), redactor: state.redactor.clone(), error, breakoff }
    }

    /// A run that broke off may have left its faults in the cluster.
    pub(super) fn leaves_no_fault(&self) -> bool {
        self.error.is_none() && !never_rested(&self.history)
    }

    pub(super) fn redacted_error(&self) -> Result<Option<String>> {
        self.error.as_ref().map(|error| Ok(self.redaction()?.text(error))).transpose()
    }

    pub(super) fn redaction(&self) -> Result<Redaction> {
        Ok(self.redactor.compile(&self.history)?)
    }

    /// Returns the result with the history that may be saved, which is the one that its sentences are made from.
    pub(super) fn judge(&self, blank: RunResult, redaction: &Redaction) -> (RunResult, History) {
        let blank = RunResult { breakoff: self.breakoff, ..blank };
        let (saved, error) = (redaction.history(&self.history), self.error.as_ref().map(|it| redaction.text(it)));
        let (live, result) = (blank.clone().judged(&self.history, error.clone()), blank.judged(&saved, error));
        if live.agrees_with(&result) {
            return (result, saved);
        }
        let why = "a verdict rests on a value that a Secret has too, so the saved history would be judged differently. \
                   Give the Secret another value";
        (result.without_verdict(Outcome::Error, why.into()), saved)
    }
}

pub async fn unless_interrupted<T>(interrupt: &CancellationToken, work: impl Future<Output = Result<T>>) -> Result<T> {
    interrupt.run_until_cancelled(Box::pin(work)).await.context("interrupted")?
}

pub async fn start_lab(
    plan: &PlannedRun,
    programs: Arc<Programs>,
    pool: &Pool,
    timeout: Duration,
    activity: Activity,
    interrupt: &CancellationToken,
) -> Result<Arc<Lab>> {
    let limit = timeout.max(if plan.backend == Backend::Kind { TIME_FOR_KIND } else { Duration::ZERO });
    let retry_delay = plan.scenario.document.retry_delay.map(|delay| delay.0);
    let setup = Setup { retry_delay, judges_stalls: true, coverage: plan.coverage.clone(), ..Setup::default() };
    let start = activity.bound(limit, Lab::start(pool, programs, setup, activity.clone()));
    unless_interrupted(interrupt, start).await.with_context(|| NotStarted::of(&activity)).map(Arc::new)
}

/// Each step, and each part of the ending, has `timeout` to itself.
async fn play(
    plan: &PlannedRun,
    lab: &Arc<Lab>,
    renders: &Renders,
    timeout: Duration,
    announce: impl Fn(&str),
) -> Result<()> {
    let begin = |summary: String, at: Option<&Location>| {
        announce(&summary);
        let context = at.map_or_else(|| summary.clone(), |at| format!("{summary} ({at})"));
        // A summary can hold a command line, and with it a secret.
        tracing::info!("step {}", at.map_or_else(|| summary.clone(), Location::to_string));
        lab.journal().record(Event::Step { summary, at: at.cloned() });
        context
    };
    let (scenario, activity) = (&plan.scenario, &lab.activity);
    let handovers = plan.upgrade.as_ref().map(|upgrade| Handovers::pick(upgrade, scenario));
    let mut stage = Stage::new(lab.clone());

    let context = begin("set up".into(), None);
    activity.bound(timeout, set_up(scenario, lab)).await.context(context)?;
    if handovers.is_some() {
        let context = begin("begin on the earlier version".into(), None);
        activity.bound(timeout, switch(plan, Version::Earlier, &mut stage)).await.context(context)?;
    }
    for (played, (at, step)) in (1..).zip(&scenario.steps) {
        let context = begin(step.summary(), Some(at));
        stage.at = Some(at.clone());
        activity.bound(timeout, step.perform(&mut stage)).await.context(context)?;
        // A generated workload's later steps rest on what its model foresaw, and could only break off.
        if stage.is_cut_short || (is_generated(scenario) && has_failed_a_check(&lab.journal().read().history)) {
            break;
        }
        for (summary, version) in handovers.iter().flat_map(|handovers| handovers.after(played)) {
            let context = begin(summary.into(), None);
            activity.bound(timeout, switch(plan, version, &mut stage)).await.context(context)?;
        }
    }
    let context = begin("lift every fault".into(), None);
    activity.bound(timeout, stage.lift_all()).await.context(context)?;
    let context = begin(
        format!("reconcile every Kustomization{}", if scenario.needs_helm() { " and HelmRelease" } else { "" }),
        None,
    );
    lab.settler.join_all_but_deletions();
    activity.bound(timeout, Driver(lab).reconcile_all()).await.context(context)?;
    activity.bound(timeout, async { lab.canaries.read_all(&lab.settler.settle_if_changed().await?).await }).await?;
    activity.bound(timeout, audit(&lab.recorder, &lab.settler)).await?;
    activity.bound(timeout, renders.record_declarations(lab, scenario.document.format)).await?;
    activity.bound(timeout, announcements::record(&lab.recorder)).await
}

async fn switch(plan: &PlannedRun, version: Version, stage: &mut Stage) -> Result<()> {
    for (controller, earlier) in plan.origins() {
        Step::restart_as(controller, (version == Version::Earlier).then_some(earlier)).perform(stage).await?;
    }
    Ok(())
}

fn has_failed_a_check(history: &History) -> bool {
    history.events().any(|(_, event)| matches!(event, Event::Checked { failure: Some(_), .. }))
}

async fn set_up(scenario: &Scenario, lab: &Lab) -> Result<()> {
    for name in &scenario.document.namespaces {
        lab.access
            .admin
            .apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}).into())
            .await?;
    }
    if let Some(last) = scenario.extras.age_key {
        lab.access.admin.apply(&lab.sources.sops.key_secret(last)).await?;
    }
    lab.settler.settle().await.map(drop)
}
