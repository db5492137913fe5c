//! `branch` and `tag`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::scenario::{Outline, Problem};

/// Makes this the branch that later commits go to. A new branch starts at the latest commit.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Branch(String);

/// Tags the latest commit.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Tag(String);

impl Action for Branch {
    fn summary(&self) -> String {
        format!("branch {}", self.0)
    }

    fn validate(&self, _: &mut Outline) -> Result<(), Problem> {
        validate(&self.0)
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.sources.git.switch(&self.0).await
    }
}

impl Action for Tag {
    fn summary(&self) -> String {
        format!("tag {}", self.0)
    }

    fn validate(&self, _: &mut Outline) -> Result<(), Problem> {
        validate(&self.0)
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.sources.git.tag(&self.0).await
    }
}

fn validate(name: &str) -> Result<(), Problem> {
    let is_plain =
        name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "-_./+".contains(c));
    if is_plain && !name.contains("..") {
        return Ok(());
    }
    Err(Problem::new(format!("`{name}` is not a name for a ref"))
        .at(name)
        .help("write one such as v1.0.0 or release/next"))
}
