//! Reads a scenario with the shared steps that it uses, and validates the whole.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use super::step::{Step, Use};
use super::{Document, Invalid, Outline, Problem, Scenario, placeholder};
use crate::model::format::ScenarioFormat;
use crate::model::history::Location;
use crate::model::version::{Component, Controller};
use crate::model::yaml;

/// Deep enough for any real sharing, and what stops a file that uses itself.
const MAX_NESTING: usize = 8;
/// Of all shared files together. A `use` among them counts as a step.
const MAX_SHARED_STEPS: usize = 10_000;
/// How many bytes the values of all placeholders may add up to.
const MAX_FILLING: usize = 4 << 20;

/// Gives a file's bytes, from the disk or from the built-in catalogue.
pub type Read<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

/// A file of steps that scenarios share.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fragment {
    /// The scenario's own format is the one that counts.
    #[serde(rename = "format")]
    _format: ScenarioFormat,
    steps: Vec<Spanned<Step>>,
}

struct File {
    path: PathBuf,
    text: String,
}

pub fn load(name: String, selector: String, path: &Path, read: Read) -> Result<Scenario, Invalid> {
    let file = File::read(path, read).map_err(|problem| problem.in_file(&path.display().to_string()))?;
    let mut document: Document = file.parse()?;
    let (steps, texts, shared) = Default::default();
    let mut loader = Loader { read, outline: Outline::of(&document), steps, texts, shared };
    loader.add(&file, std::mem::take(&mut document.steps), 0)?;
    if loader.steps.is_empty() {
        let problem =
            Problem::new("the scenario has no steps").at("steps").help("`fluxquake new NAME` writes a starter");
        return Err(file.refuse(problem, 1));
    }
    for known in &document.known {
        let nothing =
            || Problem::new("`fails` is empty").at("fails").help("name the checks that fail, or remove the entry");
        let mut checked = if known.value.fails.is_empty() { Err(nothing()) } else { Ok(()) };
        checked = checked.and_then(|()| known.value.fails.iter().try_for_each(|id| loader.outline.require_check(id)));
        if known.value.limits().any(|(component, _)| component == Component::Helm) {
            checked = checked.and_then(|()| loader.outline.require_controller(Controller::Helm));
        }
        checked.map_err(|problem| file.refuse(problem, known.referenced.line()))?;
    }
    loader.outline.require_described_checks().map_err(|problem| file.refuse(problem, 1))?;
    if let Some(namespace) = document.namespaces.iter().find(|name| !is_label(name)) {
        let problem = Problem::new(format!("`{namespace}` is not a namespace name")).at(namespace);
        return Err(file.refuse(problem.help("use at most 63 small letters, digits and `-`"), 1));
    }
    let digest = format!("sha256:{}", crate::model::text::sha256(loader.texts.concat()));
    Ok(Scenario {
        name,
        digest,
        selector,
        document,
        file: file.name(),
        steps: loader.steps,
        extras: loader.outline.extras,
        texts: loader.texts,
        shared_files: loader.shared.files,
    })
}

/// Whether the file has no more than a file of shared steps has.
pub fn has_only_steps(path: &Path, read: Read) -> bool {
    let has_key = |line: &str| line.starts_with(char::is_alphabetic) && line.contains(':');
    // Until its placeholders are filled, it need not be YAML.
    let is_shared = |line: &str| ["format", "steps"].iter().any(|key| line.starts_with(key));
    File::read(path, read).is_ok_and(|file| file.text.lines().filter(|line| has_key(line)).all(is_shared))
}

/// For one that fluxquake has written, and that uses no shared steps.
pub fn from_text(name: String, text: &str) -> Result<Scenario, Invalid> {
    load(name.clone(), name, Path::new("scenario.yaml"), &|_| Ok(text.into()))
}

/// Reads the next of a scenario's texts, and for each `use` in it the ones that follow.
pub fn inline<'a>(texts: &mut impl Iterator<Item = &'a String>) -> anyhow::Result<(Map<String, Value>, Vec<Value>)> {
    let mut keys: Map<String, Value> = yaml::parse(texts.next().context("a shared file is missing")?)?;
    let mut steps = Vec::new();
    for step in serde_json::from_value::<Vec<Value>>(keys.remove("steps").unwrap_or_default())? {
        steps.extend(if step.get("use").is_some() { inline(texts)?.1 } else { vec![step] });
    }
    Ok((keys, steps))
}

