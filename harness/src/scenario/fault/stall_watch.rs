//! `stallWatch`: a controller's cache goes stale.

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Fault, Lift, lift_by};
use crate::lab::Lab;
use crate::model::history::Actor;
use crate::model::version::Controller;

/// Watches of one kind stay open but get no events. Lifting the fault delivers the missed events, in order.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StallWatch {
    /// The controller whose watches stall.
    #[serde(default)]
    from: Actor,
    /// The watched kind, such as `GitRepository`.
    kind: String,
}

impl Fault for StallWatch {
    fn summary(&self) -> String {
        format!("{}'s watch of {} stalls", self.from, self.kind)
    }

    fn victim(&self) -> Option<Controller> {
        self.from.controller()
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        let feeds = lab.proxy.feeds().clone();
        feeds.stall(self.from, &self.kind, &name);
        Box::pin(async move { Ok(lift_by(move || feeds.resume(&name))) })
    }
}
