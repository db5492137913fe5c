//! What the commits before the base did to some files.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use itertools::Itertools;

use super::git::{Repository, path_text};
use super::listing::FILE_MODES;
use crate::lab::workspace::command::stdout_from;
use crate::rehearse::plan::past::{Commit, Edit};
use crate::rehearse::plan::revision::is_yaml;
use crate::rehearse::sides::Sides;

/// Larger files are CRDs and dashboards, and are only known to have changed.
const MAX_BYTES: u64 = 256 << 10;

/// The newest first, beginning with `base`, as the branch had them. With no `paths`, all files count.
pub async fn read(repository: &Repository, base: &str, paths: &BTreeSet<String>, most: usize) -> Result<Vec<Commit>> {
    let mut git = repository.git();
    git.args([
        "log",
        "--stdin",
        "--first-parent",
        "-m",
        "--raw",
        "-z",
        "--no-abbrev",
        "--no-renames",
        "--no-show-signature",
    ]);
    git.args(["--format=%x01%H %P", &format!("--max-count={most}")]);
    // The empty path is the whole repository.
    let paths = paths.iter().filter(|path| !path.contains('\n')).map(|path| if path.is_empty() { "." } else { path });
    let input = [base, "--"].into_iter().chain(paths).map(|line| format!("{line}\n")).join("");
    let printed = stdout_from(&mut git, input.as_bytes()).await?;

    let entries = printed.split(|byte| *byte == 1).filter_map(parse).collect_vec();
    let edits = entries.iter().flat_map(|entry| &entry.edits).filter(|(path, _)| is_yaml(path));
    let ids = edits.flat_map(|(_, ids)| ids.both()).flatten().map(String::as_str).unique().collect_vec();
    let ids = small_ones(repository, &ids).await?;
    let contents: HashMap<_, _> = ids.iter().copied().zip(repository.blobs(&ids).await?).collect();
    let commit = |entry: &Entry| {
        let content = |id: &Option<String>| Some(contents.get(id.as_deref()?).cloned().unwrap_or_default());
        let edits = entry.edits.iter().map(|(path, ids)| Edit { path: path.clone(), content: ids.map(content) });
        Commit { id: entry.id.clone(), parent: entry.parent.clone(), edits: edits.collect() }
    };
    Ok(entries.iter().map(commit).collect())
}

struct Entry {
    id: String,
    parent: Option<String>,
    /// Each path with the ids of its blobs before and after.
    edits: Vec<(String, Sides<Option<String>>)>,
}

fn parse(printed: &[u8]) -> Option<Entry> {
    let mut parts = printed.split(|byte| *byte == 0);
    let mut ids = str::from_utf8(parts.next()?).ok()?.split_whitespace().map(String::from);
    let edit = |(fields, path): (&[u8], &[u8])| {
        let fields = str::from_utf8(fields).ok()?.trim_start_matches(['\n', ':']);
        let (old_mode, new_mode, old, new, _) = fields.split(' ').collect_tuple()?;
        let blob = |mode, id: &str| FILE_MODES.contains(&mode).then(|| id.to_owned());
        Some((path_text(path), Sides { base: blob(old_mode, old), head: blob(new_mode, new) }))
    };
    Some(Entry { id: ids.next()?, parent: ids.next(), edits: parts.tuples().filter_map(edit).collect() })
}

/// A partial clone may lack some.
async fn small_ones<'i>(repository: &Repository, ids: &[&'i str]) -> Result<Vec<&'i str>> {
    let input = ids.iter().map(|id| format!("{id}\n")).join("");
    let sizes =
        stdout_from(repository.git().args(["cat-file", "--batch-check=%(objectsize)"]), input.as_bytes()).await?;
    let sizes = String::from_utf8_lossy(&sizes);
    let is_small = |size: &str| size.parse::<u64>().is_ok_and(|size| size <= MAX_BYTES);
    Ok(ids.iter().zip(sizes.lines()).filter(|(_, size)| is_small(size)).map(|(id, _)| *id).collect())
}
