//! Runs the real program in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// Applies one ConfigMap.
pub const SYNCED: &str = "
  - commit: {a.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}'}
  - kustomization: {name: apps}";

pub struct Bench(TempDir);

pub struct Report {
    pub exit: i32,
    pub runs: Vec<Value>,
    pub printed: String,
}

impl Bench {
    pub fn new() -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        fs::create_dir(bench.labs()).unwrap();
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

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fluxquake"));
        command.current_dir(self.path()).env("TMPDIR", self.labs());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Report {
        let mut command = self.command();
        let output =
            command.args(["run", "--output=json", "--results=results", "--jobs=1"]).args(arguments).output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        println!("{printed}");
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(report["format"], 1);
        Report { exit: output.status.code().unwrap(), runs: report["runs"].as_array().unwrap().clone(), printed }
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
