//! Installs CRDs for the kinds that a chart or a person installed in the real cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use futures::future::try_join_all;
use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::runtime::Runtime;
use super::sealed::SealedLab;
use crate::model::object::{Kind, Object, ObjectId, World, group_of};
use crate::model::rehearsal::StandInKind;
use crate::model::snapshot::Crd;
use crate::rehearse::facts::Answer;
use crate::rehearse::facts::settings::Scope;
use crate::rehearse::marks;
use crate::rehearse::plan::cluster::ClusterPlan;
use crate::rehearse::plan::kinds::{self, Usage};

/// Every installation of Flux has the controllers of these groups.
const INSTALLED_WITH_FLUX: [&str; 2] = ["helm.toolkit.fluxcd.io", "notification.toolkit.fluxcd.io"];

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static UNKNOWN_KIND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"no matches for kind "(\w+)" in version "([^"/]+\.[^"/]+/\w+)""#).unwrap());
#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static NO_NAMESPACE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\w+)/[^\s/]+ namespace not specified").unwrap());

pub struct Kinds<'a> {
    runtime: &'a Runtime,
    /// The groups that the lab has by itself.
    built_in: BTreeSet<String>,
    usage: BTreeMap<ObjectId, Usage>,
    /// The kinds whose CRDs accept any object, each with its scope.
    open: BTreeMap<ObjectId, Answer<Scope>>,
}

impl<'a> Kinds<'a> {
    /// Installs what the files of these commits show to be needed.
    pub async fn provide(plans: &[&ClusterPlan], runtime: &'a Runtime, lab: &SealedLab) -> Result<Self> {
        let built_in: BTreeSet<_> =
            lab.lab.access.backstage.resources().await?.into_iter().map(|served| served.group).collect();
        let mut usage = kinds::without_a_crd(plans);
        if runtime.versions.base.helm.is_some() {
            kinds::adjust_for_charts(&mut usage, plans[plans.len() - 1]);
        }
        usage.retain(|kind, _| !built_in.contains(&kind.group));
        let wanted = usage.keys().cloned().collect_vec();
        let mut provider = Self { runtime, built_in, usage, open: BTreeMap::new() };
        provider.install(wanted, plans[plans.len() - 1], lab).await?;
        Ok(provider)
    }

    /// What a patch, a variable or a chart needs shows only once Flux has complained. Returns whether that has added any
    /// kind. One whose real CRD the lab has or had is left out, since Flux is then right.
    pub async fn provide_missing(
        &mut self,
        complaints: &str,
        base: &World,
        world: &World,
        lab: &SealedLab,
    ) -> Result<bool> {
        let real =
            [base, world].into_iter().flat_map(|world| world.of(Kind::CRD)).filter(|crd| !marks::is_stand_in(crd));
        let real: BTreeSet<_> = real.filter_map(kinds::defined_by).collect();
        let mut wanted = BTreeSet::new();
        for (_, [name, api_version]) in UNKNOWN_KIND.captures_iter(complaints).map(|found| found.extract()) {
            let kind = ObjectId {
                kind: name.into(),
                group: group_of(api_version).into(),
                namespace: String::new(),
                name: String::new(),
            };
            let has_fluxs_crd = self.usage.contains_key(&kind) && !self.open.contains_key(&kind);
            if self.built_in.contains(&kind.group) || real.contains(&kind) || has_fluxs_crd {
                continue;
            }
            let usage = self.usage.entry(kind.clone()).or_default();
            if lab.phase().is_before_the_head() {
                usage.at_base.insert(api_version.into());
            }
            if usage.api_versions.insert(api_version.into()) {
                wanted.insert(kind);
            }
        }
        self.install(wanted, &lab.plan(), lab).await
    }

