//! `.fluxquake.yaml`, in which a repository says what its real cluster has.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::model::format::Format;
use crate::model::tree::Tree;
use crate::model::yaml;

pub const FILE: &str = ".fluxquake.yaml";
const OTHER_SPELLING: &str = ".fluxquake.yml";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// The file has to say it, and an entry of `clusters` need not.
    pub format: Option<Format>,
    /// They stand for the values of Secrets, so they are not saved with a rehearsal.
    #[serde(default, skip_serializing)]
    pub variables: BTreeMap<String, String>,
    /// By `Kind.group`.
    #[serde(default)]
    pub crds: BTreeMap<String, Scope>,
    /// By the name of the storage class.
    #[serde(default)]
    pub reclaim_policies: BTreeMap<String, ReclaimPolicy>,
    #[serde(default)]
    pub data_kinds: Vec<String>,
    #[serde(default)]
    pub data_free_kinds: Vec<String>,
    #[serde(default)]
    pub kubernetes: ApiServer,
    #[serde(default)]
    pub fetch: Fetch,
    /// By their names. What each says is added to the settings around it.
    #[serde(default, skip_serializing)]
    pub clusters: BTreeMap<String, Settings>,
    /// An entry of `clusters` has one of these two, which mean the same as the flags.
    #[serde(default, skip_serializing)]
    pub path: Option<String>,
    #[serde(default, skip_serializing)]
    pub root: Option<String>,
    /// A file from `fluxquake snapshot`, as a path from the top of the repository.
    #[serde(default, skip_serializing)]
    pub snapshot: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fetch {
    /// Beside those that the base names.
    #[serde(default)]
    pub hosts: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ApiServer {
    pub node_port_range: Option<String>,
    #[serde(default)]
    pub feature_gates: BTreeMap<String, bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum Scope {
    Namespaced,
    Cluster,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum ReclaimPolicy {
    Delete,
    Retain,
}

impl Settings {
    pub fn read(tree: &Tree) -> Result<Self> {
        let (name, content) = match (tree.file(FILE), tree.file(OTHER_SPELLING)) {
            (None, None) => return Ok(Self::default()),
            (Some(content), None) => (FILE, content),
            (None, Some(content)) => (OTHER_SPELLING, content),
            (Some(_), Some(_)) => bail!("the repository has both {FILE} and {OTHER_SPELLING}; keep one of them"),
        };
        Self::parse(content).with_context(|| format!("cannot read {name}"))
    }

    fn parse(content: &[u8]) -> Result<Self> {
        let text = yaml::decode(content.to_vec()).map_err(anyhow::Error::msg)?;
        let mut settings: Self = yaml::parse(&text)?;
        ensure!(settings.format.is_some(), "it lacks `format: 1`");
        ensure!(
            settings.path.is_none() && settings.root.is_none(),
            "`path` and `root` belong to an entry of `clusters`"
        );
        settings.check()?;
        for (name, cluster) in &mut settings.clusters {
            ensure!(cluster.clusters.is_empty(), "the cluster {name} cannot have `clusters` of its own");
            ensure!(
                cluster.path.is_some() != cluster.root.is_some(),
                "give the cluster {name} either `path` or `root`"
            );
            cluster.check().with_context(|| format!("in the cluster {name}"))?;
        }
        Ok(settings)
    }

    fn check(&mut self) -> Result<()> {
        self.fetch.hosts = self.fetch.hosts.iter().map(|text| host(text)).collect::<Result<_>>()?;
        if let Some(range) = &self.kubernetes.node_port_range {
            let ends = range.split_once('-').and_then(|(low, high)| low.parse::<u16>().ok().zip(high.parse().ok()));
            ensure!(
                ends.is_some_and(|(low, high)| low <= high),
                "write nodePortRange as 20000-32767, not as `{range}`"
            );
        }
        for gate in self.kubernetes.feature_gates.keys() {
            ensure!(gate.chars().all(char::is_alphanumeric), "`{gate}` is not the name of a feature gate");
        }
        for kind in self.crds.keys() {
            ensure!(kind.contains('.') && !kind.contains('/'), "write `{kind}` under crds as Kind.group");
        }
        for kind in self.data_kinds.iter().chain(&self.data_free_kinds) {
            ensure!(!kind.contains(['/', ' ']), "write `{kind}` as Kind.group, without a version");
        }
        Ok(())
    }

    /// Those of the top level, with what one cluster's entry adds to them or replaces.
    #[must_use]
    pub fn for_cluster(&self, own: Option<&Self>) -> Self {
        let mut all = Self { format: None, clusters: BTreeMap::new(), ..self.clone() };
        let Some(own) = own.cloned() else { return all };
        all.variables.extend(own.variables);
        all.crds.extend(own.crds);
        all.reclaim_policies.extend(own.reclaim_policies);
        all.data_kinds.extend(own.data_kinds);
        all.data_free_kinds.extend(own.data_free_kinds);
        all.kubernetes.node_port_range = own.kubernetes.node_port_range.or(all.kubernetes.node_port_range);
        all.kubernetes.feature_gates.extend(own.kubernetes.feature_gates);
        all.snapshot = own.snapshot.or(all.snapshot);
        all.fetch.hosts.extend(own.fetch.hosts);
        all
    }

    /// The base's settings, with what a change may add to them before it is merged.
    #[must_use]
    pub fn with_additions_of(mut self, head: &Self) -> Self {
        for (name, value) in &head.variables {
            self.variables.entry(name.clone()).or_insert_with(|| value.clone());
        }
        for (kind, scope) in &head.crds {
            self.crds.entry(kind.clone()).or_insert(*scope);
        }
        for kind in &head.data_kinds {
            if !self.data_kinds.contains(kind) {
                self.data_kinds.push(kind.clone());
            }
        }
        self
    }
}

/// A host as a URL has it, with its port if that is not the usual one.
pub fn host(text: &str) -> Result<String> {
    let is_allowed = |sign: char| sign.is_ascii_alphanumeric() || ".-_:*[]".contains(sign);
    ensure!(
        !text.is_empty() && text.chars().all(is_allowed),
        "write `{text}` as a host without a scheme or a path, such as charts.example.com"
    );
    Ok(text.trim_end_matches(":443").to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settings_of_an_earlier_release_open_whole() {
        let settings = Settings::parse(include_bytes!("../../../tests/stored/format-1/settings.yaml")).unwrap();
        assert_eq!(settings.variables["CLUSTER_NAME"], "production");
        assert_eq!(settings.crds["Tenant.example.com"], Scope::Cluster);
        assert_eq!(settings.reclaim_policies["nfs"], ReclaimPolicy::Retain);
        assert_eq!(settings.data_kinds, ["Bucket.s3.aws.upbound.io"]);
    }
}
