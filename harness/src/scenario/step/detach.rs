//! `detach` and `join`: the scenario goes on while a reconcile waits.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::flux::kustomize::kustomization_id;
use crate::scenario::{Outline, Problem};

/// From here on, steps do not wait while this Kustomization only waits for health checks or for termination.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Detach(String);

/// Ends a `detach`, and waits for the Kustomization's reconcile to end.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Join(String);

impl Action for Detach {
    fn summary(&self) -> String {
        format!("detach {}", self.0)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        outline.detached.insert(self.0.clone());
        Ok(())
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.settler.detach(kustomization_id(&self.0));
        Ok(())
    }
}

impl Action for Join {
    fn summary(&self) -> String {
        format!("join {}", self.0)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        if outline.detached.remove(&self.0) {
            return Ok(());
        }
        Err(Problem::unknown("detached Kustomization", &self.0, outline.detached.iter().map(String::as_str)))
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.settler.join(&kustomization_id(&self.0));
        lab.settler.settle().await.map(drop)
    }
}
