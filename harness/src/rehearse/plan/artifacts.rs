//! Does the work of source-watcher for an ArtifactGenerator that only copies whole folders and files.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::model::object::{Kind, Object, ObjectId};
use crate::model::tree::join;
use crate::rehearse::boundary::files::Files;

pub const GENERATOR: Kind = Kind::new("ArtifactGenerator", "source.extensions.fluxcd.io");

/// Each ExternalArtifact that it makes from these files. `None` if it does anything else, or would fail.
pub fn made_by(generator: &Object, source: &Files) -> Option<BTreeMap<ObjectId, Files>> {
    let is_plain = generator["spec"].as_object()?.keys().all(|key| key == "sources" || key == "artifacts");
    if !is_plain {
        return None;
    }
    let artifact = |spec: &Value| {
        let id = Kind::EXTERNAL_ARTIFACT.id(generator.namespace(), spec["name"].as_str()?);
        Some((id, copy(spec, source)?))
    };
    generator.items("/spec/artifacts").iter().map(artifact).collect()
}

/// The beginnings of the paths that it copies from its sources.
pub fn prefixes(generator: &Object) -> Vec<String> {
    let steps = generator.items("/spec/artifacts").iter().filter_map(|artifact| artifact["copy"].as_array()).flatten();
    let patterns = steps.map(|step| path_in(&step["from"]).unwrap_or_default());
    patterns.map(|pattern| join("", pattern.split(['*', '?', '[', '{']).next().unwrap_or_default())).collect()
}

fn copy(artifact: &Value, source: &Files) -> Option<Files> {
    let mut files = Files::default();
    for step in artifact["copy"].as_array()? {
        let (from, to) = (path_in(&step["from"])?, path_in(&step["to"])?);
        let contents_of = from.strip_suffix("**");
        let path = join("", contents_of.unwrap_or(from));
        let is_folder = source.tree.has_folder(&path);
        if step.as_object()?.len() != 2 || !(is_folder || source.tree.file(&path).is_some()) {
            return None;
        }
        let keeps_its_name = contents_of.is_none() && (is_folder || to.is_empty() || to.ends_with('/'));
        let name = if keeps_its_name { path.rsplit('/').next()? } else { "" };
        files.graft(source, &path, &join(to, name));
    }
    Some(files)
}

/// What follows the alias in `@alias/path`.
fn path_in(reference: &Value) -> Option<&str> {
    Some(reference.as_str()?.split_once('/')?.1)
}
