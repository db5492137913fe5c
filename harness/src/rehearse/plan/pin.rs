//! The version of Flux that a repository pins.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use semver::Version;
use serde_json::Value;

use super::cluster::ClusterPlan;
use crate::flux;
use crate::model::object::{Kind, Object, World};
use crate::model::rehearsal::FixedBug;
use crate::model::snapshot::Snapshot;
use crate::model::version::{Component, Controller, Range, Spec};
use crate::rehearse::sides::Sides;

/// From Flux 2.9 and kustomize-controller v1.9 on, a variable that is not set is an error.
const FIRST_STRICT_MINOR: u64 = 9;
/// Each with a version of kustomize-controller that is known to have the fix, and the Flux that ships that version.
const FIXES: [(FixedBug, Version, Version); 2] = [
    (FixedBug::SkippedObjects, Version::new(1, 8, 5), Version::new(2, 8, 8)),
    (FixedBug::UnderscoreInName, Version::new(1, 9, 0), Version::new(2, 9, 0)),
];
/// It stands for the last patch release of a minor release.
const LAST: u64 = 999;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pin {
    /// From the images in gotk-components.yaml.
    Controllers(BTreeMap<Controller, Version>),
    /// From the Flux Operator's settings, or from the tag of Flux's own manifests. It may be one version.
    Flux(Range),
}

impl Pin {
    pub fn of(plan: &ClusterPlan) -> Sides<Option<Self>> {
        let (manifests, instance) = (plan.manifests(), plan.instance());
        let in_git = Sides {
            base: Self::among(&manifests.base, instance.base),
            head: Self::among(&manifests.head, instance.head),
        };
        let Some(running) = plan.facts.snapshot.as_deref().and_then(Self::running_in) else { return in_git };
        // Flux applies the versions that the base names, but only the cluster shows what a range has come to.
        let base = in_git.base.clone().filter(|pin| matches!(pin, Self::Controllers(_))).unwrap_or(running);
        Sides { head: if in_git.head == in_git.base { Some(base.clone()) } else { in_git.head }, base: Some(base) }
    }

    /// A build that stands for no release pins nothing, and so is older than none.
    pub fn at(kustomize: &Spec) -> Self {
        Self::Controllers(kustomize.version().map(|version| (Controller::Kustomize, version)).into_iter().collect())
    }

    /// The pins that Flux has applied, if `images` or a patch gives other versions than the Deployments' files.
    /// `written` replays a history, so it is called only if the files pin the controllers.
    pub fn as_applied(plan: &ClusterPlan, written: impl FnOnce() -> Sides<World>) -> Option<Sides<Option<Self>>> {
        let in_files = plan.manifests().map(|manifests| Self::among(manifests, None));
        let Some(Self::Controllers(versions)) = &in_files.base else { return None };
        let applied_in = |world: &World| {
            let mut versions = versions.clone();
            for (controller, version) in &mut versions {
                if let Some(applied) = world.get(&flux::deployment_id(*controller)).and_then(version_of) {
                    *version = applied;
                }
            }
            Some(Self::Controllers(versions))
        };
        let applied = written().map(applied_in);
        // A head that Flux has failed to apply says nothing about its version.
        let has_hidden_upgrade = applied.head != applied.base && applied.head != in_files.head;
        (applied.base != in_files.base || has_hidden_upgrade).then_some(applied)
    }

    fn running_in(snapshot: &Snapshot) -> Option<Self> {
        let running = |controller: Controller| {
            let deployed = snapshot.controllers.iter().find(|deployed| deployed.name == controller.name())?;
            Some((controller, deployed.version.clone()?))
        };
        let versions: BTreeMap<_, _> = Controller::ALL.into_iter().filter_map(running).collect();
        (!versions.is_empty()).then_some(Self::Controllers(versions))
    }

