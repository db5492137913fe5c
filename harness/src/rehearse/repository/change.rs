//! The change that the user asks about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::git::{DEEPEN, Repository};
use super::listing::Listing;
use super::trailers::{self, Trailers};
use super::{folder, log, merge, snapshot, target, work_tree};
use crate::model::object::{Kind, ObjectId};
use crate::model::rehearsal::{Doubt, Note};
use crate::model::snapshot::Snapshot;
use crate::model::tree::join;
use crate::rehearse::boundary::files::Files;
use crate::rehearse::plan::address::{Address, Reference};
use crate::rehearse::plan::candidates;
use crate::rehearse::plan::cluster::{Checkout, ClusterPlan};
use crate::rehearse::plan::clusters::Selection;
use crate::rehearse::plan::entry::Entry;
use crate::rehearse::plan::past::Commit;
use crate::rehearse::plan::settings::Written;
use crate::rehearse::sides::Sides;

/// Where the change is, as the command line says.
pub struct Location {
    pub folder: PathBuf,
    pub base: Option<String>,
    pub head: Option<String>,
    pub path: Option<PathBuf>,
    pub root: Option<PathBuf>,
    pub cluster: Option<String>,
    /// Other sources, each with the folder that has its files.
    pub mapped: Vec<(ObjectId, PathBuf)>,
}

pub struct Change {
    /// What to call each side.
    pub names: Sides<String>,
    pub selection: Selection,
    repository: Repository,
    /// The head's is the one that is checked out, if the head is the work tree.
    commits: Sides<String>,
    listings: Sides<Listing>,
    /// Of the commit that the work tree was checked out from, if the head is the work tree.
    checked_out: Option<Listing>,
    /// Of the commit at which the head left the base's branch, if that has moved since.
    fork: Option<Listing>,
    remotes: Vec<String>,
    mapped: Vec<(ObjectId, Mapping)>,
}

enum Mapping {
    /// A folder of the repository, which the change may touch.
    Inside(String),
    Outside(Files),
}

/// The files to play, and what came of merging the head into a target that has moved.
pub struct Loaded {
    pub checkout: Checkout,
    pub merged: Option<Note>,
    pub conflict: Option<Doubt>,
}

impl Change {
    pub async fn read(location: &Location) -> Result<Self> {
        let repository = Repository::open(&location.folder).await?;
        let head_name = location.head.as_deref().unwrap_or("HEAD");
        let head_commit = repository.resolve(head_name).await?;
        let committed = Listing::of_commit(&repository, &head_commit).await?;
        let inside = |path: &Path| inside(path, &repository.root, &location.folder);
        let entry = location.path.as_deref().map(inside).map(Entry::Path);
        let entry = entry.or(location.root.as_deref().map(inside).map(Entry::Root));
        let selection = entry.map(Selection::At).or(location.cluster.clone().map(Selection::Named)).unwrap_or_default();

        let base_name = match &location.base {
            Some(revision) => revision.clone(),
            None => {
                let files = committed.load(&repository, |_| false).await?;
                target::find(&repository, head_name, || followed_branch(&files, &selection)).await?
            }
        };
        let base_commit = repository.resolve(&base_name).await?;
        let fork = match repository.merge_base(&base_commit, &head_commit).await {
            Some(fork) if fork == base_commit => None,
            // With both sides named, going back to an earlier commit is what the user asks about.
            Some(fork) if fork == head_commit && location.base.is_some() => None,
            Some(fork) => Some(Listing::of_commit(&repository, &fork).await?),
            None if location.base.is_some() => None,
            None if repository.is_shallow().await => {
                bail!("this shallow clone lacks the commit at which {head_name} left {base_name}. {DEEPEN}")
            }
            None => bail!("{head_name} has no commit in common with {base_name}; pass --base"),
        };

        let base = Listing::of_commit(&repository, &base_commit).await?;
        let (head, checked_out) = match location.head {
            Some(_) => (committed, None),
            None => (work_tree::list(&repository).await?, Some(committed)),
        };
        let listings = Sides { base, head };
        let mut mapped = Vec::new();
        for (source, folder) in &location.mapped {
            mapped.push((source.clone(), Mapping::of(folder, &listings, &repository).await?));
        }
        Ok(Self {
            names: Sides { base: base_name, head: location.head.clone().unwrap_or("work tree".into()) },
            remotes: repository.remote_urls().await,
            repository,
            commits: Sides { base: base_commit, head: head_commit },
            listings,
            checked_out,
            fork,
            selection,
            mapped,
        })
    }

    /// `large` are the large files that Flux is known to read.
    pub async fn load(&self, large: &BTreeSet<String>) -> Result<Loaded> {
        let load = async |listing: &Listing| listing.load_with(&self.repository, large).await;
        let mut files = Sides { base: load(&self.listings.base).await?, head: load(&self.listings.head).await? };
        if let Some(committed) = &self.checked_out {
            work_tree::undo_line_ends(&mut files.head.tree, &load(committed).await?.tree);
        }
        let (mut merged, mut conflict) = (None, None);
        if let Some(fork) = &self.fork {
            let (fork, target) = (load(fork).await?, self.names.base.clone());
            match merge::merged(&self.repository, &fork, &files.base, &files.head).await? {
                Ok(head) => (files.head, merged) = (head, Some(Note::Merged { target })),
                Err(paths) => (files.base, conflict) = (fork, Some(Doubt::MergeConflict { target, files: paths })),
            }
        }
        Ok(Loaded { checkout: self.checkout_of(files), merged, conflict })
    }

