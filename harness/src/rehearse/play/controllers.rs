//! Keeps the lab's controllers on the flags and the versions that the repository gives its own.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::runtime::{self, Runtime};
use super::sealed::SealedLab;
use crate::lab::cluster::install;
use crate::lab::controllers::Launch;
use crate::model::object::World;
use crate::model::version::Controller;
use crate::rehearse::marks::{HELD, SERVED};
use crate::rehearse::plan::flags::{self, STRICT};

pub struct Follower<'a> {
    runtime: &'a Runtime,
    /// The Flux Operator's settings, as the files of the current commit have them.
    pub instance: Option<Value>,
    pub tolerates_unset_variables: bool,
    /// What each controller that runs was last started with.
    pub flags: BTreeMap<Controller, Vec<String>>,
}

impl<'a> Follower<'a> {
    pub fn new(runtime: &'a Runtime, instance: Option<&Value>) -> Self {
        let tolerates_unset_variables = runtime.tolerance.base == Some(true);
        let mut follower =
            Self { runtime, instance: instance.cloned(), tolerates_unset_variables, flags: BTreeMap::new() };
        let running = runtime.programs.running();
        follower.flags =
            running.map(|controller| (controller, follower.flags_for(controller, &World::default()))).collect();
        follower
    }

    /// Restarts each controller whose flags have changed. Returns whether there was any.
    pub async fn follow(&mut self, lab: &SealedLab, world: &World) -> Result<bool> {
        let mut has_acted = false;
        for controller in self.runtime.programs.running() {
            let wanted = self.flags_for(controller, world);
            if self.flags.insert(controller, wanted.clone()).as_ref() != Some(&wanted) {
                restart(lab, controller, |launch| launch.flags = wanted).await?;
                has_acted = true;
            }
        }
        Ok(has_acted)
    }

    pub fn unfollowed(&self, world: &World) -> BTreeMap<Controller, BTreeSet<String>> {
        let unfollowed = |controller| (controller, flags::of(controller, world, self.instance.as_ref()).unfollowed);
        Controller::ALL.into_iter().map(unfollowed).collect()
    }

    /// Flux applies new CRDs before anything else in a commit.
    pub async fn upgrade_crds(&self, lab: &SealedLab) -> Result<()> {
        for controller in self.upgraded() {
            let build =
                self.runtime.programs.controller(controller, self.runtime.versions.head.get(controller.component()))?;
            let new: Vec<_> = install::crds(&build.crds)?.iter().map(runtime::with_later_helm_fields).collect();
            {
                let crds = &mut lab.gate.state.lock().crds;
                crds.retain(|old| new.iter().all(|crd| crd.name() != old.name()));
                crds.extend(new.iter().cloned());
            }
            lab.install_crds(|crd| new.contains(crd)).await?;
        }
        Ok(())
    }

    /// The old controllers apply the commit that upgrades them, and the new ones then reconcile everything.
    pub async fn upgrade(&mut self, lab: &SealedLab, world: &World) -> Result<()> {
        self.tolerates_unset_variables = self.runtime.tolerance.head.unwrap_or(self.tolerates_unset_variables);
        for controller in self.upgraded() {
            let build =
                self.runtime.programs.controller(controller, self.runtime.versions.head.get(controller.component()))?;
            restart(lab, controller, |launch| launch.version = build.clone()).await?;
        }
        self.follow(lab, world).await.map(drop)
    }

    fn upgraded(&self) -> Vec<Controller> {
        let versions = &self.runtime.versions;
        let differs = |controller: &Controller| {
            versions.base.get(controller.component()) != versions.head.get(controller.component())
        };
        self.runtime.programs.running().filter(differs).collect()
    }

    fn flags_for(&self, controller: Controller, world: &World) -> Vec<String> {
        let mut flags = flags::of(controller, world, self.instance.as_ref()).followed;
        let selector = match controller {
            Controller::Kustomize => format!("!{HELD}"),
            Controller::Source => SERVED.into(),
            Controller::Helm => format!("{SERVED},!{HELD}"),
        };
        let sets_strictness = flags.iter().any(|flag| flag.starts_with(STRICT));
        if controller == Controller::Kustomize && self.tolerates_unset_variables && !sets_strictness {
            flags.push(format!("{STRICT}=false"));
        }
        if controller != Controller::Source {
            flags.push("--requeue-dependency=500ms".into());
        }
        flags.extend([format!("--watch-label-selector={selector}"), "--min-retry-delay=100ms".into()]);
        flags
    }
}

pub async fn restart(lab: &SealedLab, controller: Controller, change: impl FnOnce(&mut Launch)) -> Result<()> {
    lab.lab.controllers.restart(controller, lab.lab.cluster.manifests(), false, change).await
}
