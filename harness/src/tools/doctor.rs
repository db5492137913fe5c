//! Checks that this machine has what runs need.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tokio::process::Command;

use super::conda::Conda;
use super::error::Result;
use super::options::InstallFrom;
use super::{Tools, client, go};

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub check: &'static str,
    pub health: Severity,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Ok,
    /// Something is missing, but runs can do without it.
    Note,
    /// Runs cannot work.
    Problem,
}

impl Tools {
    pub async fn examine(&self) -> Vec<Diagnosis> {
        let git = match which::which("git") {
            Ok(program) => works(&program, "--version").await,
            Err(_) => (Severity::Problem, "not found; scenarios need it for their repositories".into()),
        };
        let conda = self.examine_client(Conda::find().map(|conda| conda.program), "--version").await;
        let go = self.examine_client(go::find(), "version").await;
        let cache = match self.cache.probe() {
            Ok(()) => (Severity::Ok, self.cache_dir().display().to_string()),
            Err(_) if self.has_read_only_cache() => {
                (Severity::Note, format!("{} is read-only, so nothing can be installed", self.cache_dir().display()))
            }
            Err(error) => (Severity::Problem, format!("{:#}", anyhow::Error::from(error))),
        };
        let mut findings = vec![("git", git), ("conda", conda), ("go", go), ("cache", cache)];
        if let Some(etcd) = &self.options.etcd {
            findings.push(("etcd", works(etcd, "--version").await));
        }
        findings.into_iter().map(|(check, (health, detail))| Diagnosis { check, health, detail }).collect()
    }

    async fn examine_client(&self, found: Result<PathBuf>, version_flag: &str) -> (Severity, String) {
        match (self.options.install_from, found) {
            (InstallFrom::Releases, _) => (Severity::Ok, "not needed, since programs come from release files".into()),
            (_, Ok(program)) => works(&program, version_flag).await,
            // Kubernetes and the controllers publish programs for Linux only.
            (InstallFrom::Auto, Err(_)) if cfg!(target_os = "linux") => {
                (Severity::Note, "not found; it is needed only if the hosts of the releases cannot be reached".into())
            }
            (InstallFrom::Auto, Err(_)) => {
                (Severity::Problem, "not found, and release files are for Linux only".into())
            }
            (InstallFrom::Packages, Err(error)) => (Severity::Problem, error.to_string()),
        }
    }
}

async fn works(program: &Path, version_flag: &str) -> (Severity, String) {
    let reply = client::run(Command::new(program).arg(version_flag).env("GOTOOLCHAIN", "local")).await;
    match reply.and_then(client::Reply::checked) {
        Ok(reply) => {
            (Severity::Ok, format!("{} ({})", program.display(), reply.stdout.lines().next().unwrap_or_default()))
        }
        Err(error) => (Severity::Problem, format!("{:#}", anyhow::Error::from(error))),
    }
}
