//! The registry itself, `crane registry serve`: a child process, or on kind a container.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use testcontainers::bollard::models::PortBinding;
use testcontainers::core::IntoContainerPort;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, ImageExt};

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

/// Listens on loopback, and ends when dropped.
pub struct Backing {
    pub address: String,
    _process: Option<(Service, Port)>,
    _container: Option<ContainerAsync<GenericImage>>,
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
        Ok(Self { address: port.to_string(), _process: Some((service, port)), _container: None })
    }

    async fn container(crane: &Build, lab: &Path) -> Result<Self> {
        let image = image::name("registry", &crane.digest);
        if engine::docker(&["image", "inspect", &image], &[]).await.is_err() {
            engine::docker(&["load"], &image::wrap(&image, crane.program()?).await?).await?;
        }
        let name = format!("fluxquake-{:.12}-registry", random_token()?);
        adopt_container(lab, &name)?;
        let (repository, tag) = image.rsplit_once(':').context("the image has no tag")?;
        let request = GenericImage::new(repository, tag)
            .with_exposed_port(CONTAINER_PORT.tcp())
            .with_container_name(name)
            .with_cmd(["registry", "serve", "--address", &format!(":{CONTAINER_PORT}")])
            // The default publishes on every interface.
            .with_host_config_modifier(|config| {
                let binding = PortBinding { host_ip: Some(LOOPBACK.to_string()), host_port: None };
                config.publish_all_ports = Some(false);
                config.port_bindings = Some(HashMap::from([(format!("{CONTAINER_PORT}/tcp"), Some(vec![binding]))]));
            });
        let container = request.start().await?;
        let address = format!("{LOOPBACK}:{}", container.get_host_port_ipv4(CONTAINER_PORT).await?);
        Ok(Self { address, _process: None, _container: Some(container) })
    }
}
