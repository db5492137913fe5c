//! `restart`: a controller starts afresh, perhaps as another version or with other flags.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_with::DeserializeFromStr;

use super::{Action, Stage};
use crate::flux;
use crate::lab::cluster::install;
use crate::lab::controllers::Launch;
use crate::model::version::{Controller, Spec, parse_release};
use crate::scenario::{Outline, Problem};

/// The lab depends on these flags, or they would open a port to the network.
const RESERVED_FLAGS: [&str; 4] = ["-addr", "--storage-path", "--log-", "--enable-leader-election"];

/// Stops a controller if it runs, starts it, and waits until it has looked at all its objects.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Restart {
    controller: Controller,
    /// Switches to this version, with its CRDs.
    version: Option<Version>,
    /// Extra flags, such as `--concurrent=1`. With `featureGates`, they replace those of an earlier restart.
    flags: Option<Vec<String>>,
    feature_gates: Option<BTreeMap<String, bool>>,
    /// source-controller starts without its artifacts, as in a new pod.
    #[serde(default)]
    empty_storage: bool,
}

impl Restart {
    pub(super) fn as_version(controller: Controller, version: Option<Spec>) -> Self {
        Self { controller, version: Some(Version(version)), flags: None, feature_gates: None, empty_storage: false }
    }

    fn arguments(&self) -> Option<Vec<String>> {
        let gates = self.feature_gates.iter().flatten().map(|(gate, on)| format!("--feature-gates={gate}={on}"));
        let arguments = self.flags.iter().flatten().cloned().chain(gates).collect();
        (self.flags.is_some() || self.feature_gates.is_some()).then_some(arguments)
    }
}

impl Action for Restart {
    fn summary(&self) -> String {
        let version = self.version.as_ref().map(|version| format!(" as {version}")).unwrap_or_default();
        format!("restart {}{version}", self.controller)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        outline.require_controller(self.controller)?;
        outline
            .extras
            .releases
            .extend(self.version.iter().filter_map(|version| Some((self.controller, version.0.clone()?))));
        if self.empty_storage && !flux::describe(self.controller).stores_artifacts() {
            return Err(Problem::new("only source-controller has storage").at("emptyStorage"));
        }
        let is_reserved =
            |flag: &&String| RESERVED_FLAGS.iter().any(|part| flag.split('=').take(1).any(|n| n.contains(part)));
        match self.flags.iter().flatten().find(is_reserved) {
            Some(flag) => Err(Problem::new(format!("the lab itself sets `{flag}`")).at(flag).help("remove this flag")),
            None => Ok(()),
        }
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        let switch =
            self.version.as_ref().map(|version| lab.workspace.programs.controller(self.controller, version.0.as_ref()));
        let switch = switch.transpose()?;
        if let Some(version) = switch {
            install::apply_all(&lab.access.backstage, &lab.activity, &install::crds(&version.crds)?).await?;
        }
        let change = |launch: &mut Launch| {
            if let Some(version) = switch {
                launch.version = version.clone();
            }
            if let Some(arguments) = self.arguments() {
                launch.flags = arguments;
            }
        };
        lab.activity.wait_for(format!("{} to stop", self.controller));
        lab.controllers.restart(self.controller, lab.cluster.manifests(), self.empty_storage, change).await?;
        lab.settler.settle().await.map(drop)
    }
}

/// A release, or `None` for the version under test.
#[derive(Debug, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String", description = "A release such as v1.7.3, or `tested` for the version under test.")]
struct Version(Option<Spec>);

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match parse_release(text) {
            None if text != "tested" => Err(format!("`{text}` is neither a release such as v1.7.3 nor `tested`")),
            release => Ok(Self(release.map(Spec::Release))),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(release) => release.fmt(f),
            None => f.write_str("tested"),
        }
    }
}
