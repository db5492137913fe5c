//! A small Flux repository with a harmful change, for trying `rehearse` without owning one.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};

use super::git::Repository;

static BASE: Dir = include_dir!("$CARGO_MANIFEST_DIR/example/base");
static CHANGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/example/change");
const AUTHOR: [&str; 4] = ["-c", "user.name=fluxquake", "-c", "user.email=fluxquake@example.invalid"];

/// Commits the base to `main`, and leaves the change in the work tree.
pub async fn write_example(folder: &Path) -> Result<()> {
    let write = async {
        fs::create_dir_all(folder)?;
        ensure!(
            fs::read_dir(folder)?.next().is_none(),
            "it is not empty. To rehearse what is there, leave out --example"
        );
        let repository = Repository { root: folder.into() };
        BASE.extract(folder)?;
        repository.ask(&["init", "--initial-branch=main"]).await?;
        repository.ask(&["add", "--all"]).await?;
        repository.ask(&[&AUTHOR[..], &["commit", "--message=Run a wiki"]].concat()).await?;
        anyhow::Ok(CHANGE.extract(folder)?)
    };
    write.await.with_context(|| format!("cannot write the example to {}", folder.display()))
}
