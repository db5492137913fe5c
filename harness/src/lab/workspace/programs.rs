//! The installed programs for one choice of backend and versions.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use futures::TryFutureExt;
use futures::future::try_join_all;
use itertools::Itertools;

use crate::lab::cluster::kind::{self, engine};
use crate::lab::sources::sops::LabKey;
use crate::model::backend::Backend;
use crate::model::text::sha256;
use crate::model::version::{Component, Controller, Spec, Versions};
use crate::tools::{self, ControlPlane, Tools, Utility};

/// What a scenario or a rehearsal needs besides the versions under test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Extras {
    /// The releases that it switches to.
    pub releases: Vec<(Controller, Spec)>,
    /// It is a gate's baseline, and `--crds` describes the candidate.
    pub is_baseline: bool,
    /// Its steps, or a person who looks into the lab, may call kubectl.
    pub kubectl: bool,
    /// The judge needs its commits rendered, with kustomize and perhaps helm.
    pub renders: bool,
    pub registry: bool,
    /// It commits files that SOPS has encrypted.
    pub sops: bool,
    /// It has the lab encrypt some, so Flux needs the lab's keys up to this one.
    pub age_key: Option<LabKey>,
}

pub struct Programs {
    pub versions: Versions,
    /// The SHA-256 of each program under test, or the id of its image.
    pub digests: BTreeMap<Component, String>,
    pub(in crate::lab) platform: Platform,
    pub(in crate::lab) flux: PathBuf,
    pub(in crate::lab) registry: Option<Build>,
    /// Equal for two sets of programs if a cluster that was made for one serves the other.
    pub cluster_fingerprint: String,
    /// What a command needs besides the versions to get the same cluster.
    pub cluster_flags: Vec<String>,
    /// Further flags of the embedded API server.
    pub api_server_flags: Vec<String>,
    /// Where labs keep what they have worked out from these programs.
    pub(in crate::lab) derived: PathBuf,
    pub(in crate::lab) can_keep_derived: bool,
    controllers: HashMap<(Controller, Spec), ControllerBuild>,
    kubectl: Option<PathBuf>,
    pub kustomize: Option<PathBuf>,
    /// The CLI, wherever helm-controller runs.
    pub helm: Option<PathBuf>,
    pub(in crate::lab) sops: Option<PathBuf>,
}

/// What a cluster is made of.
pub enum Platform {
    Embedded(ControlPlane),
    Kind { program: PathBuf, node_image: String },
}

/// Something that can be run.
#[derive(Clone, PartialEq, Eq)]
pub struct Build {
    /// `None` for an image in the container engine, which has the digest as its id.
    pub program: Option<PathBuf>,
    pub digest: String,
}

#[derive(Clone)]
pub struct ControllerBuild {
    pub spec: Spec,
    pub build: Build,
    /// Multi-document YAML.
    pub crds: String,
}

impl Programs {
    /// Those that are missing are installed side by side.
    pub async fn install(tools: &Tools, backend: Backend, versions: &Versions, extras: &Extras) -> Result<Self> {
        let tested: Vec<_> = versions.controllers().map(|(controller, spec)| (controller, spec.clone())).collect();
        let wanted: Vec<_> = tested.iter().chain(&extras.releases).unique().cloned().collect();
        // With the CRDs of the version under test, another version would share their faults and hide them.
        let keeps_own_crds = |key: &(Controller, Spec)| {
            (extras.is_baseline || !tested.contains(key)) && tools::has_own_crds(key.0, &key.1)
        };
        let with_own_crds = tested.iter().filter(|key| keeps_own_crds(key)).map(|key| key.0).collect_vec();
        let builds = wanted.iter().map(|key| ControllerBuild::install(tools, backend, key, keeps_own_crds(key)));
        let utility = |is_needed, utility| only_if(is_needed, tools.utility(utility));
        if backend == Backend::Kind {
            engine::require().await?;
        }
        let ((platform, platform_digests), flux, builds, kubectl, kustomize, helm, sops, crane) = tokio::try_join!(
            Box::pin(Platform::install(tools, backend, &versions.kubernetes)),
            tools.flux(&versions.flux).err_into(),
            try_join_all(builds),
            only_if(extras.kubectl, tools.kubectl(&versions.kubernetes)),
            utility(extras.renders, Utility::Kustomize),
            utility(extras.renders && versions.helm.is_some(), Utility::Helm),
            utility(extras.sops, Utility::Sops),
            utility(extras.registry, Utility::Crane),
        )?;
        let controllers: HashMap<_, _> = wanted.into_iter().zip(builds).collect();

        let mut digests: BTreeMap<_, _> =
            tested.iter().map(|key| (key.0.component(), controllers[key].build.digest.clone())).collect();
        digests.extend([(Component::Flux, tools.digest(&flux)?), (Component::Kubernetes, platform_digests[0].clone())]);
        let crds = tested.iter().map(|key| controllers[key].crds.as_str()).collect();
        Ok(Self {
            cluster_fingerprint: sha256([platform_digests.concat(), digests[&Component::Flux].clone(), crds].concat()),
            cluster_flags: tools.cluster_flags(&with_own_crds),
            api_server_flags: Vec::new(),
            registry: crane.map(|program| Build::of(tools, program)).transpose()?,
            kubectl,
            kustomize,
            helm,
            sops,
            derived: tools.cache_dir().join("derived"),
            can_keep_derived: !tools.has_read_only_cache(),
            versions: versions.clone(),
            digests,
            platform,
            flux,
            controllers,
        })
    }

