//! Starts a controller as a child process, under its own ServiceAccount.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bytes::Bytes;
use http::StatusCode;

use super::launcher::{Launch, Listener, Wiring};
use super::log::LogReader;
use crate::flux;
use crate::lab::api::Endpoint;
use crate::lab::net::http::PlainClient;
use crate::lab::net::port::Port;
use crate::lab::workspace::command::isolated;
use crate::lab::workspace::service::Service;

pub struct ProcessLauncher {
    wiring: Wiring,
    metrics: Port,
    artifacts: Port,
    client: PlainClient,
}

impl ProcessLauncher {
    pub fn new(wiring: Wiring) -> Result<Self> {
        Ok(Self { wiring, metrics: Port::reserve()?, artifacts: Port::reserve()?, client: PlainClient::default() })
    }

    pub async fn start(&self, launch: &Launch, announce: impl Fn() -> LogReader) -> Result<Option<Service>> {
        let Wiring { controller, lab, proxy, api, journal, activity, is_sealed, coverage } = &self.wiring;
        let Some(token) = api.token(flux::NAMESPACE, controller.name()).await? else { return Ok(None) };
        journal.keep_secret(&token);
        let (kubeconfig, tmp, storage) = (self.folder("kubeconfig"), self.folder("tmp"), self.folder("storage"));
        [&tmp, &storage]
            .into_iter()
            .try_for_each(fs::create_dir_all)
            .context("cannot create a controller's folders")?;
        Endpoint { token, ..proxy.clone() }.write_kubeconfig(&kubeconfig)?;

        let mut command = isolated(lab, launch.version.build.program()?);
        command.env("KUBECONFIG", kubeconfig).env("TMPDIR", tmp).env("RUNTIME_NAMESPACE", flux::NAMESPACE);
        command.envs(coverage.iter().map(|folder| ("GOCOVERDIR", folder)));
        if *is_sealed {
            // Nothing can listen on port 0, and Go reaches loopback without a proxy.
            command.env("PATH", "").envs(["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, "http://127.0.0.1:0")));
        }
        // Their defaults listen on every interface.
        command.arg(format!("--metrics-addr={}", self.metrics)).arg("--health-addr=0");
        if flux::describe(*controller).stores_artifacts() {
            command.arg(format!("--storage-addr={}", self.artifacts)).arg("--storage-path").arg(storage);
        }
        command.args(launch.arguments());
        Service::spawn(command, &self.wiring.log(), activity, announce()).map(Some)
    }

    pub fn empty_storage(&self) -> Result<()> {
        let storage = self.folder("storage");
        if storage.exists() {
            fs::remove_dir_all(storage).context("cannot empty a controller's storage")
        } else {
            Ok(())
        }
    }

    pub async fn get(&self, listener: Listener, path: &str) -> Result<(StatusCode, Bytes)> {
        let port = match listener {
            Listener::Metrics => &self.metrics,
            Listener::Artifacts => &self.artifacts,
        };
        self.client.get(&format!("http://{port}/{path}")).await
    }

    fn folder(&self, name: &str) -> PathBuf {
        self.wiring.lab.join(self.wiring.controller.name()).join(name)
    }
}
