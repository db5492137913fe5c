//! The files of one revision, and how they are changed so that Flux can build them with no key and no network.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;

use super::encrypted::{self, Replaced};
use super::{charts, kustomization, schema};
use crate::model::archive;
use crate::model::rehearsal::{Gap, GapKind};
use crate::model::text::{decode_lossy, sha256};
use crate::model::tree::{Tree, below, join};
use crate::rehearse::facts::Facts;
use crate::render::overlay;

pub const MAX_FILES: usize = 100_000;
pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// The name of a file or a folder that has been fetched into a repository has this in it.
pub const GRAFTED: &str = "fetched-";
/// The file that stands for a submodule, in its folder.
pub const SUBMODULE_FILE: &str = "fluxquake-submodule.yaml";

#[derive(Clone, Default)]
pub struct Files {
    pub tree: Tree,
    /// By the path in `tree` of the file that stands for what is missing.
    pub gaps: BTreeMap<String, Gap>,
}

/// What Flux gets.
pub struct Sealed {
    pub files: Files,
    /// By the path of each encrypted file.
    pub encrypted: BTreeMap<String, Replaced>,
    /// The schemas that have lost a part, and the archives with such a schema.
    pub loosened: BTreeSet<String>,
}

impl Files {
    /// Puts a file in its place that builds to nothing, and that changes when `version` does.
    pub fn leave_out(&mut self, path: &str, kind: GapKind, version: &str) {
        let place = if kind == GapKind::Submodule { join(path, SUBMODULE_FILE) } else { path.into() };
        self.tree.insert(&place, format!("# Left out: {version}\n"));
        self.gaps.insert(place, Gap { path: path.into(), kind });
    }

    /// Copies the file or the folder `from` of another revision to `to`.
    pub fn graft(&mut self, other: &Self, from: &str, to: &str) {
        self.tree.graft(&other.tree, from, to);
        for (path, gap) in &other.gaps {
            if let Some(inside) = below(from, path) {
                self.gaps.insert(join(to, inside), gap.clone());
            }
        }
    }

    pub fn sealed(&self, facts: &Facts) -> Sealed {
        let mut sealed = Sealed { files: self.clone(), encrypted: BTreeMap::new(), loosened: BTreeSet::new() };
        for (path, content) in self.tree.files() {
            if archive::is_gzip(content) {
                sealed.repack(path, content);
            } else if let Some(text) = self.seal(path, content, facts, &mut sealed) {
                sealed.files.tree.insert(path, text);
            }
        }
        sealed
    }

    /// `None` if the file stays as it is.
    fn seal(&self, path: &str, content: &Bytes, facts: &Facts, sealed: &mut Sealed) -> Option<String> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let text = decode_lossy(content);
        if overlay::FILE_NAMES.contains(&name) {
            let (local, gap) = kustomization::without_remotes(&text, folder, &self.tree);
            sealed.files.gaps.extend(gap.map(|kind| (path.into(), Gap { path: path.into(), kind })));
            Some(local)
        } else if charts::DESCRIPTIONS.contains(&name) {
            Some(charts::without_remote_dependencies(&text))
        } else if path.contains(schema::FILE) {
            let (local, is_loosened) = schema::without_outside_references(&text);
            sealed.loosened.extend(is_loosened.then(|| path.into()));
            Some(local)
        } else if text.contains(encrypted::SIGN) {
            let (plain, replaced) = encrypted::with_stand_in_values(&text, facts)?;
            sealed.encrypted.insert(path.into(), replaced);
            Some(plain)
        } else {
            None
        }
    }
}

impl Sealed {
    /// A HelmChart can name any file as its archive.
    fn repack(&mut self, path: &str, content: &Bytes) {
        let mut repacker = charts::Repacker::new();
        match repacker.repack(content, 0) {
            Ok(Some(repacked)) => self.files.tree.insert(path, repacked),
            Ok(None) => {}
            Err(_) => self.files.leave_out(path, GapKind::BadArchive, &sha256(content)),
        }
        self.loosened.extend(repacker.has_loosened_a_schema.then(|| path.into()));
    }
}
