//! The scenario's git repository.

mod path;
mod server;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use tokio::process::Command;

pub use path::RepoPath;
pub use server::Outage;

use super::Activity;
use super::command::{isolated, stdout};
use super::damage::Damage;
use super::http::{Network, Server};
use super::journal::Journal;
use super::switch::Switch;
use crate::history::Event;
use crate::process::Tethered;
use crate::text::sha256;

pub const MAIN: &str = "main";
const WORK_TREE: &str = "repo";

/// What a commit does to one path.
pub enum Edit<'a> {
    Write(&'a [u8]),
    /// A symbolic link to this target.
    Link(&'a str),
    Remove,
}

pub struct Git {
    lab: PathBuf,
    /// Applies to the work tree that commands run in.
    pub checkout_damage: Switch<Damage>,
    outages: Switch<Outage>,
    server: Server,
    journal: Journal,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    branch: String,
    /// The newest commit of each branch.
    heads: BTreeMap<String, String>,
    commits: u64,
}

impl Git {
    pub(super) async fn start(lab: &Path, network: &Network, journal: Journal, activity: Activity) -> Result<Self> {
        let state = Mutex::new(create(lab).await?);
        let (outages, checkout_damage) = (Switch::default(), Switch::default());
        let server = server::start(lab, network, outages.clone(), journal.clone(), activity).await?;
        Ok(Self { lab: lab.into(), checkout_damage, outages, server, journal, state })
    }

    /// Replaces the repository with an empty one.
    pub(super) async fn begin_anew(&self) -> Result<()> {
        std::fs::remove_dir_all(self.lab.join(WORK_TREE))?;
        let empty = create(&self.lab).await?;
        *self.state.lock() = empty;
        Ok(())
    }

    pub fn url(&self) -> String {
        format!("http://{}/{WORK_TREE}", self.server.address)
    }

    /// Commits through `fast-import`, which touches no work tree: a symlink cannot lead a path astray.
    pub async fn commit(&self, edits: &BTreeMap<&str, Edit<'_>>) -> Result<()> {
        let (branch, parent, number) = {
            let mut state = self.state.lock();
            state.commits += 1;
            (state.branch.clone(), state.heads.get(&state.branch).cloned(), state.commits)
        };
        // A fixed clock gives a scenario the same commit ids on every run.
        let time = 1_700_000_000 + number;
        let mut script = Vec::new();
        writeln!(script, "commit refs/heads/{branch}\nmark :1\ncommitter fluxquake <> {time} +0000")?;
        write_data(&mut script, format!("Commit {number}\n").as_bytes())?;
        if let Some(parent) = parent {
            writeln!(script, "from {parent}")?;
        }
        let mut files = BTreeMap::new();
        for (path, edit) in edits {
            let quoted = format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\""));
            let (mode, content) = match edit {
                Edit::Write(content) => ("100644", *content),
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
            self.journal.keep_secrets_in(&String::from_utf8_lossy(content));
            files.insert((*path).into(), Some(format!("sha256:{}", sha256(content))));
        }
        writeln!(script, "\nget-mark :1")?;

        let id = self.import(&script).await?;
        self.state.lock().heads.insert(branch.clone(), id.clone());
        self.journal.record(Event::Commit { id, branch, files });
        Ok(())
    }

    /// Makes `branch` the one that later commits go to. The default branch stays `main`.
    pub async fn switch(&self, branch: &str) -> Result<()> {
        if !self.state.lock().heads.contains_key(branch) {
            let head = self.head().context("a branch needs a commit to start at")?;
            stdout(self.git().args(["branch", branch, &head])).await?;
            self.state.lock().heads.insert(branch.into(), head);
        }
        self.state.lock().branch = branch.into();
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

    /// Returns what mends it.
    pub async fn break_server(&self, fault: String, outage: Outage) -> Result<impl FnOnce() + Send + use<>> {
        outage.prepare(&self.lab).await?;
        Ok(self.outages.turn_on(fault, outage))
    }

    /// The work tree, brought to the latest commit.
    pub async fn work_tree(&self) -> Result<PathBuf> {
        let folder = self.lab.join(WORK_TREE);
        if let Some(head) = self.head() {
            stdout(self.git().args(["read-tree", "--reset", "-u", &head])).await?;
        }
        if let Some((fault, damage)) = self.checkout_damage.current() {
            damage.to_folder(&folder)?;
            self.journal.fire(&fault);
        }
        Ok(folder)
    }

    /// The files of one commit, as a tar archive.
    pub async fn archive(&self, commit: &str) -> Result<Vec<u8>> {
        stdout(self.git().args(["archive", "--format=tar", commit])).await
    }

    /// The files in one folder of the latest commit, as a tar archive.
    pub async fn archive_latest(&self, folder: Option<&RepoPath>) -> Result<Vec<u8>> {
        let (head, folder) = (self.head().context("there is no commit yet")?, folder.map_or("", RepoPath::as_str));
        self.archive(&format!("{head}:{folder}"))
            .await
            .with_context(|| format!("the repository has no folder {folder}"))
    }

    /// Removes from an export what its `.sourceignore` files and these patterns name, both in git's own syntax.
    pub async fn remove_ignored(&self, export: &Path, patterns: &[String]) -> Result<()> {
        let mut list = isolated(&self.lab, "git");
        // With no index, every file is among the "others".
        list.current_dir(export).env("GIT_DIR", self.lab.join(WORK_TREE).join(".git"));
        list.env("GIT_WORK_TREE", export).env("GIT_INDEX_FILE", self.lab.join("no-index"));
        list.args(["ls-files", "-z", "--others", "--ignored", "--exclude-per-directory=.sourceignore"]);
        let ignored = stdout(list.args(patterns.iter().map(|pattern| format!("--exclude={pattern}")))).await?;
        for file in String::from_utf8(ignored)?.split_terminator('\0') {
            std::fs::remove_file(export.join(file))?;
        }
        Ok(())
    }

    fn head(&self) -> Option<String> {
        let state = self.state.lock();
        state.heads.get(&state.branch).cloned()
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
        let mut command = isolated(&self.lab, "git");
        command.args(["-C", WORK_TREE]);
        command
    }
}

async fn create(lab: &Path) -> Result<State> {
    let init = ["init", "--quiet", "--template=", "--initial-branch", MAIN, WORK_TREE];
    stdout(isolated(lab, "git").args(init)).await.context("git 2.28 or later has to be installed")?;
    Ok(State { branch: MAIN.into(), ..State::default() })
}

fn write_data(script: &mut Vec<u8>, data: &[u8]) -> std::io::Result<()> {
    writeln!(script, "data {}", data.len())?;
    script.extend(data);
    writeln!(script)
}
