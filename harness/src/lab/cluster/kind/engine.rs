//! The user's Docker engine, through its own command, which knows their contexts and logins.

use std::ffi::OsStr;
use std::io;
use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use crate::lab::net::http::{LOOPBACK, Network};
use crate::lab::workspace::command::{stdout, stdout_from};
use crate::tools::process::Tethered;
use crate::tools::{self, Diagnosis, Severity};

/// What kind's documentation asks for.
const INOTIFY_LIMITS: [(&str, u64); 2] = [("max_user_watches", 524_288), ("max_user_instances", 512)];

pub async fn docker(arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    stdout_from(Command::new("docker").args(arguments), input).await
}

pub async fn ask(arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8(docker(arguments, &[]).await?)?.trim().into())
}

/// Returns its version.
pub async fn require() -> Result<String> {
    let version = stdout(Command::new("docker").args(["version", "--format", "{{.Server.Version}}"])).await;
    let version =
        version.context("the kind backend needs a Docker engine, and none answers; start one or set DOCKER_HOST")?;
    Ok(String::from_utf8(version)?.trim().into())
}

/// The engine's own copy if it has one, as after `docker build`. Otherwise the image is pulled.
pub async fn image_id(reference: &str) -> Result<String> {
    let inspect = ["image", "inspect", "--format", "{{.Id}}", "--", reference];
    if let Ok(id) = ask(&inspect).await {
        return Ok(id);
    }
    let pulled = Tethered::output(Command::new("docker").args(["pull", "--quiet", "--", reference])).await?;
    let why = crate::model::text::tail(&String::from_utf8_lossy(&pulled.stderr), 3);
    if ["manifest unknown", "not found", "denied"].iter().any(|words| why.contains(words)) {
        return Err(tools::Error::Unavailable { what: reference.into(), why }.into());
    }
    ensure!(pulled.status.success(), "cannot pull {reference}: {why}");
    ask(&inspect).await
}

/// How a container on kind's network, and the pods in it, reach this machine.
pub async fn network_of(container: &str) -> Result<Network> {
    let gateway = ask(&["inspect", "--format", "{{.NetworkSettings.Networks.kind.Gateway}}", container]).await?;
    Ok(network_behind(gateway.parse().with_context(|| format!("{container} has no IPv4 gateway"))?))
}

/// Under Docker Desktop the gateway is a virtual machine, which forwards one name to this machine's loopback.
fn network_behind(gateway: IpAddr) -> Network {
    match std::net::TcpListener::bind((gateway, 0)) {
        Ok(_) => Network::at(gateway),
        Err(_) => Network { bind: LOOPBACK, host: "host.docker.internal".into() },
    }
}

/// Which engine this is, for a later `remove_container`. Empty for the default one.
pub fn address() -> String {
    std::env::var("DOCKER_HOST").unwrap_or_default()
}

/// Blocks, so that it can run when a lab is dropped. A container that does not exist is no error.
pub fn remove_container(address: &str, name: &OsStr) -> io::Result<()> {
    let mut docker = std::process::Command::new("docker");
    docker.env("DOCKER_HOST", address).args(["rm", "--force", "--volumes"]).arg(name);
    // In a group of its own, so that a second Ctrl-C does not cut it short.
    let output = std::os::unix::process::CommandExt::process_group(&mut docker, 0).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if output.status.success() && !complaint.contains("connect") || complaint.contains("No such container") {
        Ok(())
    } else {
        Err(io::Error::other(complaint.into_owned()))
    }
}

/// Whether kind can work here. `missing` is how bad it is if not.
pub async fn examine(missing: Severity) -> [Diagnosis; 2] {
    let (health, detail) = match require().await {
        Ok(version) => (Severity::Ok, format!("engine {version}")),
        Err(error) => (missing, format!("{error:#}")),
    };
    let limit = |name: &str| std::fs::read_to_string(format!("/proc/sys/fs/inotify/{name}")).ok()?.trim().parse().ok();
    [Diagnosis { check: "docker", health, detail }, examine_inotify(limit)]
}

fn examine_inotify(limit: impl Fn(&str) -> Option<u64>) -> Diagnosis {
    let low = INOTIFY_LIMITS.iter().filter(|(name, wanted)| limit(name).is_some_and(|limit| limit < *wanted));
    let (health, detail) = match low.map(|(name, wanted)| format!(" fs.inotify.{name}={wanted}")).collect::<String>() {
        settings if settings.is_empty() => (Severity::Ok, "the limits suit kind".into()),
        settings => (
            Severity::Note,
            format!("kind's nodes may fail with \"too many open files\"; if so: sudo sysctl{settings}"),
        ),
    };
    Diagnosis { check: "inotify", health, detail }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gateway_that_is_not_this_machine_means_docker_desktop() {
        let desktop = network_behind("192.0.2.1".parse().unwrap());
        assert_eq!((desktop.bind, desktop.host.as_str()), (LOOPBACK, "host.docker.internal"));
        assert_eq!(network_behind(LOOPBACK).host, "127.0.0.1");
    }

    #[test]
    fn a_low_inotify_limit_comes_with_its_remedy() {
        assert!(examine_inotify(|name| name.ends_with("instances").then_some(128)).detail.ends_with("instances=512"));
        assert_eq!(examine_inotify(|_| Some(1 << 20)).health, Severity::Ok);
    }
}
