//! Finds, installs and caches the programs that a lab runs, and holds what else touches this machine directly:
//! child processes, TLS and the user's files.
//!
//! This file turns a [`Spec`] into paths. `origin` decides where a missing program comes from, and
//! `conda`, `go`, `download` and `image` each know one such place. Only `cache` knows the layout on disk.

mod archive;
mod cache;
mod client;
mod conda;
mod crds;
mod doctor;
mod download;
mod error;
mod go;
mod image;
pub mod input;
mod install;
mod local;
mod options;
mod origin;
mod package;
pub mod plugin;
pub mod process;
mod progress;
mod published;
mod retry;
#[cfg(test)]
mod tests;
pub mod tls;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use etcetera::BaseStrategy;
use indicatif::MultiProgress;

use self::cache::{Cache, Key};
pub use self::cache::{Cleaned, Installed};
pub use self::doctor::{Diagnosis, Severity};
pub use self::download::{PATIENCE, USER_AGENT, is_loopback};
pub use self::error::Error;
use self::error::{IoContext, Result};
pub use self::image::loopback_registry;
use self::install::Wanted;
pub use self::local::is_script;
pub use self::options::Options;
pub use self::package::{Utility, processor};
pub use self::retry::{PAUSES, is_fault_of_the_way};
use crate::model::version::{Component, Controller, Spec};

/// The programs that this user has, or can get.
pub struct Tools {
    options: Options,
    cache: Cache,
    progress: MultiProgress,
    /// A refusal is final, so the other runs of a matrix get the same answer without asking again.
    refusals: Mutex<HashMap<Key, error::Refusal>>,
    hosts: origin::Hosts,
    go_turn: tokio::sync::Mutex<()>,
    conda_turn: tokio::sync::Mutex<()>,
}

/// The programs of an embedded cluster.
#[derive(Clone, Debug)]
pub struct ControlPlane {
    pub etcd: PathBuf,
    pub api_server: PathBuf,
    pub controller_manager: PathBuf,
}

impl Tools {
    pub fn open(options: Options, progress: MultiProgress) -> Result<Self> {
        let folder = match &options.cache {
            Some(folder) => std::path::absolute(folder).at(folder)?,
            None => etcetera::choose_base_strategy().map_err(|_| Error::NoHome)?.cache_dir().join("fluxquake"),
        };
        let (refusals, hosts, go_turn, conda_turn) = Default::default();
        Ok(Self { options, cache: Cache::within(&folder), progress, refusals, hosts, go_turn, conda_turn })
    }

    /// `--crds` is left out for the controllers that have kept their own.
    pub fn cluster_flags(&self, with_own_crds: &[Controller]) -> Vec<String> {
        self.options.cluster_flags(with_own_crds)
    }

    /// The folder that fluxquake owns, which may not exist yet. Anything under `derived` in it is disposable.
    pub fn cache_dir(&self) -> &Path {
        self.cache.root()
    }

    pub fn has_read_only_cache(&self) -> bool {
        self.cache.is_read_only()
    }

    pub async fn controller(&self, controller: Controller, spec: &Spec) -> Result<PathBuf> {
        let name = controller.name();
        match spec {
            Spec::Release(version) => Ok(self.entry(Wanted::Controller(controller, version)).await?.join(name)),
            Spec::Program { path, .. } => local::program(path),
            Spec::Image(reference) => self.image_program(reference, spec, name).await,
        }
    }

    pub async fn flux(&self, spec: &Spec) -> Result<PathBuf> {
        match spec {
            Spec::Release(version) => Ok(self.entry(Wanted::Package(&package::FLUX, version)).await?.join("flux")),
            Spec::Program { path, .. } => local::program(path),
            Spec::Image(reference) => self.image_program(reference, spec, "flux").await,
        }
    }

    /// What a given folder lacks comes from the release that it stands for, or else from the default one.
    pub async fn control_plane(&self, spec: &Spec) -> Result<ControlPlane> {
        let given = given_api_server(spec)?;
        let beside = |name| program_beside(given.as_deref()?, name);
        let of_kubernetes = async {
            let api_server = self.or_released(given.clone(), spec, "kube-apiserver").await?;
            let name = "kube-controller-manager";
            Ok((api_server, self.or_released(beside(name), spec, name).await?))
        };
        let etcd = async {
            match (&self.options.etcd, beside("etcd")) {
                (Some(path), _) => local::program(path),
                (None, Some(path)) => Ok(path),
                (None, None) => Ok(self.entry(Wanted::Etcd).await?.join("etcd")),
            }
        };
        let ((api_server, controller_manager), etcd) = tokio::try_join!(of_kubernetes, etcd)?;
        Ok(ControlPlane { etcd, api_server, controller_manager })
    }

