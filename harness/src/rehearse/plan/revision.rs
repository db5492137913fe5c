//! The files of one revision as Flux gets them, with the manifests in them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::json::texts;
use crate::model::object::Object;
use crate::model::rehearsal::{Gap, GapKind};
use crate::model::text::decode_lossy;
use crate::model::tree::{Tree, below};
use crate::model::yaml;
use crate::rehearse::boundary::files::{Files, SUBMODULE_FILE};

pub const IGNORE_FILE: &str = ".sourceignore";
/// With fewer aliases than this, no file expands to much.
const FEW_ALIASES: usize = 12;

#[derive(Clone)]
pub struct Revision {
    files: Files,
    /// Of each YAML or JSON file that can be read.
    documents: BTreeMap<String, Arc<[Object]>>,
    /// The ignore files, and those that stand for submodules.
    deciding: Vec<String>,
}

impl Revision {
    /// Files that `other` has too are not parsed again. Those past the limits are left out, so Flux never sees them.
    pub fn new(mut files: Files, other: Option<&Self>) -> Self {
        let mut documents = BTreeMap::new();
        for (path, content) in files.tree.clone().files() {
            if let Some(other) = other.filter(|other| other.tree().file(path) == Some(content)) {
                documents.extend(other.documents.get(path).map(|same| (path.to_owned(), same.clone())));
                continue;
            }
            let text = decode_lossy(content);
            let is_manifest = is_yaml(path) || (path.ends_with(".json") && text.contains("apiVersion"));
            if !is_manifest && !has_aliases(&text) {
                continue;
            }
            match parse_within_limits(&text) {
                Some(objects) if is_manifest => drop(documents.insert(path.to_owned(), objects.into())),
                Some(_) => {}
                None => files.leave_out(path, GapKind::TooComplex, &crate::model::text::sha256(content)),
            }
        }
        let decides = |path: &&str| [IGNORE_FILE, SUBMODULE_FILE].contains(&path.rsplit('/').next().unwrap_or(path));
        let deciding = files.tree.files().map(|(path, _)| path).filter(decides).map(String::from).collect();
        Self { files, documents, deciding }
    }

    /// The same, with one file replaced.
    pub fn with_file(&self, path: &str, text: String) -> Self {
        let mut files = self.files.clone();
        files.tree.insert(path, text);
        Self::new(files, Some(self))
    }

    pub fn tree(&self) -> &Tree {
        &self.files.tree
    }

    /// Those that decide whether Flux gets this path: ignore files above it, and a submodule that it may be in.
    pub fn files_that_decide_on(&self, path: &str) -> impl Iterator<Item = &str> {
        let is_above = move |file: &&str| below(file.rsplit_once('/').unwrap_or_default().0, path).is_some();
        self.deciding.iter().map(String::as_str).filter(is_above)
    }

    pub fn gap_at(&self, path: &str) -> Option<&Gap> {
        self.files.gaps.get(path)
    }

    pub fn documents(&self) -> impl Iterator<Item = (&str, &Object)> {
        self.documents.iter().flat_map(|(path, all)| all.iter().map(|document| (path.as_str(), document)))
    }

    pub fn documents_in(&self, path: &str) -> &[Object] {
        self.documents.get(path).map_or(&[], AsRef::as_ref)
    }
}

pub fn is_yaml(path: &str) -> bool {
    path.ends_with(".yaml") || path.ends_with(".yml")
}

/// A file with a mistake has no manifests. Flux says what is wrong with it.
fn parse_within_limits(text: &str) -> Option<Vec<Object>> {
    let objects = match yaml::objects_leniently(text) {
        Ok(objects) => objects,
        Err(error) if error.is_past_limits() => return None,
        Err(_) => Vec::new(),
    };
    // A patch is YAML inside YAML.
    let mut inner = objects.iter().flat_map(|object| texts(object)).filter(|text| has_aliases(text));
    if inner.any(|text| parse_within_limits(text).is_none()) { None } else { Some(objects) }
}

fn has_aliases(text: &str) -> bool {
    text.contains('&') && text.matches('*').nth(FEW_ALIASES).is_some()
}
