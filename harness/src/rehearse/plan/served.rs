//! A repository that the lab serves, at the base and at the head.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::revision::Revision;
use crate::model::object::Object;
use crate::model::tree::Tree;
use crate::rehearse::boundary::encrypted::Replaced;
use crate::rehearse::boundary::files::Files;
use crate::rehearse::facts::Facts;
use crate::rehearse::sides::Sides;

#[derive(Clone)]
pub struct Served {
    pub revisions: Sides<Revision>,
    /// The same files, before the boundary has taken out what they would fetch.
    pub unsealed: Sides<Tree>,
    /// The files that differ as the user wrote them.
    pub changed: BTreeSet<String>,
    /// By the path of each encrypted file.
    pub encrypted: Sides<BTreeMap<String, Replaced>>,
    /// The schemas of charts that have lost a part on either side, and the archives with such a schema.
    pub loosened: BTreeSet<String>,
}

impl Served {
    /// Files that `other` has too are not parsed again.
    pub fn new(files: Sides<&Files>, facts: &Facts, other: Option<&Revision>) -> Self {
        let paths = files.base.tree.files().chain(files.head.tree.files()).map(|(path, _)| path);
        let changed = paths.filter(|path| files.base.tree.file(path) != files.head.tree.file(path));
        let changed = changed.map(String::from).collect();
        let Sides { base, head } = files.map(|files| files.sealed(facts));
        let base_revision = Revision::new(base.files, other);
        let revisions = Sides { head: Revision::new(head.files, Some(&base_revision)), base: base_revision };
        Self {
            revisions,
            unsealed: files.map(|files| files.tree.clone()),
            changed,
            encrypted: Sides { base: base.encrypted, head: head.encrypted },
            loosened: &base.loosened | &head.loosened,
        }
    }

    /// The official examples have empty files where `flux bootstrap` would write its manifests. Returns whether this
    /// is one.
    pub fn fill_stub(&mut self, path: &str, manifests: &[Object]) -> bool {
        let is_stub = |side: &Revision| side.tree().file(path).is_some() && side.documents_in(path).is_empty();
        if !is_stub(&self.revisions.base) {
            return false;
        }
        for side in [&mut self.revisions.base, &mut self.revisions.head] {
            if is_stub(side) {
                *side = side.with_file(path, manifests.iter().map(|manifest| manifest.to_string()).join("\n---\n"));
            }
        }
        true
    }

    /// Whether a file of the head is encrypted so that the cluster's key may not open it. Each of `opened` has the
    /// recipients of a file that the key does open.
    pub fn may_not_decrypt(&self, path: &str, opened: &BTreeSet<&BTreeSet<String>>) -> bool {
        let Some(file) = self.encrypted.head.get(path) else { return false };
        let lacks_the_key = !opened.is_empty() && !opened.iter().any(|others| others.is_subset(&file.recipients));
        let is_damaged = file.is_damaged || self.has_moved_ciphertext(path, file);
        lacks_the_key || (self.changed.contains(path) && is_damaged)
    }

    /// A ciphertext opens only in its own field, and in its own file or a copy of that.
    fn has_moved_ciphertext(&self, path: &str, file: &Replaced) -> bool {
        let Some(old) = self.encrypted.base.get(path) else { return false };
        let others = self.encrypted.base.values().filter(|other| other.mac != file.mac && other.mac != old.mac);
        let elsewhere = old.places.difference(&file.places).chain(others.flat_map(|other| &other.places));
        let taken: BTreeSet<_> = elsewhere.map(|(ciphertext, _)| ciphertext).collect();
        file.places.difference(&old.places).any(|(ciphertext, _)| taken.contains(ciphertext))
    }

    /// The keys of a file whose encrypted values the head adds or changes.
    pub fn reencrypted_keys(&self, path: &str) -> Vec<&str> {
        // A file may have moved.
        let was_there = |key: &str, ciphertexts: &[String]| {
            self.encrypted.base.values().any(|file| file.ciphertexts.get(key).is_some_and(|old| old == ciphertexts))
        };
        let keys = self.encrypted.head.get(path).into_iter().flat_map(|file| &file.ciphertexts);
        keys.filter(|(key, ciphertexts)| !was_there(key, ciphertexts)).map(|(key, _)| key.as_str()).collect()
    }
}