    pub async fn utility(&self, utility: Utility) -> Result<PathBuf> {
        let (package, version) = utility.pinned();
        Ok(self.entry(Wanted::Package(package, &version)).await?.join(package.name))
    }

    pub async fn kubectl(&self, kubernetes: &Spec) -> Result<PathBuf> {
        if let Ok(Some(api_server)) = given_api_server(kubernetes)
            && let Some(given) = program_beside(&api_server, "kubectl")
        {
            return Ok(given);
        }
        Ok(self.entry(Wanted::Package(&package::KUBECTL, &release_or_default(kubernetes))).await?.join("kubectl"))
    }

    /// The user's own if there is one, since it has to suit their node images.
    pub async fn kind(&self) -> Result<PathBuf> {
        match which::which("kind") {
            Ok(program) => Ok(program),
            Err(_) => self.utility(Utility::Kind).await,
        }
    }

    /// `sha256:…` of a program. The cache already knows those of its own.
    pub fn digest(&self, program: &Path) -> Result<String> {
        Ok(format!("sha256:{}", cache::sha256_of(program).at(program)?))
    }

    /// The program that stands for a component. For Kubernetes, that is the API server.
    pub async fn path(&self, component: Component, spec: &Spec) -> Result<PathBuf> {
        match component {
            Component::Kustomize => self.controller(Controller::Kustomize, spec).await,
            Component::Source => self.controller(Controller::Source, spec).await,
            Component::Helm => self.controller(Controller::Helm, spec).await,
            Component::Flux => self.flux(spec).await,
            Component::Kubernetes => Ok(tokio::try_join!(self.control_plane(spec), self.kubectl(spec))?.0.api_server),
        }
    }

    pub fn installed(&self) -> Result<Vec<Installed>> {
        self.cache.list()
    }

    /// Removes leftovers and derived data, and with `all` the installed programs too.
    pub fn clean(&self, all: bool) -> Result<Cleaned> {
        self.cache.clean(all)
    }

    /// As multi-document YAML.
    pub async fn crds(&self, controller: Controller, spec: &Spec) -> Result<String> {
        if let Some(path) = self.options.crds_of(controller) {
            return crds::read(controller, path);
        }
        self.own_crds(controller, spec).await
    }

    /// Those of its checkout or its release, whatever `--crds` says.
    pub async fn own_crds(&self, controller: Controller, spec: &Spec) -> Result<String> {
        if let Spec::Program { path, .. } = spec
            && let Some(found) = crds::above(controller, path)?
        {
            return Ok(found);
        }
        let version = spec.version().ok_or_else(|| Error::UnknownCrds { controller, spec: spec.clone() })?;
        // A controller's entry holds its CRDs, but they alone are no reason to build it.
        let whole = Wanted::Controller(controller, &version);
        let wanted = if self.cached(whole).is_some() { whole } else { Wanted::Crds(controller, &version) };
        crds::installed(&self.entry(wanted).await?)
    }

    async fn or_released(&self, given: Option<PathBuf>, spec: &Spec, program: &str) -> Result<PathBuf> {
        if let Some(path) = given {
            return Ok(path);
        }
        Ok(self.entry(Wanted::Package(&package::KUBERNETES, &release_or_default(spec))).await?.join(program))
    }
}

fn given_api_server(kubernetes: &Spec) -> Result<Option<PathBuf>> {
    match kubernetes {
        Spec::Release(_) => Ok(None),
        Spec::Program { path, .. } if path.is_dir() => local::program(&path.join("kube-apiserver")).map(Some),
        Spec::Program { path, .. } => local::program(path).map(Some),
        Spec::Image(_) => Err(Error::KubernetesImage),
    }
}

fn program_beside(program: &Path, name: &str) -> Option<PathBuf> {
    local::program(&program.with_file_name(name)).ok()
}

fn release_or_default(kubernetes: &Spec) -> semver::Version {
    kubernetes.version().or_else(|| Component::Kubernetes.default_spec().version()).expect("defaults are releases")
}

/// Whether the controller has a checkout or a release that says what its CRDs are.
pub fn has_own_crds(controller: Controller, spec: &Spec) -> bool {
    spec.version().is_some() || spec.path().is_some_and(|path| !matches!(crds::above(controller, path), Ok(None)))
}

/// Runs file work that takes too long for an async thread.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
