//! Makes a compiled Go program ignore one field of a struct, by giving it the tag `json:"-"`.
//!
//! The linker stores each name with its tag once, for all structs that share them. To change a tag such as
//! `json:"name"` in place would break every one of those, so the one struct's field is pointed at another tag instead.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};
use regex::bytes::Regex;

/// A field's description is a pointer to its name, a pointer to its type, and its offset.
const FIELD_SIZE: usize = 24;

pub struct GoStructs {
    /// For each field: where the pointer to its name is, and its key in JSON.
    structs: Vec<Vec<(usize, String)>>,
    /// The address of a name whose tag is `json:"-"`.
    skipped: u64,
}

impl GoStructs {
    /// Of a 64-bit, little-endian ELF file with fixed addresses, as `go build` makes by default.
    pub fn of<'p>(program: &'p [u8]) -> Result<Self> {
        let base = load_address(program).context("the controller is no ELF file")?;
        // A byte that says "exported, with a tag", then the name and the tag, each after its length.
        let name =
            Regex::new(r#"(?-u)\x03[\x01-\x40][A-Z]\w*?([\x01-\x7f])(json:"([\w-]+)[\w,]*"(?: yaml:"[\w,]*")?)"#)?;
        let is_whole = |found: &regex::bytes::Captures| usize::from(found[1][0]) == found[2].len();
        let key = |found: regex::bytes::Captures<'p>| {
            Some((base + found.get(0)?.start() as u64, str::from_utf8(found.get(3)?.as_bytes()).ok()?))
        };
        let keys: HashMap<_, _> = name.captures_iter(program).filter(is_whole).filter_map(key).collect();
        let skipped = keys.iter().find(|(_, key)| **key == "-").context("no field has the tag `json:\"-\"`")?;

        let words = program.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).enumerate();
        let addresses = words.filter(|(_, word)| word.wrapping_sub(base) < program.len() as u64);
        let fields: Vec<_> =
            addresses.filter_map(|(index, address)| Some((index * 8, keys.get(&address)?.to_string()))).collect();
        let structs = fields.chunk_by(|(first, _), (next, _)| next - first == FIELD_SIZE).map(Vec::from).collect();
        Ok(Self { structs, skipped: *skipped.0 })
    }

    /// A copy of the program that ignores `field` in the structs that have the most of its `siblings` and nothing else.
    pub fn hide(&self, program: &[u8], field: &str, siblings: &BTreeSet<String>) -> Result<Vec<u8>> {
        let fits = |fields: &&Vec<(usize, String)>| {
            fields.iter().all(|(_, key)| siblings.contains(key)) && fields.iter().any(|(_, key)| *key == field)
        };
        let most = self.structs.iter().filter(fits).map(Vec::len).max().unwrap_or(0);
        ensure!(most > 0, "no struct in the program has the field `{field}` with its siblings");
        let mut copy = program.to_vec();
        for (pointer, key) in self.structs.iter().filter(fits).filter(|fields| fields.len() == most).flatten() {
            if *key == field {
                copy[*pointer..][..8].copy_from_slice(&self.skipped.to_le_bytes());
            }
        }
        Ok(copy)
    }
}

/// The address at which the file's first byte is loaded.
fn load_address(program: &[u8]) -> Option<u64> {
    let word = |at: usize| Some(u64::from_le_bytes(*program.get(at..)?.first_chunk()?));
    let table = word(0x20).filter(|_| program.starts_with(b"\x7fELF"))? as usize;
    // Each entry has 56 bytes, and begins with its type, its offset in the file and its address. Type 1 is loaded.
    let loaded =
        (table..program.len()).step_by(56).find(|entry| program[*entry..].starts_with(&1_u32.to_le_bytes()))?;
    word(loaded + 16)?.checked_sub(word(loaded + 8)?)
}
