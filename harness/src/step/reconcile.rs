//! `reconcile`: Flux looks at git.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::object::flux::kustomization_id;

/// Fetches a Kustomization's source and causes one reconcile. Ends when that one does, good or bad.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Reconcile(String);

impl Action for Reconcile {
    fn summary(&self) -> String {
        format!("reconcile {}", self.0)
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.reconcile(&kustomization_id(&self.0)).await
    }
}
