//! All that a rehearsal plays: the repositories that the lab serves, and the manifests that start Flux on them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::checkout::entry::{self, Entry, SYNC_FILE};
use super::checkout::settings::Settings;
use super::checkout::snapshot::{Snapshot, path_of};
use super::checkout::{Sides, offline};
use crate::flux::Ownership;
use crate::flux::kustomize::Kustomizations;
use crate::lab::sources::git::FIRST;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::StandIn;
use crate::model::tree::{Tree, join};

const COMPONENTS_FILE: &str = "flux-system/gotk-components.yaml";

pub struct Subject {
    pub settings: Settings,
    pub entry: Entry,
    pub roots: Sides<Vec<Object>>,
    /// By their names in the lab. The user's own is the first.
    pub repositories: BTreeMap<String, Served>,
    /// The sources that are served whatever their URL is, each with the name of its repository.
    pub mapped: BTreeMap<ObjectId, String>,
    /// The addresses of the user's repository, each with a ref that follows the change.
    addresses: BTreeSet<(String, String)>,
    pub stand_ins: BTreeSet<StandIn>,
}

pub struct Served {
    pub files: Sides<Snapshot>,
    /// Each kustomization.yaml that lost entries on either side, with those.
    pub trimmed: BTreeMap<String, Vec<String>>,
    /// The files that differ as the user wrote them.
    pub changed: BTreeSet<String>,
}

impl Subject {
    pub fn new(
        trees: &Sides<Tree>,
        entry: Option<Entry>,
        remotes: &[String],
        folders: &[(ObjectId, Tree)],
    ) -> Result<Self> {
        let (settings, mut stand_ins) = (Settings::read(&trees.head)?, BTreeSet::new());
        let mut own = Served::new(trees, &settings, &mut stand_ins);
        let entry = entry.map_or_else(|| Entry::find(&own.files.base), Ok)?;
        if let Entry::Path(path) = &entry {
            let sync = entry::sync(&json!({"path": path}));
            stand_ins.extend(own.fill_stub(&join(path, SYNC_FILE), &sync));
        }
        let base = entry.manifests(&own.files.base)?;
        let roots = Sides { head: entry.manifests(&own.files.head).unwrap_or_default(), base };

        let mut subject = Self {
            repositories: BTreeMap::new(),
            mapped: BTreeMap::new(),
            addresses: BTreeSet::new(),
            settings,
            entry,
            roots,
            stand_ins,
        };
        subject.recognise_sources(&own, remotes);
        let generated = subject.generated_artifacts(&own, trees);
        subject.repositories.insert(FIRST.into(), own);
        let folders = folders.iter().map(|(id, tree)| (id.clone(), Sides { base: tree.clone(), head: tree.clone() }));
        for (number, (source, trees)) in generated.into_iter().chain(folders).enumerate() {
            let served = Served::new(&trees, &subject.settings, &mut subject.stand_ins);
            subject.mapped.insert(source, number.to_string());
            subject.repositories.insert(number.to_string(), served);
        }
        Ok(subject)
    }

    /// `flux` is what `flux install` would apply.
    pub fn fill_components(&mut self, flux: &[Object]) {
        if let (Entry::Path(path), Some(own)) = (&self.entry, self.repositories.get_mut(FIRST)) {
            self.stand_ins.extend(own.fill_stub(&join(path, COMPONENTS_FILE), flux));
        }
    }

    pub fn own(&self) -> &Served {
        &self.repositories[FIRST]
    }

    /// The manifests that this cluster gets, each with whether it has a namespace.
    pub fn manifests(&self, side: impl Fn(&Sides<Snapshot>) -> &Snapshot) -> Vec<(&Object, bool)> {
        let roots = || self.roots.base.iter().chain(&self.roots.head);
        let mut found = side(&self.own().files).reach_below(roots()).manifests;
        for served in self.repositories.values().filter(|it| !std::ptr::eq(*it, self.own())) {
            let consumers =
                found.iter().map(|(it, _)| *it).filter(|it| self.mapped.contains_key(&Kustomizations.source(it)));
            let more = side(&served.files).reach_below(consumers.collect_vec()).manifests;
            found.extend(more);
        }
        found
    }

