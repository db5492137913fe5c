//! `source`: a person creates or updates a source.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Action, Stage};
use crate::flux::kustomize::kustomization_id;
use crate::model::object::Kind;
use crate::scenario::driver::Driver;
use crate::scenario::{Outline, Problem};

/// Creates or updates a source and waits for its fetch. A new revision makes Flux reconcile what uses the source.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// A Kustomization or a HelmRelease of the same name uses this source by default.
    name: String,
    #[serde(default)]
    kind: SourceKind,
    /// The whole spec, over these defaults: the scenario's repository and `main`, its registry and `latest`, or its
    /// Helm repository, and an interval that never fires.
    /// `ref.commit` takes a tag or a branch, and pins the commit that it names now. `url` may be
    /// `((git.url.NAME))`.
    #[serde(default)]
    spec: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
enum SourceKind {
    #[default]
    #[serde(rename = "GitRepository")]
    Git,
    #[serde(rename = "OCIRepository")]
    Oci,
    #[serde(rename = "HelmRepository")]
    Helm,
}

impl Action for Source {
    fn summary(&self) -> String {
        format!("source {}", self.name)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        outline.require_repositories(&json!(self.spec).to_string())
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        let (lab, mut spec) = (&stage.lab, stage.with_addresses(&self.spec)?);
        if let Some(Value::String(commit)) = spec.get_mut("ref").and_then(|reference| reference.get_mut("commit")) {
            *commit = lab.sources.git.resolve(commit).await?;
        }
        let kind = match self.kind {
            SourceKind::Git => Kind::GIT_REPOSITORY,
            SourceKind::Oci => Kind::OCI_REPOSITORY,
            SourceKind::Helm => Kind::HELM_REPOSITORY,
        };
        Driver(lab).put_source(&kustomization_id(&self.name).sibling(kind), &spec).await
    }
}
