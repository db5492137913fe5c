//! The registry itself, `crane registry serve`: a child process, or on kind a container.

use std::path::Path;

use anyhow::{Context, Result};

use crate::lab::Activity;
use crate::lab::cluster::Host;
use crate::lab::cluster::kind::{engine, image};
use crate::lab::net::http::{LOOPBACK, PlainClient};
use crate::lab::net::pki::random_token;
use crate::lab::net::port::Port;
use crate::lab::workspace::command::isolated;
use crate::lab::workspace::dir::adopt_container;
use crate::lab::workspace::programs::Build;
use crate::lab::workspace::service::{Service, Vital, log_path};

const CONTAINER_PORT: u16 = 5000;

/// Listens on loopback, and ends with the lab.
pub struct Backing {
    pub address: String,
    _process: Option<(Service, Port)>,
}

impl Backing {
    pub async fn start(host: &Host, crane: &Build, lab: &Path, activity: &Activity) -> Result<Self> {
        activity.wait_for("the registry to start");
        let backing = match host {
            Host::Embedded(_) => Self::process(crane, lab, activity)?,
            Host::Kind(_) => Self::container(crane, lab).await.context("cannot start the registry's container")?,
        };
        let (client, url) = (PlainClient::default(), format!("http://{}/v2/", backing.address));
        activity.until_some("the registry to answer", || async { Ok(client.get(&url).await.ok()) }).await?;
        Ok(backing)
    }

    fn process(crane: &Build, lab: &Path, activity: &Activity) -> Result<Self> {
        let (port, name) = (Port::reserve()?, "registry");
        let mut command = isolated(lab, crane.program()?);
        command.args(["registry", "serve", "--address", &port.to_string()]);
        let log = log_path(lab, name);
        let service = Service::spawn(command, &log, activity, Vital { name, log: log.clone() })?;
        Ok(Self { address: port.to_string(), _process: Some((service, port)) })
    }

    async fn container(crane: &Build, lab: &Path) -> Result<Self> {
        let image = image::name("registry", &crane.digest);
        if engine::docker(&["image", "inspect", &image], &[]).await.is_err() {
            engine::docker(&["load"], &image::wrap(&image, crane.program()?).await?).await?;
        }
        let name = format!("fluxquake-{:.12}-registry", random_token()?);
        adopt_container(lab, &name)?;
        let (port, inside) = (CONTAINER_PORT.to_string(), format!(":{CONTAINER_PORT}"));
        // The default publishes on every interface.
        let run = ["run", "--detach", "--name", &name, "--publish", &format!("{LOOPBACK}:{inside}"), &image];
        engine::docker(&[&run[..], &["registry", "serve", "--address", &inside]].concat(), &[]).await?;
        Ok(Self { address: engine::ask(&["port", &name, &port]).await?, _process: None })
    }
}
