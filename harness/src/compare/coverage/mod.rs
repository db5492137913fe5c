//! Which of a controller's statements the runs have reached, from the counters of a build with `go build -cover`.

mod changes;
mod profile;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

pub use self::changes::Changes;
pub use self::profile::Profile;
use crate::lab::workspace::command;

/// In the format of `go test -coverprofile`, which `go tool cover` reads.
const PROFILE: &str = "profile.txt";

/// The folder into which controllers write their counters.
pub struct Counters(PathBuf);

impl Counters {
    /// Counters that are there already may be another build's, so they count only if the caller `resumes`.
    pub fn at(folder: &Path, resumes: bool) -> Result<Self> {
        let open = std::fs::create_dir_all(folder).and_then(|()| std::path::absolute(folder));
        let counters = Self(open.with_context(|| format!("cannot write counters to {}", folder.display()))?);
        ensure!(
            resumes || !counters.has_any()?,
            "{} has the counters of an earlier run; name another folder",
            folder.display()
        );
        Ok(counters)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// Merges all counters into a profile, which it also leaves in the folder.
    pub async fn merge(&self) -> Result<Profile> {
        let folder = self.0.display();
        ensure!(
            self.has_any()?,
            "no controller wrote counters to {folder}; build it with `go build -cover -covermode=atomic`"
        );
        // Go splits the list of its inputs at commas, which a path may have.
        let arguments = ["tool", "covdata", "textfmt", "-i=.", "-o", PROFILE];
        output_of("go", &arguments, &self.0).await.context("cannot merge the counters")?;
        Profile::parse(&std::fs::read_to_string(self.0.join(PROFILE))?)
    }

    fn has_any(&self) -> Result<bool> {
        let mut names = std::fs::read_dir(&self.0)?.flatten().map(|entry| entry.file_name());
        Ok(names.any(|name| name.to_string_lossy().starts_with("covcounters.")))
    }
}

async fn output_of(program: &str, arguments: &[&str], folder: &Path) -> Result<String> {
    let output = command::stdout(Command::new(program).args(arguments).current_dir(folder)).await?;
    Ok(String::from_utf8_lossy(&output).into())
}
