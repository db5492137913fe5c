//! `commit`: a change to the scenario's repository.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::lab::git::Edit;
use crate::scenario::{Outline, Problem};

/// Writes each file, or removes it for `null`, and commits. Flux does not see the commit yet.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Commit(BTreeMap<RepoPath, Option<String>>);

impl Action for Commit {
    fn summary(&self) -> String {
        format!("commit {}", crate::text::some_of(&self.0.keys().map(|path| &path.0).collect::<Vec<_>>()))
    }

    fn validate(&self, _: &mut Outline) -> Result<(), Problem> {
        let written = || self.0.iter().filter(|(_, content)| content.is_some()).map(|(path, _)| &path.0);
        match written().find(|path| written().any(|other| other.starts_with(&format!("{path}/")))) {
            Some(path) => Err(Problem::new(format!("`{path}` is written both as a file and as a folder")).at(path)),
            None => Ok(()),
        }
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        let edits = self.0.iter().map(|(path, content)| {
            (path.0.as_str(), content.as_ref().map_or(Edit::Remove, |text| Edit::Write(text.as_bytes())))
        });
        lab.git.commit(&edits.collect()).await
    }
}

/// A path that stays inside the repository and outside `.git`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RepoPath(pub String);

impl FromStr for RepoPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<_> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if text.starts_with('/') || parts.contains(&"..") {
            Err(format!("`{text}` leaves the repository; write a path such as apps/a.yaml"))
        } else if parts.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            Err(format!("`{text}` is inside .git"))
        } else if parts.is_empty() || text.contains(|c: char| c.is_control() || c == '\\') {
            Err(format!("`{}` is not a path; write one such as apps/a.yaml", text.escape_debug()))
        } else {
            Ok(Self(parts.join("/")))
        }
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

crate::text::serde_as_text!(RepoPath, "A path inside the scenario's repository.");
