//! `use`: steps from another file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Action, Stage};

/// Plays the steps of a shared file, with each `((name))` in it replaced.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Use {
    /// The shared file, relative to this file. It has `format` and `steps`, and by custom a name that starts with `_`.
    pub file: PathBuf,
    /// A value for every placeholder, and no others.
    #[serde(default)]
    pub with: BTreeMap<String, Value>,
}

impl Action for Use {
    fn summary(&self) -> String {
        format!("use {}", self.file.display())
    }

    async fn perform(&self, _: &mut Stage) -> Result<()> {
        bail!("`use` has to be expanded when the scenario is loaded")
    }
}
