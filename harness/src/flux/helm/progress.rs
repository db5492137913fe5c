//! Reads from a HelmRelease's status how far helm-controller has come, and whether more will follow unasked.
//!
//! Much of its work takes several reconciles: it requeues after it has added its finalizer, after it has uninstalled a
//! release whose name has changed, and after a failure while retries are left.

use crate::flux::{FINALIZER, FluxObject, Phase, Work, conventions, dependencies};
use crate::model::object::{Object, World};

const FIRST_WORDS: &str = "Fulfilling prerequisites";
/// The reasons with which a reconcile ends before it has begun any action.
const NOT_BEGUN: [&str; 6] =
    ["DependencyNotReady", "SourceNotReady", "ArtifactFailed", "ValuesError", "ChartMutateError", "RESTClientError"];

pub fn phase(release: &Object) -> Option<(Phase, Option<i64>)> {
    let Some(progress) = release.condition("Reconciling") else {
        return release.condition("Ready").map(|ready| (Phase::Idle, ready.observed_generation));
    };
    let phase = match progress.message {
        _ if progress.reason != "Progressing" => Phase::Idle,
        FIRST_WORDS if NOT_BEGUN.contains(&reason(release)) => Phase::Idle,
        FIRST_WORDS => Phase::Beginning,
        _ => Phase::Later,
    };
    Some((phase, progress.observed_generation))
}

/// Until it begins an action, its status still names the chart of the reconcile before.
pub fn is_preparing(release: &Object) -> bool {
    release.condition("Reconciling").is_some_and(|it| it.message == FIRST_WORDS)
}

pub fn is_releasing(release: &Object) -> bool {
    let message = release.condition("Reconciling").map_or("", |it| it.message);
    ["Running 'install'", "Running 'upgrade'"].iter().any(|start| message.starts_with(start))
}

/// The digest of a chart from an OCIRepository, and the version of any other.
pub fn attempted_chart(release: &Object) -> &str {
    let digest = release.text("/status/lastAttemptedRevisionDigest");
    if digest.is_empty() { release.text("/status/lastAttemptedRevision") } else { digest }
}

pub fn owed(release: &Object, chart: Option<&Object>, world: &World) -> Option<Work> {
    if release.is_terminating() {
        return conventions::owed(release, false);
    }
    if release.finalizers().all(|it| it != FINALIZER) {
        return Some(Work::Reconcile);
    }
    if release.is_suspended() {
        return None;
    }
    if release.conditions().next().is_none() {
        return Some(Work::Resume);
    }
    let chart = chart.filter(|it| is_usable(it));
    let awaited_has_come = match reason(release) {
        "DependencyNotReady" => dependencies::are_surely_ready(release, world, dependencies::is_up_to_date),
        "SourceNotReady" => chart.is_some(),
        _ if waits_for_an_artifact(release) => false,
        _ => chart.is_some_and(|it| !it.is_at(attempted_chart(release))),
    };
    let owed = conventions::owed(release, awaited_has_come);
    if has_requeued(release) { Some(Work::Resume) } else { owed }
}

/// Or else it is still at work, or has logged an error.
fn has_requeued(release: &Object) -> bool {
    let waits = ["DependencyNotReady", "SourceNotReady"].contains(&reason(release)) || waits_for_an_artifact(release);
    !waits && release.condition("Reconciling").is_some_and(|it| !it.message.starts_with("retrying after"))
}

fn waits_for_an_artifact(release: &Object) -> bool {
    release.condition("Ready").is_some_and(|ready| ready.message.starts_with("Source not ready"))
}

fn is_usable(chart: &Object) -> bool {
    chart["status"]["observedGeneration"] == chart.generation()
        && !chart.holds("Stalled")
        && !chart.artifact_revision().is_empty()
}

/// Of its Ready condition.
fn reason(release: &Object) -> &str {
    release.condition("Ready").map_or("", |ready| ready.reason)
}
