//! The lines of Go that have changed in a controller's checkout.

use std::path::Path;

use anyhow::{Context, Result};

use super::{Profile, output_of};
use crate::results::Lines;

pub struct Changes {
    /// The import path of the checkout.
    module: String,
    lines: Lines,
}

impl Changes {
    /// Those since `revision`, also uncommitted ones, in the checkout that `program` lies in.
    pub async fn since(revision: &str, program: &Path) -> Result<Self> {
        let program = std::path::absolute(program)?;
        let checkout = program.ancestors().find(|folder| folder.join("go.mod").is_file());
        let checkout = checkout.with_context(|| format!("{} is not in a Go checkout", program.display()))?;
        let module = std::fs::read_to_string(checkout.join("go.mod"))?;
        let module = module.lines().find_map(|line| line.strip_prefix("module ")).context("go.mod names no module")?;

        let code = ["--", "*.go", ":!*_test.go"];
        let options = ["diff", "--unified=0", "--relative", "--no-prefix", "--no-color", "--no-ext-diff"];
        let diff = output_of("git", &[&options[..], &["--end-of-options", revision], &code].concat(), checkout).await;
        let mut lines = added_in(&diff.with_context(|| format!("cannot tell what has changed since {revision}"))?);
        let untracked = [&["ls-files", "--others", "--exclude-standard", "-z"][..], &code].concat();
        for file in output_of("git", &untracked, checkout).await?.split_terminator('\0') {
            let count = std::fs::read_to_string(checkout.join(file))?.lines().count();
            lines.insert(file.into(), (1..=u32::try_from(count)?).collect());
        }
        Ok(Self { module: module.trim().into(), lines })
    }

    pub fn unreached(mut self, profile: &Profile) -> Lines {
        for (file, lines) in &mut self.lines {
            let import_path = format!("{}/{file}", self.module);
            lines.retain(|line| profile.lacks(&import_path, *line));
        }
        self.lines.retain(|_, lines| !lines.is_empty());
        self.lines
    }
}

/// From a diff without context.
fn added_in(diff: &str) -> Lines {
    let (mut lines, mut file) = (Lines::new(), "");
    for line in diff.lines() {
        if let Some(name) = line.strip_prefix("+++ ") {
            file = name.trim_end();
        } else if let Some((first, count)) = new_range_of(line) {
            lines.entry(file.into()).or_default().extend(first..first + count);
        }
    }
    lines
}

/// From `@@ -OLD +FIRST,COUNT @@`, in which a count of 1 is left out.
fn new_range_of(line: &str) -> Option<(u32, u32)> {
    let range = line.strip_prefix("@@ ")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    first.parse().ok().zip(count.parse().ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_added_and_changed_lines_that_did_not_run_are_left() {
        let diff =
            "--- a.go\n+++ a.go\n@@ -2 +2 @@ func\n-x\n+y\n@@ -4,0 +5,3 @@\n+a\n+b\n+c\n@@ -9,2 +11,0 @@\n-d\n-e\n";
        let profile = Profile::parse("m/a.go:1.1,5.9 3 1\nm/a.go:5.9,12.2 2 0").unwrap();
        let changes = Changes { module: "m".into(), lines: added_in(diff) };
        assert_eq!(json!(changes.unreached(&profile)), json!({"a.go": [6, 7]}));
    }
}
