//! `patch`: a person edits an object.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::apply::validate_manager;
use super::{Action, Stage};
use crate::lab::api::PATCH_MANAGER;
use crate::model::object::ObjectName;
use crate::scenario::{Outline, Problem};

/// Changes an object as cluster admin, then waits for the controllers to settle.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Patch {
    object: ObjectName,
    /// A JSON merge patch: `null` removes a field, and a list replaces a list.
    merge: Map<String, Value>,
    /// The field manager of the change, such as `kubectl-edit`. Flux removes the fields that kubectl has added.
    field_manager: Option<String>,
}

impl Action for Patch {
    fn summary(&self) -> String {
        format!("patch {}", self.object)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        self.field_manager.as_deref().map_or(Ok(()), validate_manager)?;
        outline.require_repositories(&json!(self.merge).to_string())
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        let (lab, patch) = (&stage.lab, stage.with_addresses(&self.merge)?.into());
        let manager = self.field_manager.as_deref().unwrap_or(PATCH_MANAGER);
        lab.access.admin.merge_as(manager, &lab.recorder.resolve(&self.object).await?, &patch).await?;
        lab.settler.settle().await.map(drop)
    }
}
