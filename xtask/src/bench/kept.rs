//! A lab that stays up after its steps, in which Flux can be measured without the harness in its way.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

/// Interrupted when dropped, which lets it clean up.
pub struct Owned(pub Child);

impl Drop for Owned {
    fn drop(&mut self) {
        let _ = Command::new("sh").args(["-c", "kill -s INT $0", &self.0.id().to_string()]).status();
        let _ = self.0.wait();
    }
}

/// What a process has used so far, without its children.
pub struct Usage {
    /// In seconds.
    pub processor: f64,
    /// At its peak.
    pub mebibytes: f64,
}

impl Usage {
    /// `None` once it has ended.
    pub fn of(process: &Child) -> Option<Self> {
        let read = |file| std::fs::read_to_string(format!("/proc/{}/{file}", process.id())).ok();
        let peak: f64 = read("status")?.split("VmHWM:").nth(1)?.split_whitespace().next()?.parse().ok()?;
        let ticks: f64 = read("stat")?.split(' ').skip(13).take(2).filter_map(|field| field.parse::<f64>().ok()).sum();
        Some(Self { processor: ticks / 100.0, mebibytes: peak / 1024.0 })
    }
}

pub struct Kept {
    pub harness: Owned,
    pub kubeconfig: String,
    folder: xshell::TempDir,
}

impl Kept {
    pub fn start(shell: &Shell, fluxquake: &Path, steps: &Value) -> Result<Self> {
        let folder = shell.create_temp_dir()?;
        let scenario = json!({"format": 1, "title": "Many objects", "namespaces": ["app"], "steps": steps});
        shell.write_file(folder.path().join("many.yaml"), scenario.to_string())?;

        let mut command = Command::new(fluxquake);
        command.args(["run", "many.yaml", "--keep", "--timeout=1h", "--results=results"]).current_dir(folder.path());
        let mut harness = Owned(command.stdout(Stdio::piped()).spawn()?);
        let lines = BufReader::new(harness.0.stdout.take().context("no output")?).lines().map_while(Result::ok);
        let printed = lines.take_while(|line| !line.contains("Ctrl-C")).collect::<Vec<_>>().join("\n");
        ensure!(printed.starts_with("PASS"), "{printed}");
        let kubeconfig =
            printed.split("KUBECONFIG=").nth(1).and_then(|rest| rest.split(' ').next()).context("no lab")?;
        Ok(Self { harness, kubeconfig: kubeconfig.into(), folder })
    }

    /// For a lab whose own kustomize-controller is down. This one talks straight to the API server, as admin.
    pub fn start_unproxied_controller(&self, shell: &Shell, fluxquake: &Path) -> Result<Owned> {
        let mut controller = Command::new(cmd!(shell, "{fluxquake} tools path kustomize").quiet().read()?);
        controller.args(["--metrics-addr=0", "--health-addr=0"]).env_clear().env("TMPDIR", self.folder.path());
        controller.env("KUBECONFIG", &self.kubeconfig).env("RUNTIME_NAMESPACE", "flux-system").env("GOGC", "400");
        Ok(Owned(controller.stderr(Stdio::null()).spawn()?))
    }

    pub fn kubectl<'s>(&self, shell: &'s Shell, arguments: &str) -> xshell::Cmd<'s> {
        let (kubeconfig, kubectl) = (&self.kubeconfig, Path::new(&self.kubeconfig).with_file_name("bin/kubectl"));
        let kubectl = cmd!(shell, "{kubectl} --kubeconfig={kubeconfig} --namespace=flux-system");
        kubectl.env("HOME", self.folder.path()).args(arguments.split(' '))
    }
}
