//! Lets a controller go on with its work when a scenario holds back its retries.
//!
//! One delay governs both the retry after an error and the requeue with which helm-controller continues, for instance
//! from an uninstall to the install. Where that delay is long, the lab asks for the reconcile in the requeue's place.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::json;

use super::api::found;
use super::controllers::Controllers;
use super::recording::recorder::Recorder;
use crate::flux::{self, settling};
use crate::model::history::{ControllerChange, Event};
use crate::model::version::Controller;

/// Up to this, a requeue is waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// For each controller, the requeues that need no more answer: where it last started, and how many it had made.
#[derive(Default)]
pub struct Requeues(Mutex<HashMap<Controller, (usize, usize)>>);

impl Requeues {
    /// `None` if they come soon enough by themselves.
    pub fn if_held_by(retry_delay: Option<Duration>) -> Option<Self> {
        (retry_delay > Some(LONGEST_WAIT)).then(Self::default)
    }

    pub async fn answer(&self, controller: Controller, controllers: &Controllers, recorder: &Recorder) -> Result<()> {
        let due = || {
            let state = recorder.journal.read();
            settling::requeued(controller, &state.history, &state.world)
        };
        if due().is_empty() {
            return Ok(());
        }
        let idle = controllers.load(controller).await?.filter(|load| load.reconciling + load.queued == 0);
        // The status alone would not do, since the error of a reconcile may reach the journal after its end.
        if idle.is_some_and(|load| self.are_new(controller, load.requeued, recorder)) {
            let token = format!("requeue-{}", recorder.journal.read().history.entries.len());
            let request = json!({"metadata": {"annotations": {flux::REQUESTED_AT: token}}});
            for id in due() {
                found(recorder.api.merge(&id, &request).await)?;
            }
        }
        Ok(())
    }

    /// From now on they are not.
    fn are_new(&self, controller: Controller, requeued: usize, recorder: &Recorder) -> bool {
        let is_start = |event: &Event| matches!(event, Event::Controller { controller: it, change: ControllerChange::Started { .. } } if *it == controller);
        let start =
            recorder.journal.read().history.events().rfind(|(_, event)| is_start(event)).map_or(0, |(at, _)| at);
        self.0.lock().insert(controller, (start, requeued)) != Some((start, requeued)) && requeued > 0
    }
}
