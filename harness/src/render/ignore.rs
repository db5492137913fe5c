//! Which files source-controller leaves out of an artifact.
//!
//! The syntax is git's, but the meaning is not: each file is matched by itself, and the last pattern that matches
//! decides. So `/*` and then `!/clusters/prod` keeps that folder, which git would not look into.

use std::sync::LazyLock;

use globset::GlobMatcher;

use super::glob;
use crate::model::tree::{Tree, below};

static ALWAYS: LazyLock<Vec<Pattern>> = LazyLock::new(|| listed(".git/ .gitignore .gitmodules .gitattributes"));

/// These hold only while the user has written no pattern anywhere.
static BY_DEFAULT: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    listed(
        "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml .gitlab-ci.yml \
         appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml **/.goreleaser.yml \
         **/.sops.yaml **/.flux.yaml",
    )
});

/// What is left of `tree` after its `.sourceignore` files and then the patterns of `spec.ignore`.
pub fn apply(tree: &Tree, of_spec: &str) -> Tree {
    let is_ignore_file = |path: &str| path.rsplit('/').next() == Some(".sourceignore");
    let files = tree.files().filter(|(path, _)| is_ignore_file(path));
    let mut files: Vec<_> = files.map(|(path, text)| (path.rsplit_once('/').unwrap_or_default().0, text)).collect();
    files.sort_by_key(|(folder, _)| folder.len());
    let of_files = files.into_iter().flat_map(|(folder, text)| read(folder, &String::from_utf8_lossy(text)));
    let own: Vec<_> = of_files.chain(read("", of_spec)).collect();
    let patterns: Vec<_> = ALWAYS.iter().chain(if own.is_empty() { &*BY_DEFAULT } else { &own }).collect();
    tree.filtered(|path, is_folder| {
        patterns.iter().rfind(|pattern| pattern.matches(path, is_folder)).is_none_or(|pattern| pattern.keeps)
    })
}

fn listed(words: &str) -> Vec<Pattern> {
    words.split_whitespace().map(|word| Pattern::new("", word)).collect()
}

fn read(folder: &str, text: &str) -> Vec<Pattern> {
    let lines = text.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
    lines.map(|line| Pattern::new(folder, line)).collect()
}

struct Pattern {
    /// The folder of the file that it stands in.
    folder: String,
    keeps: bool,
    only_folders: bool,
    /// It has a `/` before its end, and so is matched from `folder` down and not against each name.
    is_path: bool,
    parts: Vec<Part>,
}

enum Part {
    AnyDepth,
    /// `None` is one that cannot match.
    Name(Option<GlobMatcher>),
}

impl Pattern {
    fn new(folder: &str, line: &str) -> Self {
        let (keeps, line) = line.strip_prefix('!').map_or((false, line), |rest| (true, rest));
        let line = if line.ends_with("\\ ") { line } else { line.trim_end_matches(' ') };
        let (only_folders, line) = line.strip_suffix('/').map_or((false, line), |rest| (true, rest));
        let is_path = line.contains('/');
        let part = |text: &str| match text {
            "**" if is_path => Part::AnyDepth,
            _ if is_path && text.contains("**") => Part::Name(None),
            _ => Part::Name(glob(text)),
        };
        let parts = line.split('/').filter(|text| !text.is_empty()).map(part).collect();
        Self { folder: folder.into(), keeps, only_folders, is_path, parts }
    }

    /// A pattern that matches a folder matches all that is in it.
    fn matches(&self, path: &str, is_folder: bool) -> bool {
        let Some(inside) = below(&self.folder, path).filter(|inside| !inside.is_empty()) else { return false };
        let mut names = inside.split('/');
        let (mut may_skip, mut has_matched) = (!self.is_path, false);
        for part in &self.parts {
            let Part::Name(glob) = part else {
                may_skip = true;
                continue;
            };
            let fits = |name: &str| glob.as_ref().is_some_and(|glob| glob.is_match(name));
            // The first name that fits is taken, and no later one is tried.
            has_matched = if std::mem::take(&mut may_skip) { names.any(fits) } else { names.next().is_some_and(fits) };
            if !has_matched {
                return false;
            }
        }
        has_matched && (!self.only_folders || is_folder || names.next().is_some())
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const FILES: [&str; 5] = [".github/ci.yaml", "a.yaml", "clusters/prod/a.yaml", "clusters/test/b.yaml", "logo.png"];

    /// One letter for each of `FILES`: `x` if it is kept.
    #[rstest]
    #[case::the_defaults("", ".xxx.")]
    #[case::a_comment_is_no_pattern("# a.yaml\n\n", ".xxx.")]
    #[case::any_pattern_ends_the_defaults("nothing", "xxxxx")]
    #[case::a_name_at_any_depth("a.yaml", "x..xx")]
    #[case::anchored("/a.yaml", "x.xxx")]
    #[case::kept_inside_an_ignored_folder("/*\n!/clusters/prod", "..x..")]
    #[case::the_last_decides("!a.yaml\n*.yaml", "....x")]
    #[case::only_folders("a.yaml/\nprod/", "xx.xx")]
    #[case::any_depth("clusters/**/b.yaml", "xxx.x")]
    #[case::all_inside("clusters/**", "xx..x")]
    #[case::windows_line_ends_and_trailing_spaces("b.yaml  \r\nlogo.png\r\n", "xxx..")]
    #[case::braces_are_plain("{a,b}.yaml", "xxxxx")]
    #[case::a_caret_negates("[^a].yaml", "xxx.x")]
    #[case::an_exclamation_mark_does_not("[!a].yaml", "x..xx")]
    fn keeps(#[case] patterns: &str, #[case] expected: &str) {
        let kept = apply(&Tree::of(&FILES.map(|path| (path, ""))), patterns);
        assert_eq!(String::from_iter(FILES.map(|path| if kept.file(path).is_some() { 'x' } else { '.' })), expected);
    }

    #[test]
    fn a_file_speaks_for_its_folder_after_those_above_and_the_spec_has_the_last_word() {
        let files = [(".sourceignore", "*.yaml"), ("-/.sourceignore", "!*.yaml"), ("a.yaml", ""), ("-/a.yaml", "")];
        let tree = Tree::of(&files);
        assert_eq!(apply(&tree, ".sourceignore").paths(), ["-/a.yaml"]);
        assert!(apply(&tree, ".sourceignore\na.*").paths().is_empty());
    }

    #[test]
    fn a_folder_stays_when_only_its_files_are_ignored() {
        let tree = Tree::of(&[("apps/a.yaml", "")]);
        assert_eq!(["*.yaml", "apps"].map(|patterns| apply(&tree, patterns).has_folder("apps")), [true, false]);
    }
}
