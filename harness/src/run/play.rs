//! Plays one scenario in a lab.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use crate::history::{Event, Location};
use crate::lab::Lab;
use crate::scenario::Scenario;
use crate::step::Stage;

/// Each step, and each part of the ending, has `timeout` to itself.
pub async fn play(scenario: &Scenario, lab: &Arc<Lab>, timeout: Duration, announce: impl Fn(&str)) -> Result<()> {
    let begin = |summary: String, at: Option<&Location>| {
        announce(&summary);
        let context = at.map_or_else(|| summary.clone(), |at| format!("{summary} ({at})"));
        lab.journal.record(Event::Step { summary, at: at.cloned() });
        context
    };
    let activity = &lab.activity;
    let mut stage = Stage::new(lab.clone());

    let context = begin("set up".into(), None);
    activity.bound(timeout, set_up(scenario, lab)).await.context(context)?;
    for (at, step) in &scenario.steps {
        let context = begin(step.summary(), Some(at));
        stage.at = Some(at.clone());
        activity.bound(timeout, step.perform(&mut stage)).await.context(context)?;
    }
    let context = begin("lift every fault".into(), None);
    activity.bound(timeout, stage.lift_all()).await.context(context)?;
    let context = begin("reconcile every Kustomization".into(), None);
    activity.bound(timeout, lab.reconcile_all()).await.context(context)?;
    activity.bound(timeout, lab.read_canaries()).await?;
    activity.bound(timeout, lab.record_declarations()).await
}

async fn set_up(scenario: &Scenario, lab: &Lab) -> Result<()> {
    for name in &scenario.document.namespaces {
        lab.admin.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}).into()).await?;
    }
    lab.rest().await.map(drop)
}
