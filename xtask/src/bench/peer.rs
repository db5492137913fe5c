//! The usual way to test the refused delete: a new kind cluster, and the same steps with kubectl.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use xshell::{Shell, cmd};

use super::{median, timed};
use crate::engine::Engine;

const CONTROLLERS: [&str; 2] = ["kustomize", "source"];

/// Seconds from nothing, and on a warm cluster. This program is started again where the engine is.
pub fn measure(shell: &Shell, fluxquake: &Path, engine: &Engine) -> Result<(f64, f64)> {
    let printed = engine.command(shell, std::env::current_exe()?).arg("peer").arg(fluxquake).quiet().read()?;
    Ok(serde_json::from_str(printed.lines().last().unwrap_or_default())?)
}

pub fn run(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let program = |name: &str| anyhow::Ok(PathBuf::from(cmd!(shell, "{fluxquake} tools path {name}").read()?));
    let folder = shell.create_temp_dir()?;
    let _inside = shell.push_dir(folder.path());
    let name = format!("fluxquake-peer-{}", std::process::id());
    shell.set_var("KUBECONFIG", folder.path().join("kubeconfig"));
    shell.set_var("GIT_CONFIG_GLOBAL", "/dev/null");
    shell.set_var("CLUSTER", &name);
    shell.set_var("FLUX", program("flux")?);
    shell.set_var("KUBECTL", program("kubernetes")?.with_file_name("kubectl"));
    for controller in CONTROLLERS {
        shell.set_var(controller.to_uppercase(), program(controller)?.with_file_name(""));
    }
    let stage = |stage: &str| {
        let script = include_str!("peer.sh");
        cmd!(shell, "bash -c {script} peer {stage}").quiet().secret().read().with_context(|| format!("in {stage}"))
    };

    let measure = || {
        stage("images")?;
        let mut cold = timed(|| {
            shell.set_var("GIT_HOST", serve_git(folder.path(), &stage("create")?)?);
            stage("test").map(drop)
        })?;
        let warm = median(5, || timed(|| stage("test").map(drop)))?;
        cold += timed(|| stage("delete").map(drop))?;
        anyhow::Ok((cold, warm))
    };
    let measured = measure();
    stage("clean")?;
    println!("{}", serde_json::to_string(&measured?)?);
    Ok(())
}

/// Serves the repositories in `root` on the cluster's own network, for as long as this process lives.
fn serve_git(root: &Path, gateway: &str) -> Result<String> {
    let server = tiny_http::Server::http((gateway, 0)).map_err(|error| anyhow!(error))?;
    let (address, root) = (server.server_addr().to_string(), root.to_owned());
    std::thread::spawn(move || server.incoming_requests().try_for_each(|request| upload(&root, request)));
    Ok(address)
}

fn upload(root: &Path, mut request: tiny_http::Request) -> Result<()> {
    let (shell, mut wants) = (Shell::new()?, Vec::new());
    request.as_reader().read_to_end(&mut wants)?;
    let repository = root.join(request.url().split('/').nth(1).filter(|name| name.starts_with("run")).unwrap_or("-"));
    let (flag, preamble) =
        if wants.is_empty() { (Some("--advertise-refs"), "001e# service=git-upload-pack\n0000") } else { (None, "") };
    let pack = cmd!(shell, "git upload-pack --stateless-rpc {flag...} {repository}").stdin(wants).output()?.stdout;
    let body = Cursor::new([preamble.as_bytes(), &pack].concat());
    Ok(request.respond(tiny_http::Response::empty(200).with_data(body, None))?)
}
