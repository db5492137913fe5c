//! `source`: a person creates or updates a GitRepository.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Action, Stage};
use crate::object::flux::source_id;

/// Creates or updates a GitRepository and waits for its fetch. A new revision wakes its Kustomizations.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// A Kustomization of the same name uses it by default.
    name: String,
    /// The whole spec, over these defaults: the scenario's repository, `main`, and an interval that never fires.
    /// `ref.commit` takes a tag or a branch, and pins the commit that it names now.
    #[serde(default)]
    spec: Map<String, Value>,
}

impl Action for Source {
    fn summary(&self) -> String {
        format!("source {}", self.name)
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        let mut spec = self.spec.clone();
        if let Some(Value::String(commit)) = spec.get_mut("ref").and_then(|reference| reference.get_mut("commit")) {
            *commit = lab.git.resolve(commit).await?;
        }
        lab.put_source(&source_id(&self.name), &spec).await
    }
}
