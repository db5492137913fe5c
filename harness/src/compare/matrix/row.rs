//! One row of a matrix: every combination of its lists.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Context, Result, ensure};
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::model::backend::Backend;
use crate::model::version::{Choice, Component, Spec, Versions};
use crate::tools::Tools;

/// A list that is left out stands for the default.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Row {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scenarios: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub backend: Vec<Backend>,
    /// Flux releases. Each sets the defaults of the CLI and the controllers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub release: Vec<Choice>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kustomize: Vec<Choice>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub source: Vec<Choice>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub helm: Vec<Choice>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flux: Vec<Choice>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kubernetes: Vec<Choice>,
}

impl Row {
    pub fn backends(&self) -> Vec<Backend> {
        if self.backend.is_empty() { vec![Backend::default()] } else { self.backend.clone() }
    }

    /// How many combinations it has, or at least has while it is not pinned.
    pub(super) fn size(&self) -> usize {
        let lists = [&self.release, &self.kustomize, &self.source, &self.helm, &self.flux, &self.kubernetes];
        lists.iter().map(|list| list.len().max(1)).fold(self.backends().len(), usize::saturating_mul)
    }

    pub(super) async fn pin(&mut self, tools: &Tools, published: &mut HashMap<Component, Vec<Version>>) -> Result<()> {
        let lists: [_; Component::ALL.len()] =
            [&mut self.kustomize, &mut self.source, &mut self.helm, &mut self.flux, &mut self.kubernetes];
        for (component, list) in Component::ALL.into_iter().zip(lists).chain([(Component::Flux, &mut self.release)]) {
            for choice in std::mem::take(list) {
                let Choice::Published(rule) = choice else {
                    list.push(choice);
                    continue;
                };
                if let Entry::Vacant(entry) = published.entry(component) {
                    let listed = tools.published(component).await;
                    entry.insert(listed.with_context(|| format!("cannot list the versions of {component}"))?);
                }
                let picked = rule.pick(&published[&component]);
                ensure!(!picked.is_empty(), "no published version of {component} is in `{}`", rule.range());
                list.extend(picked.into_iter().map(|version| Choice::One(Spec::Release(version))));
            }
        }
        Ok(())
    }

    /// Of a pinned row.
    pub(super) async fn settings(&self, tools: &Tools) -> Result<Vec<(Backend, Versions)>> {
        let mut all = if self.release.is_empty() { vec![Versions::default()] } else { Vec::new() };
        for release in specs(&self.release) {
            all.push(tools.shipped_with(release).await.with_context(|| format!("cannot tell what {release} shipped"))?);
        }
        let lists: [_; Component::ALL.len()] =
            [&self.kustomize, &self.source, &self.helm, &self.flux, &self.kubernetes];
        for (component, list) in Component::ALL.into_iter().zip(lists).filter(|(_, list)| !list.is_empty()) {
            let vary = |base: Versions| specs(list).map(move |spec| base.clone().with(component, spec.clone()));
            all = all.into_iter().flat_map(vary).collect();
        }
        let on = |backend| all.iter().map(move |versions| (backend, versions.clone()));
        Ok(self.backends().into_iter().flat_map(on).collect())
    }
}

fn specs(list: &[Choice]) -> impl Iterator<Item = &Spec> {
    list.iter().filter_map(|choice| match choice {
        Choice::One(spec) => Some(spec),
        Choice::Published(_) => None,
    })
}
