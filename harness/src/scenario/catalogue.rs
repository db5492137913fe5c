//! Finds the scenarios that a command line names: on disk, or in the catalogue built into the program.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use rayon::prelude::*;

use super::{Invalid, Scenario};
use crate::model::text::closest;
use crate::scenario;
use crate::tools::input;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// How people abbreviate Flux's repositories.
const REPOSITORIES: [(&str, &str); 3] =
    [("kc", "kustomize-controller"), ("sc", "source-controller"), ("hc", "helm-controller")];

/// The scenarios that `what` names, each once. With nothing named, the whole catalogue.
pub fn select(what: &[String]) -> Result<Vec<Scenario>> {
    if what.is_empty() {
        return built_in(|_| true);
    }
    let mut found = Vec::new();
    for word in what {
        let path = Path::new(word);
        found.extend(if path.exists() { in_path(path)? } else { find(word)?.into_iter().map(Ok).collect() });
    }
    let selected: Vec<_> = without_shared_steps(found)?.into_iter().try_collect()?;
    let mut selected = selected.into_iter().unique_by(|scenario| scenario.selector.clone()).collect_vec();
    disambiguate(&mut selected);
    Ok(selected)
}

/// Each scenario in these files and folders, or the reason why it is refused.
pub fn on_disk(paths: &[PathBuf]) -> Result<Vec<Result<Scenario, Invalid>>> {
    without_shared_steps(paths.iter().map(|path| in_path(path)).flatten_ok().try_collect()?)
}

/// A scenario, or the file that is none.
type Found = Result<Scenario, (PathBuf, Invalid)>;

/// A shell's `*.yaml` names those too. They are checked with the scenarios that use them.
fn without_shared_steps(found: Vec<Found>) -> Result<Vec<Result<Scenario, Invalid>>> {
    let used = found.iter().flatten().flat_map(|scenario| &scenario.shared_files);
    let used: HashSet<_> = used.filter_map(|path| path.canonicalize().ok()).collect();
    let is_shared = |path: &Path| {
        path.canonicalize().is_ok_and(|path| used.contains(&path))
            || (is_hidden(path) && scenario::has_only_steps(path, &input::read))
    };
    let rest = found.into_iter().filter(|it| !it.as_ref().is_err_and(|(path, _)| is_shared(path)));
    let rest = rest.map(|it| it.map_err(|(_, why)| why)).collect_vec();
    ensure!(!rest.is_empty(), "these are only shared steps; name a scenario that uses them");
    Ok(rest)
}

fn in_path(path: &Path) -> Result<Vec<Found>> {
    let mut files = Vec::new();
    let root = if path.is_dir() {
        walk(path, &mut files).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(!files.is_empty(), "{} holds no .yaml or .yml scenario", path.display());
        files.sort();
        path
    } else {
        files.push(path.into());
        path.parent().unwrap_or(path)
    };
    let load = |file: &PathBuf| {
        let name = without_extension(file.strip_prefix(root).unwrap_or(file));
        scenario::load(name, file.display().to_string(), file, &input::read).map_err(|why| (file.clone(), why))
    };
    Ok(files.iter().map(load).collect())
}

/// A link to an issue as people cite it: `kc#1664`.
pub fn short_link(link: &str) -> Option<String> {
    let (repository, number) = scenario::issue(link)?;
    let repository = REPOSITORIES.iter().find(|(_, long)| *long == repository).map_or(repository, |(short, _)| short);
    Some(format!("{repository}#{number}"))
}

fn find(word: &str) -> Result<Vec<Scenario>> {
    let names: Vec<_> = built_in_files().map(without_extension).collect();
    let theme = format!("{}/", word.trim_end_matches('/'));
    let is_named = |name: &str| name == word || name.starts_with(&theme) || name.ends_with(&format!("/{word}"));
    if names.iter().any(|name| is_named(name)) {
        return built_in(is_named).map(helm_last);
    }
    if let Some((repository, number)) = issue_reference(word) {
        let mut linking = built_in(|_| true)?;
        linking.retain(|scenario| scenario.links_issue(repository, number));
        ensure!(
            !linking.is_empty(),
            "no scenario links the issue {word}; `fluxquake list` shows those that are linked"
        );
        return Ok(helm_last(linking));
    }
    let last_parts = names.iter().filter_map(|name| name.rsplit('/').next());
    let hint = match closest(word, names.iter().map(String::as_str).chain(last_parts)) {
        _ if word.starts_with("generated/") => "`--generated N --seed S` makes the first N workloads of a seed.".into(),
        Some(name) => format!("Did you mean `{name}`?"),
        None => "`fluxquake list` shows the catalogue.".into(),
    };
    bail!("`{word}` is not a file, a folder, a scenario of the catalogue or an issue number. {hint}")
}

