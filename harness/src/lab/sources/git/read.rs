//! Reads a commit's files as they are stored. `git archive` would obey `.gitattributes`, which Flux does not.

use anyhow::{Context, Result};
use bytes::Bytes;
use tokio::process::Command;

use crate::lab::workspace::command::{stdout, stdout_from};
use crate::model::tree::Tree;

/// Without symbolic links, which source-controller drops. `None` if the repository has no such commit.
pub async fn tree(git: impl Fn() -> Command, commit: &str) -> Result<Option<Tree>> {
    let found =
        stdout_from(git().args(["cat-file", "--batch-check"]), format!("{commit}^{{commit}}\n").as_bytes()).await?;
    if found.ends_with(b" missing\n") {
        return Ok(None);
    }
    let listing = stdout(git().args(["ls-tree", "-r", "-z", "--long", "--end-of-options", commit])).await?;
    let (mut tree, mut files, mut ids) = (Tree::default(), Vec::new(), String::new());
    let listing = String::from_utf8_lossy(&listing);
    for entry in listing.split_terminator('\0') {
        let (head, path) = entry.split_once('\t').context("git lists a file without a name")?;
        match head.split_whitespace().collect::<Vec<_>>()[..] {
            ["100644" | "100755", _, id, size] => {
                files.push((path, size.parse::<usize>()?));
                ids.extend([id, "\n"]);
            }
            _ => tree.insert_parents(path),
        }
    }
    // With an empty header, each content stands between two line ends.
    let mut contents = Bytes::from(stdout_from(git().args(["cat-file", "--batch="]), ids.as_bytes()).await?);
    for (path, size) in files {
        anyhow::ensure!(contents.len() >= size + 2, "git gives less of {path} than it lists");
        tree.insert(path, contents.split_to(size + 2).slice(1..size + 1));
    }
    Ok(Some(tree))
}
