//! What is played for one cluster: the repositories that the lab serves, and the manifests that start Flux on them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value;

use super::address::{Address, Reference, plain_url};
use super::entry::{self, Entry, SYNC_FILE, in_flux_namespace};
use super::packages::Package;
use super::reach::{Reach, path_of};
use super::remote::Remote;
use super::revision::Revision;
use super::served::Served;
use super::supply::{Supply, repository_name, twin};
use super::{artifacts, charts, instance};
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, Ownership};
use crate::lab::sources::git::FIRST;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{StandIn, StandInKind};
use crate::model::tree::join;
use crate::rehearse::boundary::files::Files;
use crate::rehearse::facts::Facts;
use crate::rehearse::sides::Sides;
use crate::render::ignore;

const COMPONENTS_FILE: &str = "flux-system/gotk-components.yaml";

/// The user's repository, and the files that are served beside it.
#[derive(Clone, Default)]
pub struct Checkout {
    pub files: Sides<Files>,
    /// The URLs of its git remotes.
    pub remotes: Vec<String>,
    /// The sources of `--map`, each with the files of its folder.
    pub mapped: Vec<(ObjectId, Sides<Files>)>,
    pub supply: Supply,
}

pub struct ClusterPlan {
    pub facts: Facts,
    pub entry: Entry,
    pub roots: Sides<Vec<Object>>,
    /// By their names in the lab.
    pub repositories: BTreeMap<String, Served>,
    /// The sources that are served whatever their URL is, each with the name of its repository.
    pub mapped: BTreeMap<ObjectId, String>,
    /// The sources and the releases that get fetched content, each with what that is.
    pub fetched: BTreeMap<ObjectId, Sides<Option<Remote>>>,
    /// All that had been fetched when it was made.
    pub downloaded: BTreeSet<Remote>,
    /// The GitRepositories that serve fetched content of other kinds, each with the name of its repository.
    pub twins: BTreeMap<ObjectId, String>,
    /// Those of the user's repository, each with a ref that follows the change.
    pub addresses: BTreeSet<Address>,
    /// The specs of the ArtifactGenerators whose work the lab does.
    pub emulated_generators: Vec<Value>,
    pub stand_ins: BTreeSet<StandIn>,
}

impl Checkout {
    /// These files with all that has been fetched for them. What `other` has too is not parsed again.
    pub fn serve(&self, files: &Sides<Files>, facts: &Facts, other: Option<&Served>) -> Served {
        let parsed = other.map(|served| &served.revisions.base);
        Served::new(files.map(|files| self.supply.complete(files)).as_ref(), facts, parsed)
    }
}

impl ClusterPlan {
    /// `own` is what `Checkout::serve` makes of the checkout with these facts.
    pub fn new(checkout: &Checkout, own: Served, entry: Entry, facts: Facts) -> Result<Self> {
        Self::assemble(checkout, own, entry, facts, None)
    }

    /// The same cluster with other files or facts. What this plan has too is not parsed again.
    pub fn again(&self, checkout: &Checkout, facts: Facts) -> Result<Self> {
        let own = checkout.serve(&checkout.files, &facts, Some(self.own()));
        Self::assemble(checkout, own, self.entry.clone(), facts, Some(self))
    }

    fn assemble(
        checkout: &Checkout,
        mut own: Served,
        entry: Entry,
        facts: Facts,
        other: Option<&Self>,
    ) -> Result<Self> {
        let serve = |name: &str, files: &Sides<Files>, facts: &Facts| {
            checkout.serve(files, facts, other.and_then(|plan| plan.repositories.get(name)))
        };
        let mut stand_ins = BTreeSet::new();
        if let Entry::Path(path) = &entry
            && own.fill_stub(&join(path, SYNC_FILE), &entry::bootstrapped(path))
        {
            stand_ins.insert(StandIn::new(StandInKind::BootstrapFile, join(path, SYNC_FILE)));
        }
        let base = entry.manifests(&own.revisions.base)?;
        let head = entry.manifests_at_head(&base, &own.revisions.base, &own.revisions.head);

        let mut plan = Self {
            facts,
            entry,
            roots: Sides { base, head },
            repositories: [(FIRST.into(), own)].into(),
            mapped: BTreeMap::new(),
            fetched: BTreeMap::new(),
            downloaded: checkout.supply.downloads.keys().cloned().collect(),
            twins: BTreeMap::new(),
            addresses: BTreeSet::new(),
            emulated_generators: Vec::new(),
            stand_ins,
        };
        plan.recognise_sources(&checkout.remotes);
        for (source, files) in plan.generate_artifacts(&checkout.files).iter().chain(&checkout.mapped) {
            let name = repository_name(source);
            plan.repositories.insert(name.clone(), serve(&name, files, &plan.facts));
            plan.mapped.insert(source.clone(), name);
        }
        for (id, delivery) in &checkout.supply.deliveries {
            let name = repository_name(id);
            plan.repositories.insert(name.clone(), serve(&name, &delivery.files, &plan.facts));
            plan.fetched.insert(id.clone(), delivery.remotes.clone());
            plan.twins.extend(delivery.twins.iter().map(|twin| (twin.clone(), name.clone())));
            if !id.is(Kind::HELM_RELEASE) {
                plan.mapped.insert(id.clone(), name);
            }
        }
        let encrypted = plan.repositories.values().flat_map(|served| served.encrypted.both()).flat_map(BTreeMap::keys);
        plan.stand_ins.extend(encrypted.map(|path| StandIn::new(StandInKind::EncryptedFile, path)));
        Ok(plan)
    }

