//! `reconcile` and `reconcileAll`: Flux looks at git.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::flux::kustomize::kustomization_id;
use crate::scenario::driver::Driver;

/// Fetches a Kustomization's source and causes one reconcile. Ends when that one does, good or bad.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Reconcile(String);

/// Reconciles every Kustomization once, as the end of each run does.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReconcileAll {}

impl Action for Reconcile {
    fn summary(&self) -> String {
        format!("reconcile {}", self.0)
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        Driver(lab).reconcile(&kustomization_id(&self.0)).await
    }
}

impl Action for ReconcileAll {
    fn summary(&self) -> String {
        "reconcile every Kustomization".into()
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.settler.join_all();
        Driver(lab).reconcile_all().await
    }
}
