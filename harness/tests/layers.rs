//! The layers in docs/architecture.md are those of the code. Unit tests may reach across them.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use rstest::rstest;

/// Each may use only those before it.
const LAYERS: [&str; 16] = [
    "model",
    "flux",
    "judge",
    "tools",
    "lab",
    "render",
    "scenario",
    "generator",
    "results",
    "run",
    "snapshot",
    "rehearse",
    "compare",
    "explore",
    "report",
    "cli",
];
const PURE: [&str; 4] = ["model", "flux", "judge", "report"];
/// The parts of `rehearse`. Each may use only those before it, and only the last eight do I/O.
const PARTS: [&str; 17] = [
    "sides",
    "marks",
    "facts",
    "record",
    "worlds",
    "boundary",
    "plan",
    "diff",
    "judge",
    "repository",
    "fetch",
    "play",
    "rounds",
    "cluster",
    "saved",
    "snapshots",
    "session",
];
const INPUT_AND_OUTPUT: &str = r"\b(fs|net|process|env|thread|tokio|kube|reqwest|hyper|rustix|tempfile|tracing|fastrand)::|\bstd::(fs|net|process|env|thread)\b|\b(stdin|stdout|stderr)\(|\be?print(ln)?!|\b(Instant|SystemTime|Timestamp)::now\b|\basync\b";

/// What the file at `path`, below `src`, does that its layer may not.
fn violations(path: &Path, source: &str) -> Vec<String> {
    let code = product_code(source);
    let layer = path.iter().next().unwrap().to_str().unwrap();
    let later = LAYERS.iter().skip_while(|it| **it != layer).skip(1);
    let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));

    let mut rules =
        Vec::from_iter(later.map(|it| format!(r"\b(crate::(\{{([^;]*[ ,])?)?|(super::){{{depth}}}){it}\b")));
    rules.extend(PURE.contains(&layer).then(|| INPUT_AND_OUTPUT.into()));
    if let Some(part) = path.strip_prefix("rehearse").ok().and_then(|inside| inside.iter().next()) {
        let position =
            PARTS.iter().position(|name| Path::new(part).file_stem().unwrap() == *name).unwrap_or(PARTS.len());
        let later = PARTS.iter().skip(position + 1);
        rules.extend(later.map(|name| format!(r"\b(crate::rehearse::|(super::){{{}}}){name}\b", depth - 1)));
        rules.extend((position < PARTS.len() - 8).then(|| INPUT_AND_OUTPUT.into()));
    }
    // A method that a later layer adds to these could be called from an earlier one, with no import to show it.
    rules.extend((layer != "model").then(|| r"\bimpl (Object|ObjectId|World|History|Request|Event) \{".into()));
    rules.extend((path != Path::new("lab/mod.rs")).then(|| r"\bimpl Lab \{".into()));
    let rule = Regex::new(&rules.join("|")).unwrap();
    rule.find_iter(&code).map(|found| format!("{}: {}", path.display(), found.as_str())).collect()
}

fn product_code(source: &str) -> String {
    let product = source.split("#[cfg(test)]\n").enumerate().filter(|(at, part)| *at == 0 || !is_test_block(part));
    let lines = product.flat_map(|(_, part)| part.lines()).filter(|line| !line.trim_start().starts_with("//"));
    lines.collect::<Vec<_>>().join("\n")
}

fn is_test_block(part: &str) -> bool {
    part.lines().next().is_some_and(|line| line.ends_with('{'))
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.file_stem().unwrap() != "tests");
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().unwrap() == "rs").collect()
}

#[test]
fn the_code_keeps_to_its_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let library = fs::read_to_string(root.join("lib.rs")).unwrap();
    let modules =
        library.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'));
    assert_eq!(modules.collect::<Vec<_>>(), LAYERS);

    let files = LAYERS.iter().flat_map(|layer| sources(&root.join(layer)));
    let found =
        files.flat_map(|file| violations(file.strip_prefix(&root).unwrap(), &fs::read_to_string(&file).unwrap()));
    assert_eq!(found.collect::<Vec<_>>(), [""; 0]);
}

/// The order of the parts leaves only circles among the files of one folder, where they are `super::` to each other.
#[test]
fn no_files_of_a_rehearsal_import_each_other() {
    let neighbour = Regex::new(r"\bsuper::(\w+|\{[^}]*\})").unwrap();
    let imports = |file: &PathBuf| {
        let code = product_code(&fs::read_to_string(file).unwrap());
        let names = neighbour.captures_iter(&code).flat_map(|found| {
            let names = found.get(1).unwrap().as_str().split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            names.map(|name| file.with_file_name(format!("{name}.rs"))).collect::<Vec<_>>()
        });
        (file.clone(), names.collect::<Vec<_>>())
    };
    let mut left: Vec<_> =
        sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/rehearse")).iter().map(imports).collect();
    assert!(left.iter().any(|(_, imported)| imported.iter().any(|file| file.exists())));
    while let Some(leaf) = left.iter().position(|(_, imported)| left.iter().all(|(other, _)| !imported.contains(other)))
    {
        left.remove(leaf);
    }
    assert_eq!(left.into_iter().map(|(file, _)| file).collect::<Vec<_>>(), Vec::<PathBuf>::new());
}

#[rstest]
#[case("judge/a.rs", "use crate::lab::Lab;", 1)]
#[case("judge/a.rs", "use crate::{flux, lab};", 1)]
#[case("judge/a.rs", "use super::super::run;", 1)]
#[case("lab/a.rs", "fn f() { crate::scenario::load() }", 1)]
#[case("model/a.rs", "fn f() { std::fs::read(path) }", 1)]
#[case("rehearse/plan/a.rs", "use crate::rehearse::judge::verdict;", 1)]
#[case("rehearse/judge/a.rs", "async fn f() {}", 1)]
#[case("rehearse/play/a.rs", "use crate::rehearse::plan::a; async fn f() {}", 0)]
#[case("flux/a.rs", "impl Object {}", 1)]
#[case("lab/a.rs", "use crate::judge::failures; fn f() { std::fs::read(path) }", 0)]
#[case("model/a.rs", "#[cfg(test)]\nmod tests {\n use crate::lab::Lab; }", 0)]
fn a_breach_is_noticed(#[case] path: &str, #[case] source: &str, #[case] count: usize) {
    assert_eq!(violations(Path::new(path), source).len(), count);
}
