//! Finds the file that an image would run, by following a few paths through its layers.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::tools::archive;

const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

#[derive(Deserialize)]
pub struct Config {
    os: String,
    architecture: String,
    #[serde(default)]
    config: Process,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Process {
    entrypoint: Option<Vec<String>>,
    cmd: Option<Vec<String>>,
    env: Option<Vec<String>>,
    working_dir: Option<PathBuf>,
}

impl Config {
    pub fn platform(&self) -> String {
        format!("{}/{}", self.os, self.architecture)
    }

    /// Where the entrypoint may be, best first. A word that names `program` wins over a wrapper such as tini.
    pub fn entrypoint_paths(&self, program: &str) -> Vec<PathBuf> {
        let Process { entrypoint, cmd, env, working_dir } = &self.config;
        let mut words = entrypoint.iter().chain(cmd).flatten();
        let Some(command) = words.clone().find(|word| Path::new(word).ends_with(program)).or(words.next()) else {
            return Vec::new();
        };
        if command.contains('/') {
            return vec![rooted(&working_dir.clone().unwrap_or_default().join(command))];
        }
        let path = env.iter().flatten().find_map(|variable| variable.strip_prefix("PATH="));
        path.unwrap_or(DEFAULT_PATH).split(':').map(|folder| rooted(&Path::new(folder).join(command))).collect()
    }
}

/// The state of each possible path, after the layers applied so far.
pub struct Search {
    candidates: Vec<Candidate>,
}

struct Candidate {
    path: PathBuf,
    /// Where its bytes are kept, if it is a file.
    copy: PathBuf,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Absent,
    File,
    Link,
}

impl Search {
    pub fn new(paths: Vec<PathBuf>, scratch: PathBuf) -> Self {
        let candidate =
            |(index, path)| Candidate { path, copy: scratch.join(format!("candidate-{index}")), state: State::Absent };
        Self { candidates: paths.into_iter().enumerate().map(candidate).collect() }
    }

    pub fn apply(&mut self, layer: &Path) -> io::Result<()> {
        let mut written = Vec::new();
        for entry in archive::open(layer)?.entries()? {
            let mut entry = entry?;
            let path = rooted(&entry.path()?);
            if let Some(hidden) = whiteout(&path) {
                // A whiteout hides only what lower layers wrote.
                let below = self.candidates.iter_mut().filter(|candidate| !written.contains(&candidate.path));
                below.filter(|candidate| candidate.path.starts_with(&hidden)).for_each(|c| c.state = State::Absent);
            } else if let Some(candidate) = self.candidates.iter_mut().find(|candidate| candidate.path == path) {
                candidate.state = match entry.header().entry_type() {
                    tar::EntryType::Regular => {
                        io::copy(&mut entry, &mut File::create(&candidate.copy)?).map(|_| State::File)?
                    }
                    tar::EntryType::Link | tar::EntryType::Symlink => State::Link,
                    _ => State::Absent,
                };
                written.push(path);
            }
        }
        Ok(())
    }

    /// The copy of the entrypoint, or what is wrong with the image.
    pub fn finish(self) -> Result<PathBuf, String> {
        match self.candidates.into_iter().find(|candidate| candidate.state != State::Absent) {
            Some(Candidate { state: State::File, copy, .. }) => Ok(copy),
            Some(Candidate { path, .. }) => Err(format!("starts {}, which is a link and not a file", path.display())),
            None => Err("has no entrypoint among its files".into()),
        }
    }
}

/// The path that a whiteout file deletes, with everything below it.
fn whiteout(path: &Path) -> Option<PathBuf> {
    match path.file_name()?.to_str()?.strip_prefix(".wh.")? {
        ".wh..opq" => path.parent().map(PathBuf::from),
        name => Some(path.with_file_name(name)),
    }
}

/// Makes `bin/x`, `./bin/x` and `/bin/x` one path.
fn rooted(path: &Path) -> PathBuf {
    Path::new("/").join(path).components().collect()
}
