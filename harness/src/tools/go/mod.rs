//! Builds a released controller from its Go module.
//!
//! `go install` refuses modules that have `replace` lines, as Flux's do. So the controller is built as a
//! tool of an empty module that repeats those lines, which gives it the dependencies of the release.

mod module;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::Deserialize;
use tokio::process::Command;

use self::module::{GoMod, toolchain};
use super::cache::Staging;
use super::client::{self, Reply};
use super::error::{Error, IoContext, Result};
use crate::model::version::{Controller, parse_release};

/// Data for a debugger would take a tenth of the time. Stack traces do not need it.
const FLAGS: [&str; 4] = ["-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-ldflags=-w"];

pub fn find() -> Result<PathBuf> {
    which::which("go").map_err(|_| Error::NoClient("Go"))
}

/// The versions that the module proxy lists.
pub async fn listed(go: &Path, controller: Controller) -> Result<Vec<Version>> {
    let mut go = Command::new(go);
    go.args(["list", "-m", "-versions", &module(controller)]).current_dir("/");
    let reply = client::run(go.env("GOTOOLCHAIN", "local").env("GOWORK", "off")).await?.checked()?;
    Ok(reply.stdout.split_whitespace().filter_map(parse_release).collect())
}

fn module(controller: Controller) -> String {
    format!("github.com/fluxcd/{controller}")
}

/// One release of a controller, and a Go that is new enough for it.
pub struct Release<'a> {
    go: PathBuf,
    toolchain: String,
    controller: Controller,
    version: &'a Version,
    staging: &'a Staging,
}

/// What `go list -m` and `go mod download` say about a module. Each gives only some of it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Description {
    go_mod: String,
    dir: PathBuf,
    error: String,
}

impl<'a> Release<'a> {
    pub async fn resolve(
        go: PathBuf,
        controller: Controller,
        version: &'a Version,
        staging: &'a Staging,
    ) -> Result<Self> {
        staging.progress.step("fetching its Go module");
        let go_mod = staging.scratch().join("go.mod");
        std::fs::write(&go_mod, "module build\n\ngo 1.21\n").at(&go_mod)?;
        let mut release = Self { go, toolchain: "local".into(), controller, version, staging };
        let local = release.go(&["env", "GOVERSION"]).await?.checked()?.stdout;
        // Unlike a download, this works with a Go that is too old for the module.
        let file = release.describe(["list", "-m"]).await?.go_mod;
        if let Some(newer) = toolchain(local.trim(), &std::fs::read_to_string(&file).at(&file)?)? {
            staging.progress.step(&format!("using {newer}, since {} is too old for it", local.trim()));
            release.toolchain = newer;
            // Fetched by itself, so that a toolchain that cannot be had is not taken for a refused release.
            release.go(&["version"]).await?.checked()?;
        }
        Ok(release)
    }

    /// The folder of its source, in Go's module cache.
    pub async fn source(&self) -> Result<PathBuf> {
        Ok(self.describe(["mod", "download"]).await?.dir)
    }

    /// Adds the program to the entry.
    pub async fn build(&self) -> Result<()> {
        self.staging.progress.hint("building it from source takes some minutes, once");
        let file = self.describe(["mod", "download"]).await?.go_mod;
        let go_mod: GoMod = self.go(&["mod", "edit", "-json", &file]).await?.checked()?.json()?;
        for replacement in go_mod.replacements() {
            self.go(&["mod", "edit", "-replace", &replacement]).await?.checked()?;
        }

        self.staging.progress.step("fetching its dependencies");
        let reply = self.go(&["get", "-tool", &self.query()]).await?;
        if !reply.succeeded() && is_refusal(&reply.stderr) {
            let needed = refused_module(&reply.stderr).unwrap_or("a module");
            return Err(self.refusal(&format!("the Go module proxy refuses {needed}, which it needs")).await);
        }
        reply.checked()?;

        self.compile().await
    }

    async fn compile(&self) -> Result<()> {
        let (module, progress) = (module(self.controller), &self.staging.progress);
        let list = [&["list", "-deps", "-f", "{{if .Stale}}{{.ImportPath}}{{end}}"], &FLAGS[..], &[&module]].concat();
        let listed = self.go(&list).await?.checked()?.stdout;
        let mut uncompiled: HashSet<_> = listed.split_whitespace().collect();
        let total = uncompiled.len();
        progress.count("compiling", 0, total);

        let mut build = self.command(&[&["build", "-v"], &FLAGS[..]].concat());
        build.arg("-o").arg(self.staging.contents().join(self.controller.name())).arg(&module);
        let is_progress = |package: &str| {
            let is_listed = uncompiled.remove(package);
            if is_listed {
                progress.count("compiling", total - uncompiled.len(), total);
            }
            is_listed
        };
        client::follow(&mut build, is_progress).await?.checked().map(drop)
    }

    async fn describe(&self, [command, subcommand]: [&str; 2]) -> Result<Description> {
        let reply = self.go(&[command, subcommand, "-json", &self.query()]).await?;
        if reply.succeeded() {
            return reply.json();
        }
        let error = reply.json().map_or_else(|_| reply.stderr.clone(), |module: Description| module.error);
        Err(if is_refusal(&error) {
            self.refusal("the Go module proxy refuses it").await
        } else {
            reply.failure_saying(&error)
        })
    }

    async fn refusal(&self, why: &str) -> Error {
        Error::refused(
            self.controller.name(),
            self.version,
            why,
            listed(&self.go, self.controller).await.unwrap_or_default(),
        )
    }

    async fn go(&self, arguments: &[&str]) -> Result<Reply> {
        client::run(&mut self.command(arguments)).await
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut go = Command::new(&self.go);
        go.args(arguments).current_dir(self.staging.scratch()).env_remove("GOOS").env_remove("GOARCH");
        go.env("GOTOOLCHAIN", &self.toolchain).env("GOWORK", "off").env("CGO_ENABLED", "0");
        // A killed build leaves its temporary files, which `tools clean` can find here.
        go.env("GOTMPDIR", self.staging.scratch());
        go
    }

    fn query(&self) -> String {
        format!("{}@v{}", module(self.controller), self.version)
    }
}

/// Whether `go` was told no, rather than failing to ask.
fn is_refusal(message: &str) -> bool {
    [": 403 Forbidden", ": 404 Not Found", ": 410 Gone", "unknown revision"].iter().any(|sign| message.contains(sign))
}

/// From a line such as `PACKAGE: MODULE@VERSION: reading URL: 403 Forbidden`.
fn refused_module(message: &str) -> Option<&str> {
    let (before, _) = message.lines().filter(|line| is_refusal(line)).find_map(|line| line.split_once(": reading "))?;
    before.split_whitespace().next_back()
}
