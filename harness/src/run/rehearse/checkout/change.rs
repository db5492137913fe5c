//! The change that the user asks about, read from their repository.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::entry::Entry;
use super::git::{self, Repository};
use super::{Sides, settings};
use crate::model::object::ObjectId;
use crate::model::tree::{Tree, join};
use crate::run::rehearse::Request;
use crate::run::rehearse::subject::Subject;

pub struct Change {
    /// What to call each side.
    pub names: Sides<String>,
    repository: Repository,
    base_commit: String,
    trees: Sides<Tree>,
    entry: Option<Entry>,
    remotes: Vec<String>,
    folders: Vec<(ObjectId, Tree)>,
}

impl Change {
    pub async fn read(request: &Request) -> Result<Self> {
        let repository = Repository::open(&request.folder).await?;
        let head = match &request.head {
            Some(revision) => repository.tree(&repository.resolve(revision).await?).await?,
            None => repository.work_tree().await?,
        };
        let (base_name, base_commit) = match &request.base {
            Some(revision) => (revision.clone(), repository.resolve(revision).await?),
            None => repository.fork_point(request.head.as_deref().unwrap_or("HEAD")).await?,
        };
        let inside = |path: &Path| {
            let from_here =
                path.canonicalize().ok().and_then(|it| Some(it.strip_prefix(&repository.root).ok()?.to_owned()));
            let path = from_here.filter(|_| path != Path::new(".") || request.folder == path).unwrap_or(path.into());
            join("", &path.to_string_lossy())
        };
        let [path, root] = [&request.path, &request.root].map(|given| given.as_deref().map(inside));
        let folders = request.mapped.iter().map(|(source, folder)| anyhow::Ok((source.clone(), git::folder(folder)?)));
        Ok(Self {
            names: Sides { base: base_name, head: request.head.clone().unwrap_or("work tree".into()) },
            trees: Sides { base: repository.tree(&base_commit).await?, head },
            entry: path.map(Entry::Path).or(root.map(Entry::Root)),
            remotes: repository.remote_urls().await,
            folders: folders.try_collect()?,
            base_commit,
            repository,
        })
    }

    pub fn subject(&self) -> Result<Subject> {
        Subject::new(&self.trees, self.entry.clone(), &self.remotes, &self.folders)
    }

    /// The same head, with an earlier commit for its base.
    pub async fn subject_at(&self, commit: &str, entry: &Entry) -> Result<Subject> {
        let trees = Sides { base: self.repository.tree(commit).await?, head: self.trees.head.clone() };
        Subject::new(&trees, Some(entry.clone()), &self.remotes, &self.folders)
    }

    /// The commits that the branch had before the base, the newest first.
    pub async fn ancestors(&self, most: usize) -> Vec<String> {
        self.repository.first_parents(&self.base_commit, most).await
    }

    pub fn note(&self) -> Option<String> {
        let Sides { base, head } = &self.trees;
        if base.files().eq(head.files()) {
            return Some(
                "No file differs between the base and the head. Pass --base to compare with an earlier commit.".into(),
            );
        }
        (base.file(settings::FILE) != head.file(settings::FILE))
            .then(|| format!("The change itself edits {}, which decides what counts as harm.", settings::FILE))
    }
}
