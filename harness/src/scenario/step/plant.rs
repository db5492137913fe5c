//! `plant`: data that has to survive.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::model::object::{Kind, ObjectName};
use crate::scenario::{Outline, Problem};

/// Writes random canary bytes into a Secret or a PVC's volume. `no-data-loss` reads them back at the end.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Plant(ObjectName);

impl Action for Plant {
    fn summary(&self) -> String {
        format!("plant a canary in {}", self.0)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        if ![Kind::SECRET.kind, Kind::CLAIM.kind].contains(&self.0.kind.as_str()) {
            return Err(Problem::new("a canary goes into a Secret or a PersistentVolumeClaim").at(&self.0));
        }
        outline.canaries.insert(self.0.to_string());
        Ok(())
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        let holder = lab.recorder.resolve(&self.0).await?;
        lab.canaries.plant(&holder, &lab.settler.settle().await?, &lab.access.admin).await
    }
}
