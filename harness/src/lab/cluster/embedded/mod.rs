//! The embedded backend: a real control plane as child processes on loopback.

mod controller_manager;
mod seed;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use rustix::process::Signal;
use tokio::process::Command;

pub use self::controller_manager::provisioned_folder;
use super::install;
use crate::lab::api::{Api, Endpoint};
use crate::lab::net::http::LOOPBACK;
use crate::lab::net::pki::{Pki, new_key, random_token};
use crate::lab::net::port::Port;
use crate::lab::workspace::command::isolated;
use crate::lab::workspace::service::{Service, Vital, log_path};
use crate::lab::{Activity, Programs};
use crate::tools;

/// A socket file in the lab's private folder: etcd has no authentication, so it gets no port.
const ETCD: &str = "unix://etcd:0";
const READY: &str = "/readyz";
/// These two hooks wait for a second, and then find that the seed has all that they would create.
const READY_IF_SEEDED: &str = "/readyz?exclude=poststarthook/rbac/bootstrap-roles\
    &exclude=poststarthook/scheduling/bootstrap-system-priority-classes";

pub struct ControlPlane {
    endpoint: Endpoint,
    etcd: Service,
    api_server: Service,
    controller_manager: OnceLock<Service>,
    spawner: Spawner,
    _port: Port,
}

impl ControlPlane {
    /// Starts one that holds Flux's manifests.
    pub async fn start(
        own: &tools::ControlPlane,
        programs: &Programs,
        lab: &Path,
        activity: &Activity,
    ) -> Result<Self> {
        seed::copy_to(&lab.join("etcd"), own, programs, activity).await?;
        Self::boot(own, lab, READY_IF_SEEDED, &programs.api_server_flags, activity).await
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    pub async fn stop(&self) {
        for service in self.controller_manager.get().into_iter().chain([&self.api_server, &self.etcd]) {
            service.stop(Signal::KILL).await;
        }
    }

    /// Starts one on whatever the lab's `etcd` folder holds.
    async fn boot(
        programs: &tools::ControlPlane,
        lab: &Path,
        readiness: &str,
        flags: &[String],
        activity: &Activity,
    ) -> Result<Self> {
        let spawner = Spawner { lab: lab.into(), programs: programs.clone(), activity: activity.clone() };
        let port = Port::reserve()?;
        let endpoint = write_credentials(lab, &port).context("cannot write the API server's credentials")?;
        let etcd = spawner.etcd()?;
        // The API server backs off for a whole second if it dials too early.
        let socket = lab.join(ETCD.trim_start_matches("unix://"));
        activity.until(|| async { Ok((!socket.exists()).then(|| "etcd to listen".into())) }).await?;
        let api_server = spawner.api_server(&port, flags)?;

        let client = endpoint.client()?;
        let unready = || async {
            let ready = client.request_text(http::Request::get(readiness).body(Vec::new())?).await.is_ok();
            Ok((!ready).then(|| "the API server to be ready".into()))
        };
        activity.until(unready).await?;
        Ok(Self { endpoint, etcd, api_server, controller_manager: OnceLock::new(), spawner, _port: port })
    }

    /// Fills the lab's `etcd` folder with Flux's manifests, and shuts down cleanly.
    async fn prepare(own: &tools::ControlPlane, programs: &Programs, lab: &Path, activity: &Activity) -> Result<()> {
        let (plane, mut manifests) =
            tokio::try_join!(Self::boot(own, lab, READY, &[], activity), install::manifests(programs, lab))?;
        manifests.extend(controller_manager::storage_classes());
        install::apply_all(&Api::new(plane.endpoint.client()?), activity, &manifests).await?;
        plane.api_server.stop(Signal::KILL).await;
        plane.etcd.stop(Signal::TERM).await;
        Ok(())
    }
}

fn write_credentials(lab: &Path, port: &Port) -> Result<Endpoint> {
    let pki = Pki::generate(&[LOOPBACK.to_string()])?;
    let signer = new_key()?;
    let token = random_token()?;
    fs::write(lab.join("serving.crt"), pki.certificate)?;
    fs::write(lab.join("serving.key"), pki.key)?;
    fs::write(lab.join("accounts.key"), signer.serialize_pem())?;
    fs::write(lab.join("accounts.pub"), signer.public_key_pem())?;
    fs::write(lab.join("tokens.csv"), format!("{token},admin,admin,system:masters\n"))?;
    Ok(Endpoint { url: format!("https://{port}"), ca: pki.ca, token })
}

struct Spawner {
    lab: PathBuf,
    programs: tools::ControlPlane,
    activity: Activity,
}

impl Spawner {
    fn etcd(&self) -> Result<Service> {
        let peer = "unix://etcd-peer:0";
        let mut command = isolated(&self.lab, &self.programs.etcd);
        command.args(["--data-dir=etcd", "--unsafe-no-fsync", "--heartbeat-interval=10", "--election-timeout=50"]);
        command.args(["--listen-client-urls", ETCD, "--advertise-client-urls", ETCD]);
        command.args(["--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer]);
        command.arg(format!("--initial-cluster=default={peer}"));
        self.spawn("etcd", command)
    }

    fn api_server(&self, port: &Port, flags: &[String]) -> Result<Service> {
        let mut command = isolated(&self.lab, &self.programs.api_server);
        command.args([
            &format!("--etcd-servers={ETCD}"),
            &format!("--bind-address={LOOPBACK}"),
            &format!("--advertise-address={LOOPBACK}"),
            &format!("--secure-port={}", port.address().port()),
            "--tls-cert-file=serving.crt",
            "--tls-private-key-file=serving.key",
            "--token-auth-file=tokens.csv",
            "--anonymous-auth=false",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=accounts.pub",
            "--service-account-signing-key-file=accounts.key",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--endpoint-reconciler-type=none",
            "--allow-privileged=true",
            "--profiling=false",
            // From etcd 3.5 on, lists would wait up to 100 ms for that cache to hear that it is fresh.
            "--watch-cache=false",
        ]);
        command.args(flags);
        self.spawn("kube-apiserver", command)
    }

    fn spawn(&self, name: &'static str, command: Command) -> Result<Service> {
        let log = log_path(&self.lab, name);
        Service::spawn(command, &log, &self.activity, Vital { name, log: log.clone() })
    }
}
