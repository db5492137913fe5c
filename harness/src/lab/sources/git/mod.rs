//! The scenario's git repositories.

mod read;
mod server;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::process::Command;

pub use self::server::Breakdown;
use super::switch::Switch;
use crate::lab::Activity;
use crate::lab::net::http::{Network, Server};
use crate::lab::recording::journal::Journal;
use crate::lab::workspace::command::{self, stdout};
use crate::model::history::Event;
use crate::model::repo_path::RepoPath;
use crate::model::text::sha256;
use crate::model::tree::Tree;
use crate::tools::process::Tethered;

pub const MAIN: &str = "main";
/// The name of the repository that a scenario begins with.
pub const FIRST: &str = "default";
/// The folder and the URL of each repository are this and its name.
const PREFIX: &str = "repo-";

/// What a commit does to one path.
pub enum Edit<'a> {
    Write(Vec<u8>),
    /// A symbolic link to this target.
    Link(&'a str),
    Remove,
}

/// Changes the files in a folder.
pub type FolderDamage = Arc<dyn Fn(&Path) -> Result<()> + Send + Sync>;

pub struct Git {
    lab: PathBuf,
    /// Applies to the work tree that commands run in.
    pub checkout_damage: Switch<FolderDamage>,
    breakdowns: Switch<Breakdown>,
    server: Server,
    journal: Journal,
    state: Mutex<State>,
}

struct State {
    /// The repository that commits go to.
    current: String,
    repositories: BTreeMap<String, Repository>,
    commits: u64,
}

struct Repository {
    branch: String,
    /// The newest commit of each branch.
    heads: BTreeMap<String, String>,
}

impl State {
    async fn create(lab: &Path) -> Result<Self> {
        let repositories = [(FIRST.into(), Repository::create(lab, FIRST).await?)].into();
        Ok(Self { current: FIRST.into(), repositories, commits: 0 })
    }
}

impl Repository {
    async fn create(lab: &Path, name: &str) -> Result<Self> {
        let init = ["init", "--quiet", "--template=", "--initial-branch", MAIN, &folder(name)];
        stdout(command::git(lab).args(init)).await.context("git 2.28 or later has to be installed")?;
        Ok(Self { branch: MAIN.into(), heads: BTreeMap::new() })
    }
}

impl Git {
    pub(super) async fn start(lab: &Path, network: &Network, journal: Journal, activity: Activity) -> Result<Self> {
        let state = Mutex::new(State::create(lab).await?);
        let (breakdowns, checkout_damage) = (Switch::default(), Switch::default());
        let server = server::start(lab, network, breakdowns.clone(), journal.clone(), activity).await?;
        Ok(Self { lab: lab.into(), checkout_damage, breakdowns, server, journal, state })
    }

    /// Replaces the repositories with one that is empty.
    pub async fn begin_anew(&self) -> Result<()> {
        self.names().iter().try_for_each(|name| std::fs::remove_dir_all(self.lab.join(folder(name))))?;
        let empty = State::create(&self.lab).await?;
        *self.state.lock() = empty;
        Ok(())
    }

    pub fn url(&self, repository: &str) -> String {
        format!("http://{}/{}", self.server.address, folder(repository))
    }

    /// Makes this the repository that later commits go to. A new one is empty.
    pub async fn select(&self, name: &str) -> Result<()> {
        if !self.state.lock().repositories.contains_key(name) {
            let empty = Repository::create(&self.lab, name).await?;
            self.state.lock().repositories.insert(name.into(), empty);
        }
        self.state.lock().current = name.into();
        Ok(())
    }

    /// Commits through `fast-import`, which touches no work tree: a symlink cannot lead a path astray.
    pub async fn commit(&self, edits: &BTreeMap<&str, Edit<'_>>) -> Result<()> {
        for edit in edits.values() {
            if let Edit::Write(content) = edit {
                self.journal.keep_secrets_in(&String::from_utf8_lossy(content));
            }
        }
        self.commit_after("", edits).await
    }

    /// Commits these files and no others.
    pub async fn commit_tree(&self, tree: &Tree) -> Result<()> {
        let edits = tree.files().map(|(path, content)| (path, Edit::Write(content.to_vec()))).collect();
        self.commit_after("deleteall\n", &edits).await
    }

