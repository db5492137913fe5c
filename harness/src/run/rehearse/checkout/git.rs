//! Reads the user's repository. It writes nothing there, fetches nothing, and runs no filter or hook.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use tokio::process::Command;

use crate::lab::sources::git::read_tree;
use crate::lab::workspace::command::stdout;
use crate::model::tree::Tree;

const DEFAULT_BRANCHES: [&str; 5] = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];
/// These say where git finds the configuration of the user and of the machine.
const CONFIGURATION: [&str; 5] =
    ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

pub struct Repository {
    pub root: PathBuf,
}

impl Repository {
    pub async fn open(folder: &Path) -> Result<Self> {
        let root = Self { root: folder.into() }.ask(&["rev-parse", "--show-toplevel"]).await.with_context(|| {
            format!("{} is in no work tree of git; give the folder of your Flux repository", folder.display())
        })?;
        Ok(Self { root: Path::new(&root).canonicalize()? })
    }

    /// The id of the commit.
    pub async fn resolve(&self, revision: &str) -> Result<String> {
        match self.commit(revision).await {
            Some(id) => Ok(id),
            None if self.is_shallow().await => bail!("this shallow clone lacks `{revision}`. {DEEPEN}"),
            None => {
                bail!("`{revision}` is no commit, branch or tag of this repository; check its spelling, or fetch it")
            }
        }
    }

    /// The name of the branch that `head` left, and the commit at which it did.
    pub async fn fork_point(&self, head: &str) -> Result<(String, String)> {
        let branch = self.ask(&["rev-parse", "--abbrev-ref", "--end-of-options", head]).await.unwrap_or_default();
        let upstream = self.ask(&["rev-parse", "--abbrev-ref", &format!("{branch}@{{upstream}}")]).await.ok();
        // A branch that has been pushed is its own upstream, and that already holds the change.
        let is_itself = |upstream: &&str| upstream.split_once('/').is_some_and(|(_, name)| name == branch);
        let other = upstream.as_deref().filter(|it| !is_itself(it));
        for name in other.into_iter().chain(DEFAULT_BRANCHES).chain(upstream.as_deref()) {
            if self.commit(name).await.is_none() {
                continue;
            }
            return match self.ask(&["merge-base", "--end-of-options", name, head]).await {
                Ok(id) => Ok((name.into(), id)),
                Err(_) if self.is_shallow().await => {
                    bail!("this shallow clone lacks the commit at which {head} left {name}. {DEEPEN}")
                }
                Err(_) => bail!("{head} has no commit in common with {name}; pass --base"),
            };
        }
        let remedy = if self.is_shallow().await { format!(" This clone is shallow. {DEEPEN}") } else { String::new() };
        bail!("there is no upstream, `main` or `master` to compare with; pass --base.{remedy}")
    }

    pub async fn tree(&self, commit: &str) -> Result<Tree> {
        let tree = read_tree(|| self.git(), commit).await;
        let context = || format!("cannot read the files of {commit}; in a partial clone, check it out once");
        tree.with_context(context)?.with_context(context)
    }

    /// What `git add --all` would stage.
    pub async fn work_tree(&self) -> Result<Tree> {
        let committed = self.tree(&self.resolve("HEAD").await?).await?;
        let mut git = self.git();
        // The user's own configuration may ignore more files.
        git.env_remove("GIT_CONFIG_NOSYSTEM");
        git.envs(CONFIGURATION.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        let listing = stdout(git.args(["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"])).await?;
        let listing = String::from_utf8_lossy(&listing);
        let mut tree = Tree::default();
        for (tag, path) in listing.split('\0').filter_map(|entry| entry.split_once(' ')) {
            let content = match tag {
                // A sparse checkout leaves these out, and they are not deleted.
                "S" => committed.file(path).cloned(),
                _ => self.read(path)?.map(|read| unless_only_line_ends(committed.file(path), read)),
            };
            content.into_iter().for_each(|content| tree.insert(path, content));
        }
        Ok(tree)
    }

    /// Without the commit itself.
    pub async fn first_parents(&self, commit: &str, most: usize) -> Vec<String> {
        let listed =
            self.ask(&["rev-list", "--first-parent", "--skip=1", &format!("--max-count={most}"), commit]).await;
        listed.unwrap_or_default().lines().map(String::from).collect()
    }

    pub async fn remote_urls(&self) -> Vec<String> {
        let entries = self.ask(&["config", "--local", "--get-regexp", r"^remote\..*\.url$"]).await.unwrap_or_default();
        entries.lines().filter_map(|entry| Some(entry.split_once(' ')?.1.into())).collect()
    }

    /// `None` for what is missing or no file, and for all that a symbolic link leads to.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let file = self.root.join(path);
        let is_plain = file.is_file() && file.canonicalize().is_ok_and(|real| real == file);
        is_plain.then(|| std::fs::read(&file).with_context(|| format!("cannot read {path}"))).transpose()
    }

    async fn commit(&self, revision: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).await.ok()
    }

    async fn is_shallow(&self) -> bool {
        self.ask(&["rev-parse", "--is-shallow-repository"]).await.is_ok_and(|answer| answer == "true")
    }

    async fn ask(&self, arguments: &[&str]) -> Result<String> {
        let printed = stdout(self.git().args(arguments)).await?;
        Ok(String::from_utf8_lossy(&printed).trim_end_matches('\n').trim_start_matches("--end-of-options\n").into())
    }

    fn git(&self) -> Command {
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        git.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_OPTIONAL_LOCKS", "0"), ("GIT_ALLOW_PROTOCOL", "")]);
        // A checkout in a container often has another owner. With the monitor off, its configuration runs nothing.
        git.args(["-c", "core.fsmonitor=false", "-c", "safe.directory=*", "-C"]).arg(&self.root);
        git
    }
}

const DEEPEN: &str = "Run `git fetch --unshallow`, or set `fetch-depth: 0` in actions/checkout";

/// Git may give a checkout Windows line ends, and takes them out again when it commits.
fn unless_only_line_ends(committed: Option<&Bytes>, read: Vec<u8>) -> Bytes {
    let is_same = |it: &&Bytes| read.iter().filter(|byte| **byte != b'\r').eq(it.iter());
    committed.filter(|it| **it == read || is_same(it)).cloned().unwrap_or_else(|| read.into())
}

/// The files of a folder that need not be a repository.
pub fn folder(root: &Path) -> Result<Tree> {
    let (mut tree, mut folders) = (Tree::default(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let entry = entry?;
            match entry.file_type()? {
                _ if entry.file_name() == ".git" => {}
                kind if kind.is_dir() => folders.push(entry.path()),
                kind if kind.is_file() => {
                    tree.insert(&entry.path().strip_prefix(root)?.to_string_lossy(), std::fs::read(entry.path())?);
                }
                _ => {}
            }
        }
    }
    Ok(tree)
}
