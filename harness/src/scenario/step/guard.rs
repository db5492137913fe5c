//! `guard`: data that a workload wrote has to survive.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::model::object::{Kind, ObjectName};
use crate::model::repo_path::RepoPath;
use crate::scenario::{Outline, Problem};

/// Takes a file that a pod has written as the canary of a PVC.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    claim: ObjectName,
    /// The file's path within the volume.
    file: RepoPath,
}

impl Action for Guard {
    fn summary(&self) -> String {
        format!("guard {} in {}", self.file, self.claim)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        if self.claim.kind != Kind::CLAIM.kind {
            return Err(Problem::new("only a PersistentVolumeClaim has files").at(&self.claim));
        }
        outline.canaries.insert(self.claim.to_string());
        Ok(())
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        let claim = lab.recorder.resolve(&self.claim).await?;
        lab.canaries.guard(&claim, self.file.as_ref(), &lab.settler.settle().await?).await
    }
}
