//! Builds a released controller from its Go module.
//!
//! `go install` refuses modules that have `replace` lines, as Flux's do. So the controller is built as a
//! tool of an empty module that repeats those lines, which gives it the dependencies of the release.

mod module;

use std::path::{Path, PathBuf};

use semver::Version;
use serde::Deserialize;
use tokio::process::Command;

use self::module::{GoMod, toolchain};
use super::cache::Staging;
use super::client::{self, Reply};
use super::error::{Error, IoContext, Result};
use crate::version::{Controller, parse_release};

pub struct Go {
    pub program: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Download {
    dir: Option<PathBuf>,
    #[serde(default)]
    error: String,
}

impl Go {
    pub fn find() -> Result<Self> {
        which::which("go").map(|program| Self { program }).map_err(|_| Error::NoClient("Go"))
    }

    /// The folder of a release's source, in Go's module cache.
    pub async fn source(&self, controller: Controller, version: &Version, staging: &Staging) -> Result<PathBuf> {
        staging.progress.step("fetching its Go module");
        let go = Workspace::create(self, controller, version, staging)?;
        let reply = go.run(&["mod", "download", "-json", &go.release()]).await?;
        match reply.json()? {
            // An error beside a folder only says that this Go is too old to build what it fetched.
            Download { dir: Some(folder), .. } => Ok(folder),
            Download { error, .. } if is_refusal(&error) => Err(go.refusal("the Go module proxy refuses it").await),
            Download { error, .. } => Err(reply.failure_saying(&error)),
        }
    }

    /// Builds the release whose [`source`](Self::source) is in `folder`.
    pub async fn build(
        &self,
        controller: Controller,
        version: &Version,
        folder: &Path,
        staging: &Staging,
    ) -> Result<()> {
        let mut go = Workspace::create(self, controller, version, staging)?;
        let file = folder.join("go.mod");
        let local = go.run(&["env", "GOVERSION"]).await?.checked()?.stdout;
        if let Some(newer) = toolchain(local.trim(), &std::fs::read_to_string(&file).at(&file)?)? {
            staging.progress.step(&format!("switching to {newer}, since {} is too old for it", local.trim()));
            go.toolchain = newer;
        }
        let release: GoMod = go.run(&["mod", "edit", "-json", &file.to_string_lossy()]).await?.checked()?.json()?;
        for replacement in release.replacements() {
            go.run(&["mod", "edit", "-replace", &replacement]).await?.checked()?;
        }

        staging.progress.step("fetching its dependencies");
        let reply = go.run(&["get", "-tool", &go.release()]).await?;
        if !reply.succeeded() && is_refusal(&reply.stderr) {
            return Err(go.refusal("the Go module proxy refuses a module that it needs").await);
        }
        reply.checked()?;

        staging.progress.step("compiling, which takes minutes the first time");
        let program = staging.contents().join(controller.name());
        let build = ["build", "-trimpath", "-buildvcs=false", "-o", &program.to_string_lossy(), &go.module()];
        go.run(&build).await?.checked().map(drop)
    }
}

/// The empty module in which `go` runs.
struct Workspace<'a> {
    go: &'a Go,
    controller: Controller,
    version: &'a Version,
    folder: PathBuf,
    toolchain: String,
}

impl<'a> Workspace<'a> {
    fn create(go: &'a Go, controller: Controller, version: &'a Version, staging: &Staging) -> Result<Self> {
        let folder = staging.scratch();
        std::fs::write(folder.join("go.mod"), "module build\n\ngo 1.21\n").at(&folder)?;
        Ok(Self { go, controller, version, folder, toolchain: "local".into() })
    }

    fn module(&self) -> String {
        format!("github.com/fluxcd/{}", self.controller)
    }

    fn release(&self) -> String {
        format!("{}@v{}", self.module(), self.version)
    }

    async fn run(&self, arguments: &[&str]) -> Result<Reply> {
        let mut go = Command::new(&self.go.program);
        go.args(arguments).current_dir(&self.folder).env_remove("GOOS").env_remove("GOARCH");
        go.env("GOTOOLCHAIN", &self.toolchain).env("GOWORK", "off").env("CGO_ENABLED", "0");
        // A killed build leaves its temporary files, which `tools clean` can find here.
        client::run(go.env("GOTMPDIR", &self.folder)).await
    }

    async fn refusal(&self, why: &str) -> Error {
        let listing = self.run(&["list", "-m", "-versions", &self.module()]).await;
        let listed = listing.iter().flat_map(|reply| reply.stdout.split_whitespace()).filter_map(parse_release);
        Error::refused(self.controller.name(), self.version, why, listed.collect())
    }
}

/// Whether `go` was told no, rather than failing to ask.
fn is_refusal(message: &str) -> bool {
    [": 403 Forbidden", ": 404 Not Found", ": 410 Gone", "unknown revision"].iter().any(|sign| message.contains(sign))
}