    async fn commit_after(&self, preamble: &str, edits: &BTreeMap<&str, Edit<'_>>) -> Result<()> {
        let parent = self.head();
        let branch = self.current().branch.clone();
        let number = {
            let mut state = self.state.lock();
            state.commits += 1;
            state.commits
        };
        // A fixed clock gives a scenario the same commit ids on every run.
        let time = 1_700_000_000 + number;
        let mut script = Vec::new();
        writeln!(script, "commit refs/heads/{branch}\nmark :1\ncommitter fluxquake <> {time} +0000")?;
        write_data(&mut script, format!("Commit {number}\n").as_bytes())?;
        if let Some(parent) = parent {
            writeln!(script, "from {parent}")?;
        }
        script.extend(preamble.bytes());
        let mut files = BTreeMap::new();
        for (path, edit) in edits {
            let quoted = format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
            let (mode, content) = match edit {
                Edit::Write(content) => ("100644", content.as_slice()),
                Edit::Link(target) => ("120000", target.as_bytes()),
                Edit::Remove => {
                    ensure!(self.has(&branch, path).await, "cannot remove {path}: it is not in the repository");
                    writeln!(script, "D {quoted}")?;
                    files.insert((*path).into(), None);
                    continue;
                }
            };
            writeln!(script, "M {mode} inline {quoted}")?;
            write_data(&mut script, content)?;
            files.insert((*path).into(), Some(format!("sha256:{}", sha256(content))));
        }
        writeln!(script, "\nget-mark :1")?;

        let id = self.import(&script).await?;
        self.current().heads.insert(branch.clone(), id.clone());
        self.journal.record(Event::Commit { id, branch, files });
        Ok(())
    }

    /// Makes `branch` the one that later commits go to. The default branch stays `main`.
    pub async fn switch(&self, branch: &str) -> Result<()> {
        if !self.current().heads.contains_key(branch) {
            let head = self.head().context("a branch needs a commit to start at")?;
            stdout(self.git().args(["branch", branch, &head])).await?;
            self.current().heads.insert(branch.into(), head);
        }
        self.current().branch = branch.into();
        Ok(())
    }

    pub async fn tag(&self, name: &str) -> Result<()> {
        let head = self.head().context("a tag needs a commit")?;
        stdout(self.git().args(["tag", name, &head])).await.map(drop)
    }

    /// The id of the commit that a tag or a branch names.
    pub async fn resolve(&self, name: &str) -> Result<String> {
        let id =
            stdout(self.git().args(["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")])).await;
        Ok(String::from_utf8(id.with_context(|| format!("`{name}` is not a tag or a branch"))?)?.trim().into())
    }

    /// Returns what undoes the damage.
    pub async fn break_server(&self, fault: String, breakdown: Breakdown) -> Result<impl FnOnce() + Send + use<>> {
        breakdown.prepare(&self.lab).await?;
        Ok(self.breakdowns.turn_on(fault, breakdown))
    }

    /// The work tree, brought to the latest commit.
    pub async fn work_tree(&self) -> Result<PathBuf> {
        let folder = self.lab.join(folder(&self.state.lock().current));
        if let Some(head) = self.head() {
            stdout(self.git().args(["read-tree", "--reset", "-u", &head])).await?;
        }
        if let Some((fault, damage)) = self.checkout_damage.current() {
            damage(&folder)?;
            self.journal.fire(&fault);
        }
        Ok(folder)
    }

    /// The files of a commit in any of the repositories, if there is such a commit.
    pub async fn tree(&self, commit: &str) -> Result<Option<Tree>> {
        for name in self.names() {
            if let Some(tree) = read::tree(|| self.git_in(&name), commit).await? {
                return Ok(Some(tree));
            }
        }
        Ok(None)
    }

    /// The files in one folder of the latest commit.
    pub async fn latest_files(&self, folder: Option<&RepoPath>) -> Result<Tree> {
        let (head, folder) = (self.head().context("there is no commit yet")?, folder.map_or("", RepoPath::as_str));
        let whole = read::tree(|| self.git(), &head).await?.context("the latest commit is gone")?;
        ensure!(whole.has_folder(folder), "the repository has no folder {folder}");
        let mut files = Tree::default();
        files.graft(&whole, folder, "");
        Ok(files)
    }

    fn names(&self) -> Vec<String> {
        self.state.lock().repositories.keys().cloned().collect()
    }

    fn current(&self) -> MappedMutexGuard<'_, Repository> {
        MutexGuard::map(self.state.lock(), |state| {
            state.repositories.get_mut(&state.current).expect("a repository is created before it is selected")
        })
    }

    fn head(&self) -> Option<String> {
        let repository = self.current();
        repository.heads.get(&repository.branch).cloned()
    }

    async fn has(&self, branch: &str, path: &str) -> bool {
        stdout(self.git().args(["cat-file", "-e", &format!("{branch}:{path}")])).await.is_ok()
    }

    async fn import(&self, script: &[u8]) -> Result<String> {
        let output = Tethered::filter(self.git().args(["fast-import", "--quiet"]), script).await?;
        ensure!(output.status.success(), "git cannot commit: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8(output.stdout)?.trim().into())
    }

    fn git(&self) -> Command {
        self.git_in(&self.state.lock().current)
    }

    fn git_in(&self, repository: &str) -> Command {
        let mut command = command::git(&self.lab);
        command.args(["-C", &folder(repository)]);
        command
    }
}

fn folder(repository: &str) -> String {
    format!("{PREFIX}{repository}")
}

fn write_data(script: &mut Vec<u8>, data: &[u8]) -> std::io::Result<()> {
    writeln!(script, "data {}", data.len())?;
    script.extend(data);
    writeln!(script)
}
