//! `status`: the scenario plays an object's controller.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Action, Stage};
use crate::model::object::ObjectName;

/// Writes an object's status as its controller would, so that Jobs and rollouts can be played without pods.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    object: ObjectName,
    /// A JSON merge patch for what is below `status`.
    merge: Map<String, Value>,
}

impl Action for Status {
    fn summary(&self) -> String {
        format!("write the status of {}", self.object)
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.access.admin.merge_status(&lab.recorder.resolve(&self.object).await?, &self.merge).await?;
        lab.settler.settle().await.map(drop)
    }
}
