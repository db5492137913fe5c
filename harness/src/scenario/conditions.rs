//! What a scenario says about versions: `known` and `needs`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::version::{Component, Range, Versions};

/// Checks that fail in the given versions. A component that is left out may have any version.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Known {
    /// The ids of the checks.
    pub fails: Vec<String>,
    /// The cause, in a sentence.
    pub why: Option<String>,
    /// The features with which a generated workload would run into it. `a|b` is either. The generator leaves out the last.
    #[serde(default)]
    pub through: Vec<String>,
    kustomize: Option<Range>,
    source: Option<Range>,
    helm: Option<Range>,
    flux: Option<Range>,
    kubernetes: Option<Range>,
}

/// What a scenario cannot run without.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Needs {
    kustomize: Option<Range>,
    source: Option<Range>,
    /// helm-controller runs only if this is given. `"*"` is any version.
    pub helm: Option<Range>,
    flux: Option<Range>,
    kubernetes: Option<Range>,
    /// Pods that really run.
    #[serde(default)]
    pub pods: bool,
}

fn limits(ranges: [&Option<Range>; Component::ALL.len()]) -> impl Iterator<Item = (Component, &Range)> {
    Component::ALL.into_iter().zip(ranges).filter_map(|(component, range)| Some((component, range.as_ref()?)))
}

impl Known {
    pub fn limits(&self) -> impl Iterator<Item = (Component, &Range)> {
        limits([&self.kustomize, &self.source, &self.helm, &self.flux, &self.kubernetes])
    }

    /// Such as "kustomize <1.9.0".
    pub fn versions(&self) -> String {
        let limits: Vec<_> = self.limits().map(|(component, range)| format!("{component} {range}")).collect();
        if limits.is_empty() { "every version".into() } else { limits.join(" with ") }
    }

    pub fn applies_to(&self, versions: &Versions) -> bool {
        self.limits().all(|(component, range)| versions.is_within(component, range))
    }
}

impl Needs {
    pub fn limits(&self) -> impl Iterator<Item = (Component, &Range)> {
        limits([&self.kustomize, &self.source, &self.helm, &self.flux, &self.kubernetes])
    }

    /// The reason to skip, if there is one.
    pub fn unmet(&self, versions: &Versions, pods_run: bool) -> Option<String> {
        let unmet = self.limits().find(|(component, range)| !versions.is_within(*component, range));
        unmet
            .map(|(component, range)| match versions.get(component) {
                Some(spec) => format!("needs {component} {range}, and this is {spec}"),
                None => format!("needs {component}-controller; pass --{component}, or name the scenario"),
            })
            .or_else(|| (self.pods && !pods_run).then(|| "needs running pods, and this backend has none".into()))
    }
}