    /// The name of the repository that the lab serves for a source, if it serves any.
    pub fn repository_for(&self, source: &Object) -> Option<&str> {
        let is_own = source.is(Kind::GIT_REPOSITORY) && self.addresses.contains(&address(source));
        self.mapped.get(&source.id()).map(String::as_str).or(is_own.then_some(FIRST))
    }

    /// The source of the first root is this repository. So is any with the URL of a remote, and a root's branch.
    fn recognise_sources(&mut self, own: &Served, remotes: &[String]) {
        let reach = own.files.base.reach_below(&self.roots.base);
        let all = self.roots.base.iter().chain(reach.manifests.iter().map(|(it, _)| *it)).collect_vec();
        let is_local = |it: &&&Object| it.is(Kind::KUSTOMIZATION) && own.files.base.tree.has_folder(&path_of(it));
        let local_root = self
            .roots
            .base
            .iter()
            .collect_vec()
            .iter()
            .filter(is_local)
            .min_by_key(|it| path_of(it).is_empty())
            .map(|it| Kustomizations.source(it));
        let manifest = self.roots.base.iter().find(|it| Some(it.id()) == local_root);
        if let Some(source) = manifest.filter(|it| it.is(Kind::GIT_REPOSITORY)) {
            self.addresses.insert(address(source));
        } else {
            self.mapped.extend(local_root.map(|id| (id, FIRST.into())));
        }

        let branches = self.addresses.iter().map(|(_, branch)| branch.clone()).collect_vec();
        let is_made_up = branches.is_empty() || self.addresses.iter().any(|(url, _)| url.ends_with(".invalid"));
        let branches = if is_made_up { ["main", "master"].map(String::from).into() } else { branches };
        let mut urls = remotes.iter().map(|url| plain_url(url)).collect_vec();
        if is_made_up {
            // Nothing names this repository, so a source is taken for it if its Kustomizations find their paths here.
            let users = all.iter().filter(is_local).filter(|it| !path_of(it).is_empty());
            let names: BTreeSet<_> = users.map(|it| it.text("/spec/sourceRef/name")).collect();
            let sources = all.iter().filter(|it| it.is(Kind::GIT_REPOSITORY) && names.contains(it.name()));
            urls.extend(sources.map(|source| address(source).0));
        }
        self.addresses.extend(urls.into_iter().cartesian_product(branches));
    }

    /// What source-watcher would copy together from this repository. Only whole folders and single files are understood.
    fn generated_artifacts(&self, own: &Served, trees: &Sides<Tree>) -> Vec<(ObjectId, Sides<Tree>)> {
        let artifacts = |snapshot: &Snapshot, tree: &Tree| -> BTreeMap<_, _> {
            let reach = snapshot.reach_below(&self.roots.base);
            let generators = reach.manifests.iter().map(|(it, _)| entry::in_flux_namespace(it));
            let is_own = |generator: &Object| {
                let is_root_source =
                    |it: &Value| self.roots.base.iter().any(|root| root["spec"]["sourceRef"]["name"] == it["name"]);
                generator["kind"] == "ArtifactGenerator" && generator.items("/spec/sources").iter().all(is_root_source)
            };
            let of = |generator: Object| {
                let id = |it: &Value| {
                    Kind::EXTERNAL_ARTIFACT.id(generator.namespace(), it["name"].as_str().unwrap_or_default())
                };
                generator.items("/spec/artifacts").iter().filter_map(|it| Some((id(it), copy(it, tree)?))).collect_vec()
            };
            generators.filter(is_own).flat_map(of).collect()
        };
        let mut base = artifacts(&own.files.base, &trees.base);
        let head = artifacts(&own.files.head, &trees.head).into_iter();
        let kept = head
            .map(|(id, head)| (id.clone(), Sides { base: base.remove(&id).unwrap_or_default(), head }))
            .collect_vec();
        kept.into_iter().chain(base.into_iter().map(|(id, base)| (id, Sides { head: base.clone(), base }))).collect()
    }
}