    /// `flux` is what `flux install` would apply.
    pub fn fill_components(&mut self, flux: &[Object]) {
        if let (Entry::Path(path), Some(own)) = (&self.entry, self.repositories.get_mut(FIRST))
            && own.fill_stub(&join(path, COMPONENTS_FILE), flux)
        {
            self.stand_ins.insert(StandIn::new(StandInKind::BootstrapFile, join(path, COMPONENTS_FILE)));
        }
    }

    pub fn own(&self) -> &Served {
        &self.repositories[FIRST]
    }

    /// What this cluster reads from each repository, on one side.
    pub fn reaches<'p>(&'p self, side: impl Fn(&'p Sides<Revision>) -> &'p Revision) -> Vec<(&'p Revision, Reach<'p>)> {
        let own = side(&self.own().revisions);
        let mut found = vec![(own, Reach::below(self.roots.base.iter().chain(&self.roots.head), own))];
        for (source, name) in self.mapped.iter().filter(|(_, name)| *name != FIRST) {
            let known = found.iter().flat_map(|(_, reach)| &reach.manifests).copied().chain(&self.roots.base);
            let users = known.filter(|manifest| manifest["spec"]["sourceRef"]["name"] == source.name).collect_vec();
            let revision = side(&self.repositories[name].revisions);
            found.push((revision, Reach::below(users, revision)));
        }
        found
    }

    /// The manifests that this cluster gets, as their files have them.
    pub fn manifests(&self) -> Sides<Vec<&Object>> {
        let Sides { base, head } =
            Sides { base: self.reaches(|sides| &sides.base), head: self.reaches(|sides| &sides.head) };
        let [base, head] =
            [base, head].map(|reaches| reaches.into_iter().flat_map(|(_, reach)| reach.manifests).collect());
        Sides { base, head }
    }

    /// The settings of the Flux Operator, if it runs this cluster.
    pub fn instance(&self) -> Sides<Option<&Value>> {
        let manifests = self.manifests();
        let find = |revision, manifests: Vec<_>| {
            self.entry.instance(revision).or_else(|| manifests.into_iter().find_map(instance::settings_in))
        };
        let revisions = &self.own().revisions;
        Sides { base: find(&revisions.base, manifests.base), head: find(&revisions.head, manifests.head) }
    }

    /// The name of the repository that the lab serves for a source. `manifest` is the source's, if there is one.
    pub fn repository_for(&self, source: &ObjectId, manifest: Option<&Object>) -> Option<&str> {
        if let Some(name) = self.mapped.get(source) {
            return Some(name);
        }
        let is_own = source.is(Kind::GIT_REPOSITORY) && self.addresses.contains(&Address::of(manifest?));
        is_own.then_some(FIRST)
    }

    pub fn is_fetched(&self, id: &ObjectId) -> bool {
        self.fetched.contains_key(id)
    }

    /// The name of the repository that has a release's chart, and the spec of the HelmChart that takes it from there.
    pub fn chart_for(&self, release: &Object, written: &World) -> Option<(String, Value)> {
        let (source, spec) = charts::chart_of(release, written);
        let repository = self.repository_for(&source, written.get(&source));
        match Package::of((source.clone(), spec)) {
            // What was fetched for a Kustomization is not laid out as a chart.
            Some(package) if repository.is_none() || self.is_fetched(&source) => {
                let name = repository_name(&release.id());
                self.repositories.get(&name)?.revisions.head.tree().file(&package.archive())?;
                Some((name.clone(), package.local_spec(&name)))
            }
            _ => {
                let revision = &self.repositories[repository?].revisions.head;
                Some((repository?.into(), charts::local_spec((&source, spec), &twin(&source), revision)))
            }
        }
    }

