//! `repository`: commits go to another repository.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::scenario::{Outline, Problem};

/// Makes this the repository that later commits, branches and tags go to. A new repository is empty, at the URL
/// `((git.url.NAME))`. The first repository is called `default`.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Repository(String);

impl Action for Repository {
    fn summary(&self) -> String {
        format!("repository {}", self.0)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        let name = &self.0;
        if !(1..=63).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            let problem = Problem::new(format!("`{name}` is not a name for a repository")).at(name);
            return Err(problem.help("use at most 63 letters, digits, `-` and `_`"));
        }
        outline.select_repository(name);
        Ok(())
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.sources.git.select(&self.0).await
    }
}
