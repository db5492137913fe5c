//! Puts results together, if they make a whole.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::claim::refuse_unfinished;
use super::{Part, Results, Saved};
use crate::model::text::count;

/// Each path is a results file, a results folder, or a folder of such folders.
pub fn read_all(paths: &[PathBuf]) -> Result<Results> {
    let mut all = Vec::new();
    for path in paths {
        let files = if path.is_dir() { files_in(path, 1)? } else { vec![path.clone()] };
        ensure!(!files.is_empty(), "{} holds no results; if a run was killed, finish it with --resume", path.display());
        for file in files {
            let results = Results::read(&file)?;
            refuse_unfinished(&std::path::absolute(&file)?.with_file_name(""))?;
            all.push((file.display().to_string(), results));
        }
    }
    merge(all)
}

fn files_in(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    refuse_unfinished(folder)?;
    let entries = std::fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    let is_results = |name: &str| name.starts_with("results") && name.ends_with(".json");
    let (mut files, others): (Vec<_>, Vec<_>) =
        paths.into_iter().partition(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_results));
    if files.is_empty() && depth > 0 {
        for inner in others.iter().filter(|path| path.is_dir()) {
            let found = files_in(inner, depth - 1)?;
            ensure!(
                !found.is_empty() || !has_a_history(inner),
                "{} holds runs without their results.json. Finish them with --resume, or move them away",
                inner.display()
            );
            files.extend(found);
        }
    }
    Ok(files)
}

fn has_a_history(folder: &Path) -> bool {
    walkdir::WalkDir::new(folder).into_iter().flatten().any(|entry| entry.file_name() == Saved::FILE)
}

fn merge(all: Vec<(String, Results)>) -> Result<Results> {
    let (mut shards, mut runs) = (HashMap::new(), HashMap::new());
    for (name, results) in &all {
        for Part { plan, shard, .. } in &results.parts {
            if let Some(other) = shards.insert((plan, *shard), name) {
                bail!("shard {shard} is duplicated: it is in {other} and in {name}");
            }
        }
        for run in &results.runs {
            if let Some(other) = runs.insert(run.key(), name) {
                bail!(
                    "the run of {} with {} is duplicated: it is in {other} and in {name}",
                    run.scenario,
                    run.setting()
                );
            }
        }
        let lacking = results.planned().saturating_sub(results.runs.len());
        ensure!(lacking == 0, "{name} is missing {}; finish it with --resume", count(lacking, "run"));
    }
    for (name, part) in all.iter().flat_map(|(name, results)| results.parts.iter().map(move |part| (name, part))) {
        if let Some(missing) = part.shard.siblings().find(|shard| !shards.contains_key(&(&part.plan, *shard))) {
            let is_of_another_plan = shards.keys().any(|(_, shard)| *shard == missing);
            let hint = if is_of_another_plan { "; the one given ran other scenarios or versions" } else { "" };
            bail!("shard {missing} is missing beside {name}{hint}");
        }
    }
    let (parts, runs): (Vec<_>, Vec<_>) = all.into_iter().map(|(_, results)| (results.parts, results.runs)).unzip();
    let mut runs = runs.concat();
    runs.sort_by(|a, b| a.scenario.cmp(&b.scenario));
    Ok(Results::new(parts.concat(), runs))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::results::RunResult;

    /// Each shard is "PLAN I/N SCENARIO…", and has one run planned.
    fn merged(shards: &[&str]) -> Result<Vec<String>> {
        let results = |(position, text): (usize, &&str)| {
            let words: Vec<_> = text.split(' ').collect();
            let part = Part::new(words[0], words[1].parse().unwrap(), 1);
            let runs = words[2..].iter().map(|name| RunResult::example(name, "v1.10.3", &[])).collect();
            (format!("file-{position}"), Results::new(vec![part], runs))
        };
        let merged = merge(shards.iter().enumerate().map(results).collect())?;
        Ok(merged.runs.into_iter().map(|run| run.scenario).collect())
    }

    #[test]
    fn whole_plans_merge_in_any_order() {
        assert_eq!(merged(&["p 2/2 b", "q 1/1 c", "p 1/2 a"]).unwrap(), ["a", "b", "c"]);
    }

    #[rstest]
    #[case(&["p 1/3 a", "p 3/3 c"], "shard 2/3 is missing beside file-0")]
    #[case(&["p 1/2 a", "q 2/2 b"], "ran other scenarios or versions")]
    #[case(&["p 1/2 a", "p 2/2 b", "p 1/2 a"], "shard 1/2 is duplicated: it is in file-0 and in file-2")]
    #[case(&["p 1/1 a", "q 1/1 a"], "the run of a with kustomize v1.10.3 is duplicated")]
    #[case(&["p 1/2 a", "p 2/2"], "file-1 is missing 1 run")]
    fn anything_else_is_refused(#[case] shards: &[&str], #[case] why: &str) {
        let error = merged(shards).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}
