//! The kind backend: one node in a container, under a name and a kubeconfig of its own.

pub mod engine;
pub mod image;
mod storage;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::json;
use tokio::process::Command;
use tokio::sync::Mutex;

use self::engine::docker;
use crate::lab::Activity;
use crate::lab::api::{Api, Endpoint};
use crate::lab::net::http::Network;
use crate::lab::net::pki::random_token;
use crate::lab::workspace::dir::adopt_container;
use crate::lab::workspace::programs::Build;
use crate::lab::workspace::service::log_path;
use crate::model::object::Kind;
use crate::model::text::tail;
use crate::model::version::Spec;
use crate::tools::process::Tethered;

/// For a scenario's own pods, which cannot count on a registry. It is made of the node's own files.
const SHELL_IMAGE: &str = "fluxquake.invalid/shell:1";
const SHELL_PROGRAMS: &str = "sh cat date head od sleep touch";

pub fn node_image(kubernetes: &Spec) -> Result<String> {
    match (std::env::var("KIND_NODE_IMAGE").ok().filter(|image| !image.is_empty()), kubernetes) {
        (_, Spec::Program { .. }) => bail!("on kind, give Kubernetes as a release or as image:NODE-IMAGE"),
        (_, Spec::Image(image)) => Ok(image.clone()),
        (Some(image), _) => Ok(image),
        (None, release) => Ok(format!("kindest/node:{release}")),
    }
}

pub struct Node {
    pub endpoint: Endpoint,
    pub network: Network,
    /// Of the container, and of the node in Kubernetes.
    name: String,
    api: Api,
    images: Mutex<HashSet<String>>,
}

impl Node {
    /// The node is removed with `dir`, however far this comes.
    pub async fn create(
        kind: &Path,
        node_image: &str,
        kubernetes: &Spec,
        dir: &Path,
        activity: &Activity,
    ) -> Result<Self> {
        let cluster = format!("fluxquake-{:.12}", random_token()?);
        let name = format!("{cluster}-control-plane");
        adopt_container(dir, &name)?;
        let (config, kubeconfig) = (dir.join("cluster.yaml"), dir.join("kind.kubeconfig"));
        std::fs::write(&config, include_str!("cluster.yaml"))?;

        activity.wait_for(format!("kind to create the cluster {cluster}"));
        let mut create = Command::new(kind);
        create.args(["create", "cluster", "--name", &cluster, "--image", node_image]).arg("--config").arg(config);
        create.arg("--kubeconfig").arg(&kubeconfig).env("KUBECONFIG", &kubeconfig);
        create.env("KIND_EXPERIMENTAL_PROVIDER", "docker").env_remove("KIND_EXPERIMENTAL_DOCKER_NETWORK");
        let log = log_path(dir, "kind");
        let created = Tethered::output(&mut create).await.context("cannot run kind")?;
        std::fs::write(&log, &created.stderr).and_then(|()| activity.logs.keep(&log))?;
        let why = tail(&String::from_utf8_lossy(&created.stderr), 3);
        ensure!(created.status.success(), "cannot create a cluster; `fluxquake tools doctor` may tell why: {why}");

        let endpoint = admin_endpoint(&kubeconfig).await?;
        let (api, network) = (Api::new(endpoint.client()?), engine::network_of(&name).await?);
        let node = Self { endpoint, network, name, api, images: Mutex::default() };
        node.require_version(kubernetes, node_image).await?;
        node.add_retaining_class().await?;
        node.import(&image::of_layer(SHELL_IMAGE, &node.shell_layer().await?, "/bin/sh")?).await?;
        let is_ready = || async {
            Ok(node.api.get(&Kind::new("Node", "").id("", &node.name)).await.ok().filter(|it| it.holds("Ready")))
        };
        activity.until_some("the node to be ready", is_ready).await?;
        Ok(node)
    }

    /// Makes a build available to pods, and returns the name of its image.
    pub async fn load(&self, program: &str, build: &Build) -> Result<String> {
        let name = image::name(program, &build.digest);
        let mut images = self.images.lock().await;
        if !images.contains(&name) {
            match &build.program {
                Some(path) => self.import(&image::wrap(&name, path).await?).await?,
                None => self.copy_from_engine(&build.digest, &name).await?,
            }
            images.insert(name.clone());
        }
        Ok(name)
    }

    /// Sends a signal to every process of a container, since the first may only be an init such as tini.
    pub async fn signal(&self, container: &str, signal: &str) -> Result<()> {
        let id = container.trim_start_matches("containerd://");
        self.ctr(&["tasks", "kill", "--all", "--signal", signal, id], &[]).await
    }

    /// An archive that is saved by id has no name, so it is given one on the way in.
    async fn copy_from_engine(&self, id: &str, name: &str) -> Result<()> {
        self.ctr(&["images", "import", "--index-name", name, "-"], &docker(&["save", id], &[]).await?).await
    }

    async fn import(&self, archive: &[u8]) -> Result<()> {
        self.ctr(&["images", "import", "-"], archive).await.context("cannot load an image into the node")
    }

    async fn shell_layer(&self) -> Result<Vec<u8>> {
        let script =
            r#"cd /; for name; do echo bin/$name; ldd bin/$name | grep -o '/[^ ]*'; done | sort -u | tar -chT -"#;
        self.exec(&[&["sh", "-c", script, "sh"], &SHELL_PROGRAMS.split(' ').collect::<Vec<_>>()[..]].concat(), &[])
            .await
    }

    /// Or the results would name a version that did not run.
    async fn require_version(&self, kubernetes: &Spec, node_image: &str) -> Result<()> {
        let running = self.api.client().apiserver_version().await?.git_version;
        ensure!(
            matches!(kubernetes, Spec::Image(_)) || running == kubernetes.to_string(),
            "the node image {node_image} runs Kubernetes {running}, not {kubernetes}; pass --kubernetes {running}"
        );
        Ok(())
    }

    async fn ctr(&self, arguments: &[&str], input: &[u8]) -> Result<()> {
        self.exec(&[&["ctr", "--namespace", "k8s.io"], arguments].concat(), input).await.map(drop)
    }

    async fn exec(&self, command: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        docker(&[&["exec", "--interactive", &self.name], command].concat(), input).await
    }
}

/// kind's own admin has a client certificate, which cannot pass through the proxy as a token does.
async fn admin_endpoint(kubeconfig: &Path) -> Result<Endpoint> {
    crate::tools::tls::provider();
    let kubeconfig = Kubeconfig::read_from(kubeconfig)?;
    let cluster =
        kubeconfig.clusters.first().and_then(|named| named.cluster.clone()).context("kind wrote no cluster")?;
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    config.proxy_url = None;
    let api = Api::new(config.try_into()?);

    let (rbac, metadata) = ("rbac.authorization.k8s.io", json!({"name": "fluxquake", "namespace": "kube-system"}));
    api.apply(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}).into()).await?;
    let binding = json!({
        "apiVersion": format!("{rbac}/v1"),
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "fluxquake"},
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "name": "fluxquake", "namespace": "kube-system"}],
    });
    api.apply(&binding.into()).await?;
    Ok(Endpoint {
        url: cluster.server.context("kind wrote no address")?,
        ca: String::from_utf8(BASE64.decode(cluster.certificate_authority_data.unwrap_or_default())?)?,
        token: api.token("kube-system", "fluxquake").await?.context("the admin's account has gone")?,
    })
}
