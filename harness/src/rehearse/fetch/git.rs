//! Commits from another git repository. Its refs are fetched like any file, and so git itself is only ever given an
//! address that has passed the checks.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use itertools::Itertools;
use regex::Regex;
use tempfile::TempDir;
use tokio::process::Command;
use url::Url;

use super::cache::Packed;
use super::visit::Visit;
use super::web::{DEADLINE, Expected, Step};
use crate::lab::workspace::command::{isolated, stdout, stdout_from};
use crate::model::text::{decode_lossy, tail};
use crate::model::version::Constraint;
use crate::rehearse::boundary::files::Files;
use crate::rehearse::plan::remote::Pick;
use crate::rehearse::plan::revision::is_yaml;
use crate::rehearse::repository::git::Repository;
use crate::rehearse::repository::listing::Listing;
use crate::tools::is_loopback;
use crate::tools::process::Tethered;

const REFS: Expected = Expected { media_types: "*/*", max_bytes: 64 << 20 };
const MAX_PACK_BYTES: u64 = 256 << 20;
/// A few trees that hold each other can stand for billions of files.
const MAX_LISTING_BYTES: u64 = 16 << 20;
/// git takes its way to the web from these.
const INHERITED: [&str; 7] =
    ["http_proxy", "https_proxy", "no_proxy", "HTTPS_PROXY", "NO_PROXY", "GIT_SSL_CAINFO", "SSL_CERT_FILE"];

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static REF: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([0-9a-f]{40}) (HEAD|refs/[^\s\x00:*]+)").unwrap());

/// A commit that a server has.
pub struct Found {
    /// The ref, or the commit's id if no ref was named.
    name: String,
    pub id: String,
    /// The tip of the ref, if the commit has to be looked for in its history.
    history_of: Option<String>,
    server: Step,
}

pub async fn find(visit: &mut Visit<'_>, location: &Url, pick: &Pick) -> Result<Found> {
    let mut url = location.clone();
    url.set_path(&format!("{}/info/refs", location.path().trim_end_matches('/')));
    url.set_query(Some("service=git-upload-pack"));
    let reply = visit.get(&url, REFS).await?;
    let text = decode_lossy(&reply.body);
    // The commit of an annotated tag follows the tag, and takes its place.
    let refs = REF.captures_iter(&text).map(|found| found.extract());
    let refs: BTreeMap<_, _> = refs.map(|(_, [id, name])| (name.trim_end_matches("^{}"), id)).collect();
    ensure!(!refs.is_empty(), "{} lists no refs of git", reply.step.place());

    let mut history_of = None;
    let (name, id) = match pick {
        Pick::Id(id) => (id.as_str(), id.as_str()),
        Pick::Ancestor { id, of } => {
            history_of = Some(refs.get(of.as_str()).with_context(|| format!("it has no {of}"))?.to_string());
            (of.as_str(), id.as_str())
        }
        Pick::Name(name) => {
            let names = ["", "refs/tags/", "refs/heads/"].map(|prefix| format!("{prefix}{name}"));
            let found = names.iter().find_map(|name| refs.get_key_value(name.as_str()));
            found.map(|(name, id)| (*name, *id)).with_context(|| format!("it has no {name}"))?
        }
        Pick::Newest { range, .. } => {
            let version_of = |(name, _): &(&str, &str)| name.strip_prefix("refs/tags/").unwrap_or_default().to_owned();
            let newest = range.parse::<Constraint>()?.newest(refs, version_of);
            newest.with_context(|| format!("it has no tag in the range {range}"))?
        }
    };
    ensure!(id.len() == 40 && id.bytes().all(|digit| digit.is_ascii_hexdigit()), "`{id}` is not a whole commit id");
    Ok(Found { name: name.into(), id: id.to_lowercase(), history_of, server: reply.step })
}

impl Found {
    /// What its pack stands for, whichever ref leads there.
    pub fn pinned(&self) -> Pick {
        match &self.history_of {
            Some(tip) => Pick::Ancestor { id: self.id.clone(), of: tip.clone() },
            None => Pick::Id(self.id.clone()),
        }
    }

