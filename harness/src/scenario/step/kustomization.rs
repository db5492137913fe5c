//! `kustomization`: a person creates or updates a Kustomization.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Action, Stage};
use crate::flux::kustomize::kustomization_id;
use crate::scenario::driver::Driver;
use crate::scenario::{Outline, Problem};

/// Creates or updates a Kustomization, and waits for the one reconcile that this causes, at the latest commit.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kustomization {
    /// In `flux-system`, unless written as `namespace/name`.
    name: String,
    /// The whole spec, merged into these defaults: `prune: true`, intervals that never fire, and a GitRepository of its
    /// own.
    #[serde(default)]
    spec: Map<String, Value>,
}

impl Action for Kustomization {
    fn summary(&self) -> String {
        format!("kustomization {}", self.name)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        outline.require_repositories(&json!(self.spec).to_string())
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        Driver(&stage.lab).put_kustomization(&kustomization_id(&self.name), &stage.with_addresses(&self.spec)?).await
    }
}
