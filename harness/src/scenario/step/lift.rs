//! `lift`: a fault ends.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::scenario::{Id, Outline, Problem};

/// Ends the fault of this name. What the fault held back is released, and the controllers settle.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Lift(Id);

impl Action for Lift {
    fn summary(&self) -> String {
        format!("lift {}", self.0)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        outline.lift(&self.0)
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        stage.lift(&self.0).await?;
        stage.lab.settler.settle().await.map(drop)
    }
}
