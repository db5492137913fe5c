//! Runs the real program in a folder of its own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

/// Applies one ConfigMap.
pub const SYNCED: &str = "
  - commit: {a.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}'}
  - kustomization: {name: apps}";

/// A scenario that is `known` on source-controller v1.10.1, and passes on the default.
pub const SYMLINK: &str = "checkout/symlink-pinned-commit";

pub struct Bench(TempDir);

pub struct Report {
    pub exit: i32,
    pub runs: Vec<Value>,
    pub json: Value,
    pub printed: String,
}

impl Bench {
    pub fn new() -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        fs::create_dir(bench.labs()).unwrap();
        bench
    }

    /// With `./manager`, a shell script in which `"$0"` is the real kustomize-controller.
    pub fn wrapping(script: &str) -> Self {
        let bench = Self::new();
        let script = script.replace("\"$0\"", bench.program("kustomize").to_str().unwrap());
        bench.executable("manager", format!("#!/bin/sh\n{script}"));
        bench
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The program's temporary folder.
    pub fn labs(&self) -> PathBuf {
        self.path().join("labs")
    }

    /// Writes `NAME.yaml` with the namespace `app`, these top-level keys and these steps.
    pub fn scenario(&self, name: &str, keys: &str, steps: &str) -> &Self {
        let text = format!("format: 1\ntitle: {name}\nnamespaces: [app]\n{keys}\nsteps:{steps}\n");
        fs::write(self.path().join(format!("{name}.yaml")), text).unwrap();
        self
    }

    pub fn executable(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), content).unwrap();
        fs::set_permissions(self.path().join(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn command(&self) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_fluxquake"))
    }

    /// No test contacts the host of a release, unless the variable asks for that.
    pub fn command_of(&self, program: &str) -> Command {
        let source = std::env::var("FLUXQUAKE_INSTALL_FROM").unwrap_or("packages".into());
        let mut command = Command::new(program);
        command.current_dir(self.path()).env("TMPDIR", self.labs()).env("FLUXQUAKE_INSTALL_FROM", source);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Report {
        self.json(&[&["run", "--results=results", "--jobs=1"], arguments].concat())
    }

    pub fn json(&self, arguments: &[&str]) -> Report {
        self.json_with(&[], arguments)
    }

    pub fn json_with(&self, variables: &[(&str, &str)], arguments: &[&str]) -> Report {
        let output =
            self.command().envs(variables.iter().copied()).args(arguments).arg("--output=json").output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        println!("{printed}");
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(report["format"], 1);
        let runs = report["runs"].as_array().cloned().unwrap_or_default();
        Report { exit: output.status.code().unwrap(), runs, json: report, printed }
    }

    /// The `/proc` folders of the processes that work in one of its labs.
    pub fn processes(&self) -> Vec<PathBuf> {
        let all = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
        all.filter(|process| fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd.starts_with(self.labs()))).collect()
    }

    /// Where an installed program is.
    pub fn program(&self, which: &str) -> PathBuf {
        let output = self.command().args(["tools", "path", which]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// A tar archive with that program as `/manager`.
    pub fn layer(&self, which: &str) -> PathBuf {
        let path = self.path().join("layer.tar");
        let mut archive = tar::Builder::new(fs::File::create(&path).unwrap());
        archive.append_path_with_name(self.program(which), "manager").unwrap();
        archive.finish().unwrap();
        path
    }
}

impl Report {
    /// Each run as "outcome: failed checks".
    pub fn verdicts(&self) -> Vec<String> {
        let verdict = |run: &Value| {
            let failed: Vec<_> = run["failed"].as_array().unwrap().iter().map(|id| id.as_str().unwrap()).collect();
            format!("{}: {}", run["outcome"].as_str().unwrap(), failed.join(" ")).trim_end_matches(": ").to_owned()
        };
        self.runs.iter().map(verdict).collect()
    }

    pub fn saved(&self, run: usize) -> &Path {
        Path::new(self.runs[run]["saved"].as_str().unwrap())
    }

    pub fn events(&self, run: usize) -> Vec<Value> {
        let saved: Value = serde_json::from_slice(&fs::read(self.saved(run).join("history.json")).unwrap()).unwrap();
        saved["history"].as_array().unwrap().iter().map(|entry| entry["event"].clone()).collect()
    }
}

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn send(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// A server that a test has started. It ends with the test, also with one that fails.
pub struct Server(pub Child);

impl Server {
    /// Reads the port from the first line of `log` that has `words` before it.
    pub fn start(mut command: Command, log: &Path, words: &str) -> (Self, u16) {
        let file = fs::File::create(log).unwrap();
        let server = Self(command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap());
        let port = || fs::read_to_string(log).ok()?.split_once(words)?.1.split_once(['.', '\n'])?.0.parse().ok();
        eventually("the server to name its port", || port().is_some());
        (server, port().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