impl Served {
    fn new(trees: &Sides<Tree>, settings: &Settings, stand_ins: &mut BTreeSet<StandIn>) -> Self {
        let Sides { mut base, mut head } = trees.map(|tree| offline::prepare(tree, settings));
        let what = "Its encrypted values are made up";
        stand_ins.extend(base.decrypted.iter().chain(&head.decrypted).map(|it| StandIn { what, object: it.clone() }));
        head.trimmed.append(&mut base.trimmed);
        let paths = trees.base.files().chain(trees.head.files()).map(|(path, _)| path);
        let changed = paths.filter(|path| trees.base.file(path) != trees.head.file(path)).map(String::from).collect();
        let base = Snapshot::new(base.tree, None);
        Self { files: Sides { head: Snapshot::new(head.tree, Some(&base)), base }, trimmed: head.trimmed, changed }
    }

    /// The official examples have empty files where `flux bootstrap` would write its manifests.
    fn fill_stub(&mut self, path: &str, manifests: &[Object]) -> Option<StandIn> {
        let is_stub = |side: &Snapshot| side.tree.file(path).is_some() && side.documents_in(path).is_empty();
        if !is_stub(&self.files.base) {
            return None;
        }
        for side in [&mut self.files.base, &mut self.files.head].into_iter().filter(|side| is_stub(side)) {
            let mut tree = side.tree.clone();
            tree.insert(path, manifests.iter().map(|manifest| manifest.to_string()).join("\n---\n"));
            *side = Snapshot::new(tree, Some(side));
        }
        Some(StandIn { what: "This stub is filled in as `flux bootstrap` would", object: path.into() })
    }
}

/// One artifact of an ArtifactGenerator.
fn copy(artifact: &Value, source: &Tree) -> Option<Tree> {
    let mut tree = Tree::default();
    for step in artifact["copy"].as_array()? {
        let [from, to] = ["from", "to"].map(|end| step[end].as_str().and_then(|it| Some(it.split_once('/')?.1)));
        let (from, to) = (from?, to?);
        let (folder, name) = (from.strip_suffix("**"), from.trim_end_matches('/').rsplit('/').next()?);
        let is_plain = step.as_object()?.len() == 2 && !folder.unwrap_or(from).contains(['*', '?', '[', '{']);
        let goes_into = folder.is_none() && (to.is_empty() || to.ends_with('/'));
        is_plain.then(|| {
            tree.graft(source, &join("", folder.unwrap_or(from)), &join(to, if goes_into { name } else { "" }))
        })?;
    }
    Some(tree)
}

/// The URL and the ref of a GitRepository, without what differs between two spellings of them.
fn address(source: &Object) -> (String, String) {
    let given = |field: &&str| source["spec"]["ref"][field].as_str().filter(|it| !it.is_empty());
    let reference = ["commit", "name", "semver", "tag", "branch"].iter().find_map(given).unwrap_or("master");
    (plain_url(source.text("/spec/url")), reference.trim_start_matches("refs/heads/").into())
}

fn plain_url(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (host, path) = rest.rsplit('@').next().unwrap_or(rest).split_once(['/', ':']).unwrap_or((rest, ""));
    let path = path.split_once('/').filter(|(port, _)| port.parse::<u16>().is_ok()).map_or(path, |(_, path)| path);
    join(host, path.trim_end_matches('/').trim_end_matches(".git")).to_lowercase()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    fn the_spellings_of_a_url_agree(
        #[values(
            "https://example.invalid/Team/fleet",
            "https://user@example.invalid/team/fleet.git/",
            "ssh://git@example.invalid:22/team/fleet.git",
            "git@example.invalid:team/fleet.git"
        )]
        url: &str,
    ) {
        assert_eq!(super::plain_url(url), "example.invalid/team/fleet");
    }
}
