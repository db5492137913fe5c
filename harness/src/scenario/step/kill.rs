//! `kill`: a controller dies and stays down.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::model::version::Controller;
use crate::scenario::{Outline, Problem};

/// Kills a controller with SIGKILL. It stays down until a `restart`.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Kill(Controller);

impl Action for Kill {
    fn summary(&self) -> String {
        format!("kill {}", self.0)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        outline.require_controller(self.0)
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.controllers.kill(self.0, true).await?;
        lab.settler.settle().await.map(drop)
    }
}
