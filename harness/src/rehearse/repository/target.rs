//! Finds the branch that a change is to be merged into, and checks that the cluster follows it.

use anyhow::{Result, bail};

use super::git::{DEEPEN, Repository};
use crate::rehearse::plan::address::Reference;

const USUAL: [&str; 2] = ["main", "master"];

/// The name of the target. `followed` is the branch that the root's source names, and is asked for only if need be.
pub async fn find(repository: &Repository, head: &str, followed: impl Fn() -> Option<String>) -> Result<String> {
    let name_of =
        async |revision: &str| repository.ask(&["rev-parse", "--abbrev-ref", "--end-of-options", revision]).await.ok();
    let branch = name_of(head).await.unwrap_or_default();
    // A branch that has been pushed is its own upstream, and that already holds the change.
    let is_itself = |name: &str| name == branch || name.split_once('/').is_some_and(|(_, short)| short == branch);
    // A bare commit has no name, and git would answer with the upstream of whatever is checked out.
    let upstream = if branch.is_empty() { None } else { name_of(&format!("{branch}@{{upstream}}")).await };

    for name in [upstream, name_of("origin/HEAD").await].into_iter().flatten() {
        if !is_itself(&name) || USUAL.contains(&branch.as_str()) || followed().as_ref() == Some(&branch) {
            return Ok(name);
        }
    }
    if let Some(name) = first_of(repository, &USUAL).await {
        return Ok(name);
    }
    if let Some(followed) = followed()
        && let Some(name) = first_of(repository, &[&followed]).await
    {
        return Ok(name);
    }
    let remedy =
        if repository.is_shallow().await { format!(" This clone is shallow. {DEEPEN}") } else { String::new() };
    bail!(
        "cannot tell which branch {branch} is to be merged into, since there is no `main` or `master`; pass --base.{remedy}"
    )
}

/// Whether the ref that the root's source follows is at the base, or gets there by the merge.
pub async fn is_followed(repository: &Repository, reference: &Reference, base: &str) -> bool {
    match reference {
        Reference::Moving(branch) if USUAL.contains(&branch.as_str()) || branch.contains('$') => true,
        Reference::Moving(branch) => {
            let default = repository.ask(&["rev-parse", "--abbrev-ref", "origin/HEAD"]).await.unwrap_or_default();
            for name in [format!("origin/{branch}"), branch.clone()] {
                if name == default || repository.merge_base(&name, base).await.as_deref() == Some(base) {
                    return true;
                }
            }
            false
        }
        Reference::Fixed(name) => repository.commit(name).await.as_deref() == Some(base),
        // The newest version in the range is taken to be at the base if any tag is.
        Reference::Range(_) => repository.ask(&["tag", "--points-at", base]).await.is_ok_and(|tags| !tags.is_empty()),
    }
}

/// The remote's copy comes first, since the cluster follows that.
async fn first_of(repository: &Repository, branches: &[&str]) -> Option<String> {
    let remote = branches.iter().map(|branch| format!("origin/{branch}"));
    for name in remote.chain(branches.iter().map(ToString::to_string)) {
        if repository.commit(&name).await.is_some() {
            return Some(name);
        }
    }
    None
}
