//! Which releases exist, and which of them belong together.

use semver::Version;
use tokio::process::Command;

use super::cache::Origin;
use super::conda::Conda;
use super::error::{Error, IoContext, Result};
use super::install::Wanted;
use super::{Tools, client, download, go, package};
use crate::model::object::Kind;
use crate::model::version::{Component, Controller, Spec, Versions, parse_release};

/// It has the tags of all components.
const FORGE: &str = "github.com";

impl Tools {
    /// Oldest first and without pre-releases, as listed by the place that they would be installed from.
    pub async fn published(&self, component: Component) -> Result<Vec<Version>> {
        let any = Version::new(0, 0, 0);
        let wanted = Wanted::release(component, &any);
        let mut listed = match (wanted, self.origin(wanted.packaged(), &[FORGE.into()]).await?) {
            (Wanted::Controller(controller, _), Origin::Go) => go::listed(&go::find()?, controller).await?,
            (Wanted::Package(package, _), Origin::Conda) => Conda::find()?.listed(package).await?,
            _ => self.tags(component).await?,
        };
        listed.retain(|version| version.pre.is_empty());
        listed.sort();
        listed.dedup();
        if listed.is_empty() {
            Err(Error::unusable(component, "has no published version, or its registry cannot be reached"))
        } else {
            Ok(listed)
        }
    }

    pub fn holds(&self, component: Component, version: &Version) -> bool {
        self.cached(Wanted::release(component, version)).is_some()
    }

    /// The CLI of a Flux release, and the controllers that it installs.
    pub async fn shipped_with(&self, flux: &Spec) -> Result<Versions> {
        let mut export = Command::new(self.flux(flux).await?);
        export.args(["install", "--export"]).env_clear().env("KUBECONFIG", "/dev/null");
        let manifests = client::run(&mut export).await?.checked()?.stdout;
        Controller::ALL.into_iter().try_fold(
            Versions::default().with(Component::Flux, flux.clone()),
            |all, controller| {
                let unknown =
                    || Error::unusable(format!("flux {flux}"), format!("installs no release of {controller}"));
                Ok(all
                    .with(controller.component(), Spec::Release(deployed(&manifests, controller).ok_or_else(unknown)?)))
            },
        )
    }

    async fn tags(&self, component: Component) -> Result<Vec<Version>> {
        let repository = match component {
            Component::Kustomize | Component::Source | Component::Helm => format!("fluxcd/{component}-controller"),
            Component::Flux => "fluxcd/flux2".into(),
            Component::Kubernetes => "kubernetes/kubernetes".into(),
        };
        let url = format!("{}{FORGE}/{repository}", download::prefix(self.options.release_mirror.as_ref()));
        // Outside any checkout, whose configuration git would read.
        let nowhere = tempfile::tempdir().at(std::env::temp_dir())?;
        let mut git = Command::new("git");
        git.args(["ls-remote", "--tags", "--refs", &url]).current_dir(&nowhere).env("HOME", nowhere.path());
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_TERMINAL_PROMPT", "0");
        let listing = client::run(&mut git).await?.checked()?.stdout;
        Ok(listing.lines().filter_map(|line| parse_release(line.split_once("refs/tags/")?.1)).collect())
    }
}

impl<'a> Wanted<'a> {
    fn release(component: Component, version: &'a Version) -> Self {
        match component {
            Component::Kustomize => Self::Controller(Controller::Kustomize, version),
            Component::Source => Self::Controller(Controller::Source, version),
            Component::Helm => Self::Controller(Controller::Helm, version),
            Component::Flux => Self::Package(&package::FLUX, version),
            Component::Kubernetes => Self::Package(&package::KUBERNETES, version),
        }
    }
}

fn deployed(manifests: &str, controller: Controller) -> Option<Version> {
    let objects = crate::model::yaml::objects(manifests).ok()?;
    let deployment = objects.iter().find(|object| object.is(Kind::DEPLOYMENT) && object.name() == controller.name())?;
    Spec::Image(deployment.text("/spec/template/spec/containers/0/image").into()).version()
}