    /// An earlier commit, as both sides.
    pub async fn load_earlier(&self, commit: &str, large: &BTreeSet<String>) -> Result<Checkout> {
        let files = Listing::of_commit(&self.repository, commit).await?.load_with(&self.repository, large).await?;
        Ok(self.checkout_of(Sides::same(files)))
    }

    pub async fn log(&self, paths: &BTreeSet<String>, most: usize) -> Result<Vec<Commit>> {
        log::read(&self.repository, &self.commits.base, paths, most).await
    }

    /// The base and the commits before it, the newest first, as the branch had them.
    pub async fn ancestry(&self) -> Result<Vec<String>> {
        let listed = self.repository.ask(&["rev-list", "--first-parent", &self.commits.base]).await?;
        Ok(listed.lines().map(String::from).collect())
    }

    /// Those that any commit after that one has changed, up to the base. A later commit may have changed them back.
    pub async fn files_since(&self, commit: &str) -> Result<BTreeSet<String>> {
        let range = format!("{commit}..{}", self.commits.base);
        let log = ["log", "--first-parent", "-m", "--no-renames", "--name-only", "--format=", "-z", &range, "--"];
        let listed = self.repository.ask(&log).await?;
        Ok(listed.split_terminator('\0').map(String::from).collect())
    }

    pub async fn has_commit(&self, id: &str) -> bool {
        self.repository.commit(id).await.is_some()
    }

    /// `None` if it comes with the change. A relative path is taken from where the command runs.
    pub async fn snapshot(&self, path: &Path) -> Result<Option<Snapshot>> {
        snapshot::read(&self.repository, &self.commits, path).await
    }

    pub fn top(&self) -> &Path {
        &self.repository.root
    }

    pub async fn trailers(&self) -> Result<Trailers> {
        trailers::read(&self.repository, &self.commits).await
    }

    pub async fn is_shallow(&self) -> bool {
        self.repository.is_shallow().await
    }

    /// The ref that the root's source follows, if the base is not on it.
    pub async fn other_ref(&self, plan: &ClusterPlan) -> Option<String> {
        let reference = root_reference(plan)?;
        let is_followed = target::is_followed(&self.repository, &reference, &self.commits.base).await;
        (!is_followed).then(|| reference.text().into())
    }

    fn checkout_of(&self, files: Sides<Files>) -> Checkout {
        let files_of = |mapping: &Mapping| match mapping {
            Mapping::Outside(files) => Sides::same(files.clone()),
            Mapping::Inside(folder) => files.map(|whole| {
                let mut part = Files::default();
                part.graft(whole, folder, "");
                part
            }),
        };
        let mapped = self.mapped.iter().map(|(source, mapping)| (source.clone(), files_of(mapping))).collect();
        Checkout { files, remotes: self.remotes.clone(), mapped, ..Checkout::default() }
    }
}

impl Mapping {
    async fn of(folder: &Path, listings: &Sides<Listing>, repository: &Repository) -> Result<Self> {
        let relative =
            folder.canonicalize().ok().and_then(|real| Some(real.strip_prefix(&repository.root).ok()?.to_owned()));
        if let Some(relative) = relative.map(|path| path.to_string_lossy().into_owned()) {
            let is_below =
                |path: &String| crate::model::tree::below(&relative, path).is_some_and(|rest| !rest.is_empty());
            if listings.base.0.keys().any(is_below) {
                return Ok(Self::Inside(relative));
            }
        }
        Ok(Self::Outside(folder::list(folder)?.load(repository, |_| true).await?))
    }
}

/// A path from the top of the repository. One that exists from where the command runs is taken from there.
fn inside(path: &Path, root: &Path, given_folder: &Path) -> String {
    let means_the_top = path == Path::new(".") && given_folder != path;
    let from_here = path.canonicalize().ok().and_then(|real| Some(real.strip_prefix(root).ok()?.to_owned()));
    match from_here {
        Some(relative) if !means_the_top => join("", &relative.to_string_lossy()),
        _ => join("", &path.to_string_lossy()),
    }
}

/// `None` unless all the chosen clusters follow one.
fn followed_branch(files: &Files, selection: &Selection) -> Option<String> {
    let checkout = Checkout { files: Sides::same(files.clone()), ..Checkout::default() };
    let settings = Written::read(Sides::same(&files.tree)).ok()?;
    let (_, all) = candidates::plan(&checkout, &settings, selection, None).ok()?;
    let plans = all.iter().filter(|candidate| candidate.found.is_chosen).filter_map(|chosen| chosen.plan.as_ref().ok());
    match plans.filter_map(root_reference).dedup().exactly_one().ok()? {
        Reference::Moving(branch) => Some(branch),
        Reference::Fixed(_) | Reference::Range(_) => None,
    }
}

fn root_reference(plan: &ClusterPlan) -> Option<Reference> {
    let source = plan.root_source().filter(|source| source.is(Kind::GIT_REPOSITORY))?;
    Some(Address::of(plan.roots.base.iter().find(|manifest| manifest.id() == source)?).reference)
}