    /// One of the scenario's other releases, or with `None` the version under test.
    pub fn controller(&self, controller: Controller, release: Option<&Spec>) -> Result<&ControllerBuild> {
        let spec = release.or(self.versions.get(controller.component()));
        let spec = spec.with_context(|| format!("{controller} does not run here"))?;
        self.controllers.get(&(controller, spec.clone())).with_context(|| format!("{spec} is not installed"))
    }

    /// A script's digest says nothing about the program that it starts.
    pub fn has_a_script(&self) -> bool {
        let mut programs =
            self.controllers.values().filter_map(|controller| controller.build.program.as_ref()).collect_vec();
        programs.push(&self.flux);
        if let Platform::Embedded(plane) = &self.platform {
            programs.extend([&plane.api_server, &plane.controller_manager, &plane.etcd]);
        }
        programs.into_iter().any(|program| tools::is_script(program))
    }

    pub fn running(&self) -> impl Iterator<Item = Controller> {
        self.versions.controllers().map(|(controller, _)| controller)
    }

    /// What a scenario's commands find first on their `PATH`.
    pub(super) fn on_path(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let optional = [("kubectl", &self.kubectl), ("kustomize", &self.kustomize), ("helm", &self.helm)];
        let installed = optional.into_iter().filter_map(|(name, program)| Some((name, program.as_ref()?)));
        installed.chain([("flux", &self.flux)])
    }
}

async fn only_if(
    is_needed: bool,
    install: impl Future<Output = Result<PathBuf, tools::Error>>,
) -> Result<Option<PathBuf>> {
    Ok(if is_needed { Some(Box::pin(install).await?) } else { None })
}

impl Platform {
    /// With the digests of its parts, the API server's first.
    async fn install(tools: &Tools, backend: Backend, kubernetes: &Spec) -> Result<(Self, Vec<String>)> {
        Ok(match backend {
            Backend::Embedded => {
                let plane = tools.control_plane(kubernetes).await?;
                let digests = vec![tools.digest(&plane.api_server)?, tools.digest(&plane.etcd)?];
                (Self::Embedded(plane), digests)
            }
            Backend::Kind => {
                let node_image = kind::node_image(kubernetes)?;
                let digests = vec![engine::image_id(&node_image).await?];
                (Self::Kind { program: tools.kind().await?, node_image }, digests)
            }
        })
    }
}

impl Build {
    fn of(tools: &Tools, program: PathBuf) -> Result<Self> {
        Ok(Self { digest: tools.digest(&program)?, program: Some(program) })
    }

    pub fn program(&self) -> Result<&Path> {
        self.program.as_deref().context("an image cannot run as a process")
    }
}

impl ControllerBuild {
    async fn install(tools: &Tools, backend: Backend, key: &(Controller, Spec), keeps_own_crds: bool) -> Result<Self> {
        let (controller, spec) = (key.0, &key.1);
        let build = match (backend, spec) {
            (Backend::Kind, Spec::Image(reference)) => {
                Build { program: None, digest: engine::image_id(reference).await? }
            }
            _ => Build::of(tools, tools.controller(controller, spec).await?)?,
        };
        let crds =
            if keeps_own_crds { tools.own_crds(controller, spec).await? } else { tools.crds(controller, spec).await? };
        Ok(Self { spec: spec.clone(), build, crds })
    }
}