    pub fn packed(&self, bytes: Bytes) -> Packed {
        let version = self.name.trim_start_matches("refs/tags/").trim_start_matches("refs/heads/").into();
        Packed { version, digest: format!("sha1:{}", self.id), bytes }
    }

    /// A pack with that commit.
    pub async fn fetch(&self, visit: &Visit<'_>) -> Result<Bytes> {
        let url = &self.server.url;
        let repository = url[..url::Position::AfterPath].strip_suffix("/info/refs");
        let repository =
            repository.with_context(|| format!("it leads to {}, which is not git", self.server.place()))?;
        let mut settings = vec![("http.followRedirects", "false".into()), ("fetch.unpackLimit", "1".into())];
        if let Some((domain, port)) = url.domain().zip(url.port_or_known_default()) {
            let written =
                |address: &IpAddr| if address.is_ipv6() { format!("[{address}]") } else { address.to_string() };
            let addresses = self.server.addresses().iter().map(written).join(",");
            settings.extend(
                (!addresses.is_empty()).then(|| ("http.curloptResolve", format!("{domain}:{port}:{addresses}"))),
            );
        }
        if let Some(login) = visit.authorization.as_ref().filter(|login| login.origin == url.origin()) {
            settings.push(("http.extraHeader", format!("Authorization: {}", login.value)));
        }

        let folder = empty_repository().await?;
        let mut git = git_within(MAX_PACK_BYTES, folder.path());
        // Only a shallow fetch refuses the dumb protocol, whose server could send git elsewhere.
        let depth = if self.history_of.is_some() { "--depth=1000000" } else { "--depth=1" };
        git.args(["fetch", "--quiet", depth, "--no-tags", "--no-auto-gc", "--", repository, &self.name]);
        git.envs([("GIT_ALLOW_PROTOCOL", "http:https"), ("GIT_TERMINAL_PROMPT", "0")]);
        if !is_loopback(url) {
            git.envs(INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        }
        // Any user of the machine can read a command line.
        git.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (number, (key, value)) in settings.into_iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{number}"), key).env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        let output =
            tokio::time::timeout(DEADLINE, Tethered::output(&mut git)).await.context("git takes too long")??;
        let complaint = tail(&String::from_utf8_lossy(&output.stderr), 1);
        ensure!(output.status.success(), "git failed, or the commit is past {} MiB: {complaint}", MAX_PACK_BYTES >> 20);

        let files = std::fs::read_dir(folder.path().join("objects/pack"))?.filter_map(|entry| Some(entry.ok()?.path()));
        let pack = files.filter(|path| path.extension().is_some_and(|extension| extension == "pack")).exactly_one();
        Ok(std::fs::read(pack.ok().context("git has fetched nothing")?)?.into())
    }
}

/// Nothing is checked out, so no path or link in the commit touches the disk.
pub async fn files(packed: &Packed) -> Result<Files> {
    let (folder, commit) = (empty_repository().await?, packed.digest.trim_start_matches("sha1:"));
    let repository = Repository { root: folder.path().into() };
    stdout_from(repository.git().args(["index-pack", "--stdin"]), &packed.bytes).await?;
    let mut list = git_within(MAX_LISTING_BYTES, folder.path());
    let listed = stdout(list.args(["ls-tree", "-r", "-t", "--name-only", commit])).await;
    listed.ok().context("its ref does not have that commit, or the commit has too many files")?;
    let is_read = |path: &str| is_yaml(path) || [".json", ".tgz", ".tpl"].iter().any(|ending| path.ends_with(ending));
    Listing::of_commit(&repository, commit).await?.load(&repository, is_read).await
}

async fn empty_repository() -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("fluxquake-fetch-").tempdir()?;
    stdout(isolated(folder.path(), "git").args(["init", "--quiet", "--bare", "--template="])).await?;
    Ok(folder)
}

/// git has no limit of its own for what it fetches or prints, so the system keeps each of its files within one.
fn git_within(max_bytes: u64, repository: &Path) -> Command {
    let mut shell = isolated(repository, "/bin/sh");
    shell.args([
        "-c",
        &format!("ulimit -c 0 && ulimit -f {} && exec git --git-dir=. \"$@\" >printed", max_bytes / 512),
        "git",
    ]);
    shell
}