fn is_label(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (1..=63).contains(&name.len()) && name.chars().all(is_allowed) && name.trim_matches('-') == name
}

struct Loader<'a> {
    read: Read<'a>,
    outline: Outline,
    steps: Vec<(Location, Step)>,
    /// Of every file so far.
    texts: Vec<String>,
    shared: Shared,
}

/// What all the uses so far add up to.
#[derive(Default)]
struct Shared {
    files: BTreeSet<PathBuf>,
    bytes: usize,
    filling: usize,
    steps: usize,
}

impl Shared {
    fn check(&self) -> Result<(), Problem> {
        let limit = if self.steps > MAX_SHARED_STEPS {
            format!("the shared files have more than {MAX_SHARED_STEPS} steps")
        } else if self.bytes > yaml::MAX_BYTES {
            format!("the shared files have more than {} MiB", yaml::MAX_BYTES >> 20)
        } else if self.filling > MAX_FILLING {
            format!("the values of the placeholders have more than {} MiB", MAX_FILLING >> 20)
        } else {
            return Ok(());
        };
        Err(Problem::new(limit).help("a file counts each time that it is used"))
    }
}

impl Loader<'_> {
    fn add(&mut self, file: &File, steps: Vec<Spanned<Step>>, depth: usize) -> Result<(), Invalid> {
        self.texts.push(file.text.clone());
        for Spanned { value: step, referenced, .. } in steps {
            let line = referenced.line();
            if let Step::Use(shared) = &step {
                let fragment = self.open(file, shared, depth).map_err(|problem| file.refuse(problem, line))?;
                let Fragment { steps, .. } = fragment.parse()?;
                self.shared.steps += steps.len();
                self.shared.check().map_err(|problem| file.refuse(problem, line))?;
                self.add(&fragment, steps, depth + 1)?;
            } else {
                step.validate(&mut self.outline).map_err(|problem| file.refuse(problem, line))?;
                self.steps.push((Location { file: file.name(), line }, step));
            }
        }
        Ok(())
    }

    /// The shared file, with its placeholders filled. Each needs a value, and each value a placeholder.
    fn open(&mut self, user: &File, shared: &Use, depth: usize) -> Result<File, Problem> {
        if depth >= MAX_NESTING {
            return Err(Problem::new(format!("`use` nests at most {MAX_NESTING} deep")).help("does a file use itself?"));
        }
        let path = user.path.with_file_name(&shared.file);
        let file = File::read(&path, self.read).map_err(|problem| problem.at(shared.file.display()))?;
        let wanted: BTreeSet<_> = placeholder::names(&file.text).collect();
        for (name, value) in &shared.with {
            if !wanted.contains(name.as_str()) {
                return Err(Problem::unknown("parameter", name, wanted));
            }
            if value.as_str().is_some_and(|text| text.contains('\n')) {
                return Err(Problem::new(format!("the value of `{name}` has more than one line")).at(name));
            }
        }
        if let Some(name) = wanted.iter().find(|name| !shared.with.contains_key(**name)) {
            let problem = Problem::new(format!("{} needs a value for `{name}`", shared.file.display()));
            return Err(problem.help(format!("add `with: {{{name}: …}}`")));
        }
        let values = placeholder::texts(&shared.with);
        self.shared.files.insert(path.clone());
        self.shared.bytes += file.text.len();
        self.shared.filling += placeholder::names(&file.text).map(|name| values[name].len()).sum::<usize>();
        self.shared.check()?;
        Ok(File { text: placeholder::fill(&file.text, &values), path })
    }
}

impl File {
    fn read(path: &Path, read: Read) -> Result<Self, Problem> {
        let bytes = read(path).map_err(|error| Problem::new(format!("cannot read {}: {error}", path.display())))?;
        Ok(Self { path: path.into(), text: yaml::decode(bytes).map_err(Problem::new)? })
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T, Invalid> {
        yaml::parse(&self.text).map_err(|error| Invalid::yaml(&self.path.display().to_string(), &self.text, &error))
    }

    fn refuse(&self, problem: Problem, line: u64) -> Invalid {
        problem.locate(&self.path.display().to_string(), &self.text, line)
    }
}
