//! Finds a program in the cache, or installs it there.

use std::path::PathBuf;
use std::sync::PoisonError;

use futures::future::try_join_all;
use semver::Version;

use super::cache::{Claim, Key, Origin, Staging};
use super::conda::Conda;
use super::download::{Downloads, ReleaseFile};
use super::error::{Error, Refusal, Result};
use super::image::{Image, REGISTRY};
use super::options::InstallFrom;
use super::package::{self, Package};
use super::progress::Progress;
use super::{Tools, crds, go};
use crate::model::version::{Controller, Spec};

/// The contents of one cache entry.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Package(&'static Package, &'a Version),
    Etcd,
    /// The program and its CRDs.
    Controller(Controller, &'a Version),
    Crds(Controller, &'a Version),
}

impl Wanted<'_> {
    /// The origin that needs a client.
    pub(super) fn packaged(self) -> Origin {
        match self {
            Self::Package(..) | Self::Etcd => Origin::Conda,
            Self::Controller(..) | Self::Crds(..) => Origin::Go,
        }
    }

    /// Those that its release comes from.
    fn hosts(self) -> Vec<String> {
        let of_package = |package: &Package, version| vec![(package.release)(package.name, version).host()];
        match self {
            Self::Package(package, version) => of_package(package, version),
            Self::Etcd => of_package(&package::ETCD, &package::ETCD_RELEASED),
            Self::Controller(controller, version) => vec![released_crds(controller, version).host(), REGISTRY.into()],
            Self::Crds(controller, version) => vec![released_crds(controller, version).host()],
        }
    }

    fn key(self, origin: Origin) -> Key {
        let (name, version) = match self {
            Self::Package(package, version) => (package.name.into(), version.clone()),
            Self::Etcd => (package::ETCD.name.into(), etcd_version(origin)),
            Self::Controller(controller, version) => (controller.name().into(), version.clone()),
            Self::Crds(controller, version) => (format!("{controller}-crds"), version.clone()),
        };
        Key { name, version: format!("v{version}"), origin }
    }
}

fn released_crds(controller: Controller, version: &Version) -> ReleaseFile {
    ReleaseFile {
        folder: format!("github.com/fluxcd/{controller}/releases/download/v{version}"),
        name: format!("{controller}.crds.yaml"),
        checksums: format!("{controller}_{version}_checksums.txt"),
    }
}

fn etcd_version(origin: Origin) -> Version {
    if origin == Origin::Conda { package::ETCD_PACKAGED } else { package::ETCD_RELEASED }
}

impl Tools {
    /// The folder that holds what is wanted, installed now if need be.
    pub(super) async fn entry(&self, wanted: Wanted<'_>) -> Result<PathBuf> {
        let origin = match self.cached(wanted) {
            Some(origin) => origin,
            None if self.has_read_only_cache() => wanted.packaged(),
            None => self.origin(wanted.packaged(), &wanted.hosts()).await?,
        };
        self.ensure(wanted.key(origin), async |staging| self.fill(staging, wanted, origin).await).await
    }

    /// The origin of an entry that the flags allow and the cache has. It serves even if its client is gone.
    pub(super) fn cached(&self, wanted: Wanted<'_>) -> Option<Origin> {
        let allowed: &[Origin] = match self.options.install_from {
            InstallFrom::Auto => &[Origin::Release, wanted.packaged()],
            InstallFrom::Packages => &[wanted.packaged()],
            InstallFrom::Releases => &[Origin::Release],
        };
        allowed.iter().copied().find(|origin| self.cache.holds(&wanted.key(*origin)))
    }

    /// The entrypoint of an image, kept under the name `program`.
    pub(super) async fn image_program(&self, reference: &str, spec: &Spec, program: &str) -> Result<PathBuf> {
        let mut image = Image::parse(reference)?;
        // A tag like `dev` moves, and testing what it used to be would give a wrong verdict.
        if spec.version().is_none_or(|version| !version.pre.is_empty()) {
            image = image.pinned().await?;
        }
        let key = Key { name: program.into(), version: image.to_string(), origin: Origin::Image };
        Ok(self.ensure(key, async |staging| image.extract(program, staging).await).await?.join(program))
    }

    async fn ensure(&self, key: Key, fill: impl AsyncFnOnce(&Staging) -> Result<()>) -> Result<PathBuf> {
        let progress = || Progress::start(&self.progress, key.to_string());
        let staging = match self.cache.claim(&key, progress).await? {
            Claim::Installed(folder) => return Ok(folder),
            Claim::Missing(staging) => staging,
        };
        let refusals = || self.refusals.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Refusal { what, why }) = refusals().get(&key).cloned() {
            return Err(Error::Unavailable { what, why });
        }
        let filled = fill(&staging).await;
        if let Err(Error::Unavailable { what, why }) = &filled {
            refusals().insert(key, Refusal { what: what.clone(), why: why.clone() });
        }
        filled?;
        staging.commit().await
    }

    async fn fill(&self, staging: &Staging, wanted: Wanted<'_>, origin: Origin) -> Result<()> {
        // Two builds would compile their common packages twice, and a conda client locks its cache.
        let _turn = match origin {
            Origin::Go => Some(self.go_turn.lock().await),
            Origin::Conda => Some(self.conda_turn.lock().await),
            Origin::Release | Origin::Image => None,
        };
        match wanted {
            Wanted::Package(package, version) => self.add_package(staging, package, version, origin).await,
            Wanted::Etcd => self.add_package(staging, &package::ETCD, &etcd_version(origin), origin).await,
            Wanted::Controller(controller, version) | Wanted::Crds(controller, version) if origin == Origin::Go => {
                let release = go::Release::resolve(go::find()?, controller, version, staging).await?;
                crds::install(controller, &release.source().await?.join(crds::FOLDER), &staging.contents())?;
                match wanted {
                    Wanted::Controller(..) => release.build().await,
                    _ => Ok(()),
                }
            }
            Wanted::Controller(controller, version) => {
                self.add_released_crds(staging, controller, version).await?;
                let image = Image::released(controller, version, self.options.release_mirror.as_ref())?;
                image.extract(controller.name(), staging).await
            }
            Wanted::Crds(controller, version) => self.add_released_crds(staging, controller, version).await,
        }
    }

    async fn add_package(&self, staging: &Staging, package: &Package, version: &Version, origin: Origin) -> Result<()> {
        if origin == Origin::Conda {
            return Conda::find()?.install(package, version, staging).await;
        }
        let downloads = Downloads::new(self.options.release_mirror.as_ref())?;
        let add = async |program: &'static str| {
            downloads.program(&(package.release)(program, version), program, staging).await
        };
        try_join_all(package.programs.iter().copied().map(add)).await.map(drop)
    }

    async fn add_released_crds(&self, staging: &Staging, controller: Controller, version: &Version) -> Result<()> {
        let file = released_crds(controller, version);
        let file = Downloads::new(self.options.release_mirror.as_ref())?.file(&file, staging).await?;
        crds::install(controller, &file, &staging.contents())
    }
}
