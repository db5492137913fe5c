//! `publish`: the latest commit goes to the OCI registry.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::lab::sources::registry::LATEST;
use crate::model::repo_path::RepoPath;
use crate::scenario::{Outline, Problem};

/// Pushes files of the latest commit to the lab's registry, as `flux push artifact` does. Flux does not see them yet.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Publish {
    /// The folder that becomes the artifact's root. The whole repository if left out.
    path: Option<RepoPath>,
    /// `latest` if left out.
    tag: Option<String>,
}

impl Publish {
    fn tag(&self) -> &str {
        self.tag.as_deref().unwrap_or(LATEST)
    }
}

impl Action for Publish {
    fn summary(&self) -> String {
        format!("publish {}", self.tag())
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        outline.extras.registry = true;
        let tag = self.tag();
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if tag.len() <= 128 && tag.starts_with(is_word) && tag.chars().all(|c| is_word(c) || ".-".contains(c)) {
            return Ok(());
        }
        Err(Problem::new(format!("`{tag}` is not a tag")).at(tag).help("write one such as latest or v1.0.0"))
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        let files = lab.sources.git.latest_files(self.path.as_ref()).await?;
        lab.sources.registry().await?.publish(self.tag(), files).await
    }
}
