//! Installs ready-made programs from conda-forge.

use std::path::PathBuf;

use semver::Version;
use serde_json::Value;
use tokio::process::Command;

use super::cache::Staging;
use super::client;
use super::error::{Error, IoContext, Result};
use super::package::Package;

/// Whatever channels the user has configured, only this one is asked.
const CHANNEL: [&str; 3] = ["--override-channels", "--channel", "conda-forge"];

pub struct Conda {
    pub program: PathBuf,
}

impl Conda {
    pub fn find() -> Result<Self> {
        let program = ["micromamba", "mamba", "conda"].into_iter().find_map(|name| which::which(name).ok());
        program.map(|program| Self { program }).ok_or(Error::NoClient("micromamba, mamba or conda"))
    }

    pub async fn install(&self, package: &Package, version: &Version, staging: &Staging) -> Result<()> {
        staging.progress.step("fetching from conda-forge");
        let prefix = staging.scratch().join("prefix");
        let mut create = Command::new(&self.program);
        // These are self-contained Go programs, so neither their dependencies nor their prefix is needed.
        create.args(["create", "--yes", "--no-deps"]).args(CHANNEL).arg("--prefix").arg(&prefix);
        create.args(package.conda.iter().map(|name| format!("{name}=={version}")));
        let reply = client::run(&mut create).await?;
        if !reply.succeeded() {
            return Err(self.refusal(package, version, &reply.stderr).await.unwrap_or_else(|| reply.failure()));
        }
        for program in package.programs {
            // A copy, since the file in the prefix is a hard link into the client's own cache.
            let source = prefix.join("bin").join(program);
            tokio::fs::copy(&source, staging.contents().join(program)).await.at(&source)?;
        }
        // Takes the prefix off the user's list of environments. Its files go with the scratch folder either way.
        let _ = client::run(Command::new(&self.program).args(["env", "remove", "--yes", "--prefix"]).arg(prefix)).await;
        Ok(())
    }

    pub async fn listed(&self, package: &Package) -> Result<Vec<Version>> {
        let mut search = Command::new(&self.program);
        search.args(["search", "--json"]).args(CHANNEL).args(package.conda.first());
        Ok(versions(&client::run(&mut search).await?.json()?))
    }

    /// Whether a failed install was refused. The clients word that differently, but their listings agree.
    async fn refusal(&self, package: &Package, version: &Version, stderr: &str) -> Option<Error> {
        let listed = self.listed(package).await.ok()?;
        let why = if listed.is_empty() {
            return None;
        } else if !listed.contains(version) {
            "conda-forge does not offer it"
        } else if stderr.lines().any(is_refused_download) {
            "conda-forge lists it but refuses the download"
        } else {
            return None;
        };
        Some(Error::refused(package.name, version, why, listed))
    }
}

fn is_refused_download(line: &str) -> bool {
    let has_status = line.split([' ', '(', ')', '[', ']', ':']).any(|word| ["403", "404", "410"].contains(&word));
    has_status && !line.contains("repodata")
}

/// Every version in a search result. conda and mamba nest their records differently.
fn versions(found: &Value) -> Vec<Version> {
    match found {
        Value::Array(items) => items.iter().flat_map(versions).collect(),
        Value::Object(fields) => match fields.get("version").and_then(Value::as_str) {
            Some(version) => version.parse().into_iter().collect(),
            None => fields.values().flat_map(versions).collect(),
        },
        _ => Vec::new(),
    }
}
