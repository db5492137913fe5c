//! `commit`: a change to the scenario's repository.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::text_or::TextOr;
use super::{Action, Stage};
use crate::lab::git::{Edit, RepoPath};
use crate::scenario::{Outline, Problem};

/// Writes each file, or removes it for `null`, and commits. Flux does not see the commit yet.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Commit(BTreeMap<RepoPath, Option<TextOr<Link>>>);

/// A symbolic link.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Link {
    /// Its target.
    symlink: String,
}

impl Action for Commit {
    fn summary(&self) -> String {
        format!("commit {}", crate::text::some_of(&self.0.keys().map(RepoPath::as_str).collect::<Vec<_>>()))
    }

    fn validate(&self, _: &mut Outline) -> Result<(), Problem> {
        let written: BTreeMap<&Path, _> =
            self.0.iter().filter(|(_, new)| new.is_some()).map(|(p, _)| (p.as_ref(), p)).collect();
        match written.keys().find_map(|path| path.ancestors().skip(1).find_map(|folder| written.get(folder))) {
            Some(path) => Err(Problem::new(format!("`{path}` is written both as a file and as a folder")).at(path)),
            None => Ok(()),
        }
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        let edits = self.0.iter().map(|(path, content)| match content {
            Some(TextOr::Text(text)) => (path.as_str(), Edit::Write(text.as_bytes())),
            Some(TextOr::Other(link)) => (path.as_str(), Edit::Link(&link.symlink)),
            None => (path.as_str(), Edit::Remove),
        });
        lab.git.commit(&edits.collect()).await
    }
}
