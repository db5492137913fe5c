//! Paths in the scenario's repository.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use schemars::JsonSchema;
use serde_with::DeserializeFromStr;

/// A path that stays inside the repository and outside `.git`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String", description = "A path inside the scenario's repository.")]
pub struct RepoPath(String);

impl RepoPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<Path> for RepoPath {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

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
