//! `delete`: a person deletes an object.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::model::object::ObjectName;

/// Deletes an object as cluster admin, then waits for the controllers to settle. Finalizers may keep it.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Delete(ObjectName);

impl Action for Delete {
    fn summary(&self) -> String {
        format!("delete {}", self.0)
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.access.admin.delete(&lab.recorder.resolve(&self.0).await?).await?;
        lab.settler.settle().await.map(drop)
    }
}
