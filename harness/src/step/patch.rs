//! `patch`: a person edits an object.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Action, Stage};
use crate::object::ObjectName;

/// Changes an object as cluster admin, then waits for the controllers to rest.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    object: ObjectName,
    /// A JSON merge patch: `null` removes a field, and a list replaces a list.
    merge: Map<String, Value>,
}

impl Action for Patch {
    fn summary(&self) -> String {
        format!("patch {}", self.object)
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.admin.merge(&lab.resolve(&self.object).await?, &self.merge.clone().into()).await?;
        lab.rest().await.map(drop)
    }
}
