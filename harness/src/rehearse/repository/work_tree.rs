//! What `git add --all` would stage.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use bytes::Bytes;
use itertools::Itertools;
use regex::bytes::Regex;

use super::git::{Repository, path_text};
use super::listing::{FILE_MODES, Listed, Listing, SMALL_FILE, SUBMODULE_MODE};
use crate::lab::workspace::command::{stdout, stdout_from};
use crate::model::rehearsal::GapKind;
use crate::model::tree::Tree;

/// An entry of `git ls-files -z -t --stage --debug`.
#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static STAGED: LazyLock<Regex> = LazyLock::new(|| {
    let entry = r"(?<tag>\w) (?<mode>\d+) (?<id>\w+) \d\t(?<path>[^\x00]+)\x00";
    Regex::new(&format!(r"(?s-u){entry}.*?mtime: (?<time>\d+:\d+).*?size: (?<size>\d+)[^\n]*\n")).unwrap()
});

struct Staged {
    mode: String,
    id: String,
    /// Of the file when git last looked at it.
    stamp: String,
    /// A sparse checkout leaves it out, and it is not deleted.
    is_skipped: bool,
}

/// `git status` would run the repository's filters, so the files are compared with the index here.
pub async fn list(repository: &Repository) -> Result<Listing> {
    let staged = staged(repository).await?;
    let others =
        stdout(repository.git_as_the_user().args(["ls-files", "-z", "--others", "--exclude-standard"])).await?;
    let names: BTreeSet<_> = staged.keys().map(Vec::as_slice).chain(others.split(|byte| *byte == 0)).collect();
    let names = names.into_iter().filter(|name| !name.is_empty()).collect_vec();
    let filtered = filtered(repository, &names).await?;
    let sizes = blob_sizes(repository, &staged).await?;

    let mut listing = Listing::default();
    for name in names {
        let on_disk = repository.root.join(OsStr::from_bytes(name));
        let (entry, metadata) = (staged.get(name), plain_file(&on_disk));
        // A file may change within one tick of the clock, so the stamp is trusted only where reading is no way out.
        let is_unread = |file: &Metadata| filtered.contains(name) || file.len() > SMALL_FILE;
        let is_untouched = |entry: &Staged| {
            entry.is_skipped || metadata.as_ref().is_some_and(|file| is_unread(file) && stamp(file) == entry.stamp)
        };
        let listed = match (entry, &metadata) {
            (Some(entry), None) if entry.mode == SUBMODULE_MODE && (entry.is_skipped || on_disk.is_dir()) => {
                Listed::Missing {
                    kind: GapKind::Submodule,
                    version: checked_out(&on_disk).await.unwrap_or(entry.id.clone()),
                }
            }
            (Some(entry), _) if FILE_MODES.contains(&entry.mode.as_str()) && is_untouched(entry) => {
                match sizes.get(&entry.id) {
                    Some(&size) => Listed::Blob { id: entry.id.clone(), size },
                    None => Listed::NotCloned { id: entry.id.clone() },
                }
            }
            (_, Some(file)) if filtered.contains(name) => {
                Listed::Missing { kind: GapKind::Filtered, version: stamp(file) }
            }
            (_, Some(file)) => Listed::OnDisk { size: file.len(), stamp: stamp(file), path: on_disk },
            (_, None) if on_disk.is_symlink() => Listed::Link,
            (_, None) => continue,
        };
        listing.0.insert(path_text(name), listed);
    }
    Ok(listing)
}

/// Git may give a checkout Windows line ends, and takes them out again when it commits.
pub fn undo_line_ends(work_tree: &mut Tree, committed: &Tree) {
    let has_only_other_line_ends =
        |read: &Bytes, old: &Bytes| read != old && read.iter().filter(|byte| **byte != b'\r').eq(old);
    for (path, old) in committed.files() {
        if work_tree.file(path).is_some_and(|read| has_only_other_line_ends(read, old)) {
            work_tree.insert(path, old.clone());
        }
    }
}

async fn staged(repository: &Repository) -> Result<HashMap<Vec<u8>, Staged>> {
    let printed = stdout(repository.git().args(["ls-files", "-z", "-t", "--stage", "--debug"])).await?;
    let entry = |found: regex::bytes::Captures| {
        let text = |name: &str| String::from_utf8_lossy(&found[name]).into_owned();
        let stamp = format!("{} {}", text("time"), text("size"));
        (found["path"].to_vec(), Staged { mode: text("mode"), id: text("id"), stamp, is_skipped: text("tag") == "S" })
    };
    Ok(STAGED.captures_iter(&printed).map(entry).collect())
}

async fn blob_sizes(repository: &Repository, staged: &HashMap<Vec<u8>, Staged>) -> Result<HashMap<String, u64>> {
    let ids = staged.values().map(|entry| format!("{}\n", entry.id)).join("");
    let mut git = repository.git();
    let printed =
        stdout_from(git.args(["cat-file", "--batch-check=%(objectname) %(objectsize)"]), ids.as_bytes()).await?;
    let size = |line: &str| line.split_once(' ').and_then(|(id, size)| Some((id.to_owned(), size.parse().ok()?)));
    Ok(String::from_utf8_lossy(&printed).lines().filter_map(size).collect())
}

/// Those of the files that a filter, such as that of LFS or git-crypt, changes on their way into a commit.
async fn filtered(repository: &Repository, names: &[&[u8]]) -> Result<BTreeSet<Vec<u8>>> {
    let mut git = repository.git_as_the_user();
    let printed = stdout_from(git.args(["check-attr", "-z", "--stdin", "filter"]), &names.join(&0)).await?;
    let answers = printed.split(|byte| *byte == 0).tuples();
    let has_filter = |(_, _, value): &(_, _, &[u8])| ![&b"unspecified"[..], b"unset"].contains(value);
    Ok(answers.filter(has_filter).map(|(name, _, _)| name.to_vec()).collect())
}

/// The commit of a submodule that has been checked out.
async fn checked_out(folder: &Path) -> Option<String> {
    if folder.join(".git").exists() { Repository { root: folder.into() }.commit("HEAD").await } else { None }
}

/// `None` for what is missing or no file, and for all that a symbolic link leads to.
fn plain_file(path: &Path) -> Option<Metadata> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && path.canonicalize().is_ok_and(|real| real == path))
}

pub fn stamp(file: &Metadata) -> String {
    format!("{}:{} {}", file.mtime(), file.mtime_nsec(), file.len())
}