    /// All the values that stand for encrypted ones.
    pub fn made_up_values(&self) -> impl Iterator<Item = &String> {
        let files = self.repositories.values().flat_map(|served| served.encrypted.both()).flat_map(BTreeMap::values);
        files.flat_map(|file| &file.made_up)
    }

    /// The source of the first root that builds a folder of this repository.
    pub fn root_source(&self) -> Option<ObjectId> {
        let local = self.roots.base.iter().filter(|root| self.builds_a_local_folder(root));
        local.min_by_key(|root| path_of(root).is_empty()).map(|root| Kustomizations.source(root))
    }

    fn builds_a_local_folder(&self, manifest: &Object) -> bool {
        manifest.is(Kind::KUSTOMIZATION) && self.own().revisions.base.tree().has_folder(&path_of(manifest))
    }

    /// The root's source is this repository. So is any that has the URL of a remote, and the root's ref.
    fn recognise_sources(&mut self, remotes: &[String]) {
        let root_source = self.root_source();
        let manifest = self.roots.base.iter().find(|manifest| Some(manifest.id()) == root_source);
        let root_address = manifest.filter(|source| source.is(Kind::GIT_REPOSITORY)).map(Address::of);
        if root_address.is_none() {
            self.mapped.extend(root_source.map(|source| (source, FIRST.into())));
        }
        let mut urls = remotes.iter().map(|url| plain_url(url)).collect_vec();
        let references = match &root_address {
            Some(address) if !address.repository.ends_with(".invalid") => vec![address.reference.clone()],
            _ => {
                urls.extend(self.urls_with_local_paths());
                ["main", "master"].map(|branch| Reference::Moving(branch.into())).into()
            }
        };
        let addresses = urls.into_iter().cartesian_product(references);
        self.addresses = addresses.map(|(repository, reference)| Address { repository, reference }).collect();
        self.addresses.extend(root_address);
    }

    /// Where nothing names this repository, a source is taken for it if its Kustomizations find their paths here.
    fn urls_with_local_paths(&self) -> Vec<String> {
        let reach = Reach::below(&self.roots.base, &self.own().revisions.base);
        let all = || self.roots.base.iter().chain(reach.manifests.iter().copied());
        let users = all().filter(|manifest| self.builds_a_local_folder(manifest) && !path_of(manifest).is_empty());
        let names: BTreeSet<_> = users.map(|user| user.text("/spec/sourceRef/name")).collect();
        let sources = all().filter(|manifest| manifest.is(Kind::GIT_REPOSITORY) && names.contains(manifest.name()));
        sources.map(|source| Address::of(source).repository).collect()
    }

    /// An artifact is served only if the lab can make it on each side that declares it.
    fn generate_artifacts(&mut self, files: &Sides<Files>) -> Vec<(ObjectId, Sides<Files>)> {
        let Some(root_source) = self.root_source() else { return Vec::new() };
        let root_manifest = self.roots.base.iter().find(|manifest| manifest.id() == root_source);
        let patterns = root_manifest.map_or("", |source| source.text("/spec/ignore")).to_owned();
        let manifests = self.manifests();
        let generators = manifests.map(|manifests| {
            let generators = manifests.iter().filter(|manifest| manifest.is(artifacts::GENERATOR));
            generators.map(|generator| in_flux_namespace(generator)).collect_vec()
        });

        let mut made = Sides::<BTreeMap<_, _>>::default();
        for (generators, files, made) in
            [(generators.base, &files.base, &mut made.base), (generators.head, &files.head, &mut made.head)]
        {
            for generator in generators {
                let mut sources = generator.items("/spec/sources").iter();
                let is_own = sources.all(|source| flux::referent(source, &generator) == root_source);
                let fetched = Files { tree: ignore::apply(&files.tree, &patterns), gaps: files.gaps.clone() };
                if is_own && let Some(artifacts) = artifacts::made_by(&generator, &fetched) {
                    made.extend(artifacts);
                    self.emulated_generators.push(generator["spec"].clone());
                }
            }
        }
        // What the head no longer makes stays as it was. The judge knows that this is not what happens.
        let ids: BTreeSet<_> = made.base.keys().chain(made.head.keys()).collect();
        let sides = |id| {
            let base = made.base.get(id).cloned().unwrap_or_default();
            Sides { head: made.head.get(id).unwrap_or(&base).clone(), base }
        };
        ids.into_iter().map(|id| (id.clone(), sides(id))).collect()
    }
}