    fn among(manifests: &[&Object], instance: Option<&Value>) -> Option<Self> {
        let deployed = |controller: Controller| {
            let deployment = manifests.iter().find(|manifest| manifest.id() == flux::deployment_id(controller))?;
            Some((controller, version_of(deployment)?))
        };
        let controllers: BTreeMap<_, _> = Controller::ALL.into_iter().filter_map(deployed).collect();
        if !controllers.is_empty() {
            return Some(Self::Controllers(controllers));
        }
        let tags =
            manifests.iter().filter(|manifest| installs_flux(manifest)).map(|source| source.text("/spec/ref/tag"));
        let distribution = instance.and_then(|settings| settings["distribution"]["version"].as_str());
        distribution.into_iter().chain(tags).find_map(|text| text.parse().ok()).map(Self::Flux)
    }

    /// Whether it allows the Flux that the default controllers belong to, which has their minor version.
    pub fn allows_the_default(&self) -> bool {
        let default = Component::Kustomize.default_spec().version();
        matches!((self, default), (Self::Flux(range), Some(default)) if allows(range, default.minor, LAST))
    }

    pub fn tolerates_unset_variables(&self) -> bool {
        self.is_before(FIRST_STRICT_MINOR)
    }

    pub fn bugs(&self) -> Vec<FixedBug> {
        let unfixed = FIXES.into_iter().filter(|(_, controller, flux)| self.is_older_than(controller, flux));
        unfixed.map(|(bug, ..)| bug).collect()
    }

    /// Flux and kustomize-controller share their minor versions.
    pub fn is_before(&self, minor: u64) -> bool {
        self.is_older_than(&Version::new(1, minor, 0), &Version::new(2, minor, 0))
    }

    fn is_older_than(&self, controller: &Version, flux: &Version) -> bool {
        match self {
            Self::Controllers(versions) => {
                versions.get(&Controller::Kustomize).is_some_and(|pinned| pinned < controller)
            }
            Self::Flux(range) => {
                let releases = (0..40).cartesian_product(0..40);
                let mut later_releases = releases.filter(|release| *release >= (flux.minor, flux.patch));
                !later_releases.any(|(minor, patch)| allows(range, minor, patch))
            }
        }
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Controllers(versions) => f.write_str(
                &versions.iter().map(|(controller, version)| format!("{controller} v{version}")).join(" and "),
            ),
            Self::Flux(range) => write!(f, "Flux {range}"),
        }
    }
}

pub fn image_of(deployment: &Object) -> &str {
    deployment.text("/spec/template/spec/containers/0/image")
}

fn version_of(deployment: &Object) -> Option<Version> {
    Spec::Image(image_of(deployment).into()).version()
}

/// Whether this is the source of Flux's own manifests.
pub fn installs_flux(source: &Object) -> bool {
    source.is(Kind::OCI_REPOSITORY) && source.text("/spec/url").ends_with("/flux-manifests")
}

fn allows(range: &Range, minor: u64, patch: u64) -> bool {
    range.contains(&Spec::Release(Version::new(2, minor, patch)))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("2.7.x", 2)]
    #[case("2.8.3", 2)]
    #[case("2.8.x", 1)]
    #[case("2.x", 0)]
    fn a_range_has_the_bugs_of_its_newest_release(#[case] version: &str, #[case] bugs: usize) {
        assert_eq!(Pin::Flux(version.parse().unwrap()).bugs().len(), bugs);
    }

    #[rstest]
    #[case("2.7.x", false, true)]
    #[case("v2.8.8", false, true)]
    #[case("2.9.1", false, false)]
    #[case("2.x", true, false)]
    fn a_range_is_a_pin_too(#[case] version: &str, #[case] is_default: bool, #[case] is_tolerant: bool) {
        let pin = Pin::among(&[], Some(&json!({"distribution": {"version": version}}))).unwrap();
        assert_eq!((pin.allows_the_default(), pin.tolerates_unset_variables()), (is_default, is_tolerant));
    }
}
