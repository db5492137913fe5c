//! Reads a user's files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::model::yaml::MAX_BYTES;

/// Reads a file, but only just past the limit, so that an endless one is refused too.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_from(File::open(path)?)
}

pub fn read_from(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
