//! Asks git about the user's repository.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use tokio::process::Command;

use crate::lab::workspace::command::{stdout, stdout_from};

pub const DEEPEN: &str = "Run `git fetch --unshallow`, or set `fetch-depth: 0` in actions/checkout";
/// These say where git finds the configuration of the user and of the machine.
const CONFIGURATION: [&str; 4] = ["XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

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

    pub async fn commit(&self, revision: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).await.ok()
    }

    /// The newest commit that both have in their histories.
    pub async fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.ask(&["merge-base", "--end-of-options", one, other]).await.ok()
    }

    pub async fn is_shallow(&self) -> bool {
        self.ask(&["rev-parse", "--is-shallow-repository"]).await.is_ok_and(|answer| answer == "true")
    }

    pub async fn remote_urls(&self) -> Vec<String> {
        let entries = self.ask(&["config", "--local", "--get-regexp", r"^remote\..*\.url$"]).await.unwrap_or_default();
        entries.lines().filter_map(|entry| Some(entry.split_once(' ')?.1.into())).collect()
    }

    /// The contents of these blobs, as they are stored.
    pub async fn blobs(&self, ids: &[&str]) -> Result<Vec<Bytes>> {
        let input: String = ids.iter().flat_map(|id| [id, "\n"]).collect();
        let printed = stdout_from(self.git().args(["cat-file", "--batch=%(objectsize)"]), input.as_bytes()).await?;
        let mut rest = Bytes::from(printed);
        let mut next = |id: &&str| {
            let header = rest.split_to(rest.iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1));
            let size = String::from_utf8_lossy(&header).trim().parse::<usize>().ok().filter(|size| *size < rest.len());
            let size =
                size.with_context(|| format!("git lacks the file {id}; in a partial clone, check it out once"))?;
            Ok(rest.split_to(size + 1).slice(..size))
        };
        ids.iter().map(&mut next).collect()
    }

    pub async fn ask(&self, arguments: &[&str]) -> Result<String> {
        let printed = stdout(self.git().args(arguments)).await?;
        Ok(String::from_utf8_lossy(&printed).trim_start_matches("--end-of-options\n").trim_end_matches('\n').into())
    }

    /// It obeys only the repository's own configuration.
    pub fn git(&self) -> Command {
        let mut git = self.git_as_the_user();
        git.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_CONFIG_GLOBAL", "/dev/null")]);
        git
    }

    /// It also obeys the user's configuration, which may ignore further files.
    pub fn git_as_the_user(&self) -> Command {
        let mut git = Command::new("git");
        let inherited = ["PATH", "HOME"].into_iter().chain(CONFIGURATION);
        git.env_clear().envs(inherited.filter_map(|name| Some((name, std::env::var_os(name)?))));
        git.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_LITERAL_PATHSPECS", "1")]);
        // A checkout in a container often has another owner. With the monitor off, its configuration runs nothing.
        git.args(["-c", "core.fsmonitor=false", "-c", "safe.directory=*", "-C"]).arg(&self.root);
        git
    }
}

/// A file's name as text. One that is not UTF-8 is escaped, so that it stays apart from all others.
pub fn path_text(name: &[u8]) -> String {
    str::from_utf8(name).map_or_else(|_| name.escape_ascii().to_string().replace('\\', "%"), String::from)
}
