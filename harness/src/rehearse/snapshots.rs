//! Gives each cluster of a rehearsal its snapshot, once that is known to be of this cluster.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::plan::candidates::Candidate;
use super::plan::observed;
use super::repository::change::Change;
use crate::model::rehearsal::Note;
use crate::model::snapshot::Snapshot;
use crate::model::tree::join;

/// `given` outranks the settings of the cluster that it is of.
pub async fn attach(given: Option<&Path>, candidates: &mut [Candidate], change: &Change) -> Result<Vec<Note>> {
    let mut notes = Vec::new();
    let mut read = async |path: &Path| {
        let snapshot = change.snapshot(path).await?;
        if snapshot.is_none() {
            let path = path.strip_prefix(change.top()).unwrap_or(path).display().to_string();
            notes.push(Note::SnapshotComesWithTheChange { path });
        }
        anyhow::Ok(snapshot.map(Arc::new))
    };
    let mut chosen = candidates.iter_mut().filter(|candidate| candidate.found.is_chosen).collect_vec();
    if let Some(path) = given
        && let Some(snapshot) = read(path).await?
    {
        give_to_its_own(&snapshot, path, &mut chosen, change).await?;
    }
    for candidate in chosen.iter_mut().filter(|candidate| candidate.observation.is_none()) {
        let Some(listed) = candidate.settings.in_force.snapshot.clone() else { continue };
        if let Some(snapshot) = read(&change.top().join(join("", &listed))).await? {
            give_to_its_own(&snapshot, listed.as_ref(), std::slice::from_mut(candidate), change).await?;
        }
    }
    Ok(notes)
}

async fn give_to_its_own(
    snapshot: &Arc<Snapshot>,
    path: &Path,
    candidates: &mut [&mut Candidate],
    change: &Change,
) -> Result<()> {
    let mut objections = Vec::new();
    for Candidate { found, plan, changed_files, observation, .. } in
        candidates.iter_mut().map(|candidate| &mut **candidate)
    {
        let Ok(plan) = plan else { continue };
        let source = match observed::root_source(snapshot, plan) {
            Ok(source) => source,
            Err(why) => {
                objections.push(format!("{}: {why}", found.name));
                continue;
            }
        };
        ensure!(
            !snapshot.unknown.contains(&source.qualified_kind()),
            "{} does not show which repository its cluster follows, since it could not read {source}. Take it again \
             with the role that `fluxquake snapshot --print-role` prints",
            path.display()
        );
        let commit = observed::fetched_commit(snapshot, &source);
        if !observed::has_the_url(snapshot, &source, plan) && !change.has_commit(commit.unwrap_or("none")).await {
            objections
                .push(format!("{}: its {source} has another URL, and a commit that this repository lacks", found.name));
            continue;
        }
        let age = snapshot.time().and_then(|taken| SystemTime::now().duration_since(taken).ok()).unwrap_or_default();
        plan.facts.snapshot = Some(snapshot.clone());
        changed_files.extend(observed::readers(snapshot, plan).into_values().flatten());
        let ancestry = change.ancestry().await?;
        plan.facts.outdated = match ancestry.iter().find(|known| Some(known.as_str()) == commit) {
            Some(commit) => observed::outdated(snapshot, plan, &change.files_since(commit).await?),
            None => snapshot.owners.iter().map(|owner| owner.id.clone()).collect(),
        };
        *observation = Some(observed::observe(snapshot, plan, &ancestry, age));
        return Ok(());
    }
    bail!("{} is a snapshot of another cluster, {}.\n{}", path.display(), snapshot.context, objections.join("\n"))
}
