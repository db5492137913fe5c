//! What merging the head into its target would give. It is worked out here, since git would write to the repository.

use std::collections::BTreeSet;

use anyhow::Result;
use bytes::Bytes;

use super::git::Repository;
use crate::rehearse::boundary::files::Files;
use crate::tools::process::Tethered;

/// `Err` has the files that conflict. `fork` is where the head left the target.
pub async fn merged(
    repository: &Repository,
    fork: &Files,
    target: &Files,
    head: &Files,
) -> Result<Result<Files, Vec<String>>> {
    let paths: BTreeSet<_> =
        [fork, target, head].iter().flat_map(|files| files.tree.files()).map(|(path, _)| path).collect();
    let (mut merged, mut conflicts) = (Files::default(), Vec::new());
    for path in paths {
        let [old, theirs, ours] = [fork, target, head].map(|files| files.tree.file(path));
        let unmerged = if ours == old { Some(target) } else { (theirs == old || theirs == ours).then_some(head) };
        if let Some(side) = unmerged {
            side.tree.file(path).into_iter().for_each(|content| merged.tree.insert(path, content.clone()));
            merged.gaps.extend(side.gaps.get(path).map(|gap| (path.into(), gap.clone())));
            continue;
        }
        let content = match (old, theirs, ours) {
            (Some(old), Some(theirs), Some(ours)) => merge_lines(repository, [ours, old, theirs]).await?,
            _ => None,
        };
        match content {
            Some(content) => merged.tree.insert(path, content),
            None => conflicts.push(path.into()),
        }
    }
    Ok(if conflicts.is_empty() { Ok(merged) } else { Err(conflicts) })
}

/// `None` if they conflict.
async fn merge_lines(repository: &Repository, versions: [&Bytes; 3]) -> Result<Option<Vec<u8>>> {
    let folder = tempfile::tempdir()?;
    let mut git = repository.git();
    git.args(["merge-file", "--stdout", "--quiet"]);
    for (number, content) in versions.into_iter().enumerate() {
        let path = folder.path().join(number.to_string());
        std::fs::write(&path, content)?;
        git.arg(path);
    }
    let output = Tethered::filter(&mut git, &[]).await?;
    Ok(output.status.success().then_some(output.stdout))
}