/// A word that could mean others does not mean scenarios of Helm's, which not every machine can run.
fn helm_last(mut meant: Vec<Scenario>) -> Vec<Scenario> {
    if !meant.iter().all(Scenario::needs_helm) {
        meant.retain(|scenario| !scenario.needs_helm());
    }
    meant
}

/// `1664`, `#1664`, `kc#1664` or a link.
fn issue_reference(word: &str) -> Option<(Option<&str>, &str)> {
    let (repository, number) = scenario::issue(word).or(word.split_once('#')).unwrap_or(("", word));
    let repository = repository.rsplit('/').next().unwrap_or(repository);
    let repository = REPOSITORIES.iter().find(|(short, _)| *short == repository).map_or(repository, |(_, long)| long);
    number.parse::<u32>().is_ok().then_some(((!repository.is_empty()).then_some(repository), number))
}

fn built_in(wanted: impl Fn(&str) -> bool + Sync) -> Result<Vec<Scenario>> {
    let read = |path: &Path| {
        let file = BUILT_IN.get_file(normalise(path)).ok_or(io::ErrorKind::NotFound)?;
        Ok(file.contents().to_vec())
    };
    let named: BTreeMap<_, _> = built_in_files().map(|path| (without_extension(path), path)).collect();
    let chosen = named.into_par_iter().filter(|(name, _)| wanted(name));
    chosen.map(|(name, path)| Ok(scenario::load(name.clone(), name, path, &read)?)).collect()
}

fn built_in_files() -> impl Iterator<Item = &'static Path> {
    let themes = BUILT_IN.dirs().filter(|theme| !is_hidden(theme.path()));
    themes.flat_map(Dir::files).map(include_dir::File::path).filter(|path| is_scenario(path))
}

fn walk(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() && !is_hidden(&entry.path()) {
            walk(&entry.path(), files)?;
        } else if is_scenario(&entry.path()) {
            files.push(entry.path());
        }
    }
    Ok(())
}

/// Files of shared steps start with `_`.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(['_', '.']))
}

fn is_scenario(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    !is_hidden(path) && (extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml"))
}

fn without_extension(path: &Path) -> String {
    path.with_extension("").display().to_string()
}

fn normalise(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut normal, part| {
        match part {
            Component::ParentDir => drop(normal.pop()),
            Component::CurDir => {}
            other => normal.push(other),
        }
        normal
    })
}

/// Results are keyed by name, so scenarios that share one go by their paths.
fn disambiguate(scenarios: &mut [Scenario]) {
    let names: Vec<_> = scenarios.iter().map(|scenario| scenario.name.clone()).collect();
    for scenario in scenarios {
        if names.iter().filter(|name| **name == scenario.name).count() > 1 {
            scenario.name = scenario.selector.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn names(word: &str) -> Result<Vec<String>> {
        Ok(select(&[word.into(), word.into()])?.into_iter().map(|scenario| scenario.name).collect())
    }

    #[rstest]
    fn finds_the_refused_delete_once(
        #[values(
            "1664",
            "#1664",
            "kc#1664",
            "fluxcd/kustomize-controller#1664",
            "https://github.com/fluxcd/kustomize-controller/issues/1664",
            "prune",
            "prune/refused-delete",
            "refused-delete"
        )]
        word: &str,
    ) {
        assert_eq!(names(word).unwrap().iter().filter(|name| *name == "prune/refused-delete").count(), 1);
    }

    #[rstest]
    #[case("refused-delete", "prune/refused-delete")]
    #[case("helm/refused-delete", "helm/refused-delete")]
    #[case("hc#1369", "helm/values-reverted")]
    fn a_helm_scenario_is_meant_only_if_no_other_can_be(#[case] word: &str, #[case] expected: &str) {
        assert_eq!(names(word).unwrap(), [expected]);
    }

    #[rstest]
    #[case("sc#1664", "no scenario links")]
    #[case("166", "no scenario links")]
    #[case("refused-delet", "Did you mean `refused-delete`?")]
    fn explains_a_miss(#[case] word: &str, #[case] expected: &str) {
        assert!(names(word).unwrap_err().to_string().contains(expected));
    }
}