    /// A kind is taken for namespaced until Flux applies an object of it that has no namespace. Returns whether that
    /// has made any kind cluster-wide.
    pub async fn correct_scopes(&mut self, complaints: &str, world: &World, lab: &SealedLab) -> Result<bool> {
        let named = NO_NAMESPACE.captures_iter(complaints).map(|found| found.extract::<1>().1[0]).collect_vec();
        let is_wrong = |(kind, scope): &(&ObjectId, &Answer<Scope>)| {
            let is_in_use = world.of_kind(&kind.kind, &kind.group).next().is_some();
            // The complaint may as well be about a forgotten namespace, and a cluster-wide kind hides a move.
            let may_change = !is_in_use || (lab.phase().is_before_the_head() && lab.plan().facts.is_data_free(kind));
            **scope == Answer::Guessed(Scope::Namespaced)
                && named.contains(&&*kind.kind)
                && !self.usage[*kind].has_namespace
                && may_change
        };
        let wrong = self.open.iter().filter(is_wrong).map(|(kind, _)| kind.clone()).collect_vec();
        for kind in &wrong {
            self.open.insert(kind.clone(), Answer::Guessed(Scope::Cluster));
            // The scope of a CRD cannot be changed.
            for crd in world.of(Kind::CRD).filter(|crd| kinds::defined_by(crd).as_ref() == Some(kind)) {
                lab.stand_ins().admin.delete_now(&crd.id()).await?;
            }
        }
        if !wrong.is_empty() {
            lab.settle().await?;
        }
        self.install(wrong, &lab.plan(), lab).await
    }

    /// Returns whether the API server took any.
    async fn install(
        &mut self,
        wanted: impl IntoIterator<Item = ObjectId>,
        plan: &ClusterPlan,
        lab: &SealedLab,
    ) -> Result<bool> {
        let mut crds = Vec::new();
        for kind in wanted {
            crds.push(self.crd_for(&kind, plan).await?);
            if !INSTALLED_WITH_FLUX.contains(&kind.group.as_str()) || self.open.contains_key(&kind) {
                let known = self.usage[&kind].at_base.iter().cloned();
                lab.stand_ins().assumed_kinds.lock().entry(kind.clone()).or_default().extend(known);
            }
        }
        let crds = crds.into_iter().unique_by(|(_, crd)| crd["metadata"]["name"].to_string());
        let created = try_join_all(crds.map(|(kind, crd)| lab.stand_ins().create(kind, crd)).collect_vec()).await?;
        for crd in created.iter().flatten() {
            lab.lab.activity.until(|| lab.lab.access.backstage.discovery().unserved(crd)).await?;
        }
        Ok(created.iter().any(Option::is_some))
    }

    async fn crd_for(&mut self, kind: &ObjectId, plan: &ClusterPlan) -> Result<(StandInKind, Value)> {
        let usage = &self.usage[kind];
        if kind.group.ends_with(".fluxcd.io") {
            // A base with an API version that Flux has retired runs an older Flux, whose schema is not at hand.
            let serves_the_base = |crd: &&Object| usage.at_base.iter().all(|used| crd.served_versions().contains(used));
            let mut own = self.runtime.crds_of_the_cli().await?.iter().filter(serves_the_base);
            if let Some(crd) = own.find(|crd| kinds::defined_by(crd).as_ref() == Some(kind)) {
                return Ok((StandInKind::FluxCrd, kinds::with_later_fields(crd, plan.instance().base.is_some())));
            }
        }
        let serves_the_base = |real: &&Crd| {
            let serves =
                |used: &String| real.versions.iter().any(|version| used.ends_with(&format!("/{}", version.name)));
            usage.at_base.iter().all(serves)
        };
        if let Some(real) = plan.facts.crd(kind).filter(serves_the_base) {
            return Ok((StandInKind::SnapshotCrd, kinds::from_snapshot(real)));
        }
        let (names, likely) = kinds::shape(kind, plan);
        let scope = *self.open.entry(kind.clone()).or_insert(likely);
        Ok((StandInKind::AnyObjectCrd, kinds::open_crd(&kind.group, &names, scope.value(), &usage.api_versions)))
    }
}
