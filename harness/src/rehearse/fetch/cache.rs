//! What earlier rehearsals have fetched. It only saves work, so nothing fails because it cannot be read or written.
//!
//! ```text
//! blobs/SHA256   what a server has sent, by its digest
//! names/KEY      what a remote stood for when it was last fetched
//! ```

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bytes::Bytes;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::model::text::sha256;
use crate::rehearse::plan::remote::Remote;

pub const MAX_BYTES: u64 = 1 << 30;

pub struct Cache {
    pub folder: PathBuf,
    pub max_bytes: u64,
}

/// A download before it is unpacked.
pub struct Packed {
    pub version: String,
    pub digest: String,
    pub bytes: Bytes,
}

#[derive(Serialize, Deserialize)]
struct Name {
    version: String,
    digest: String,
    blob: String,
}

impl Cache {
    /// `digest` is a SHA-256 in hexadecimal, as a server claims it.
    pub fn blob(&self, digest: &str) -> Option<Bytes> {
        let is_a_file_name = digest.bytes().all(|digit| digit.is_ascii_hexdigit());
        let bytes = is_a_file_name.then(|| read(&self.folder.join("blobs").join(digest)))??;
        (sha256(&bytes) == digest).then_some(bytes.into())
    }

    pub fn last_of(&self, remote: &Remote) -> Option<Packed> {
        let Name { version, digest, blob } = serde_json::from_slice(&read(&self.name_of(remote))?).ok()?;
        Some(Packed { version, digest, bytes: self.blob(&blob)? })
    }

    pub fn keep(&self, remote: &Remote, packed: &Packed) {
        if let Err(error) = self.try_to_keep(remote, packed) {
            tracing::debug!("cannot keep {remote} in the cache: {error}");
        }
    }

    fn try_to_keep(&self, remote: &Remote, Packed { version, digest, bytes }: &Packed) -> io::Result<()> {
        let name = Name { version: version.clone(), digest: digest.clone(), blob: sha256(bytes) };
        write(&self.folder.join("blobs").join(&name.blob), bytes)?;
        write(&self.name_of(remote), &serde_json::to_vec(&name)?)?;
        self.evict()
    }

    /// Removes the files that have gone unused for longest, until the rest fit.
    fn evict(&self) -> io::Result<()> {
        let files = WalkDir::new(&self.folder).min_depth(2).into_iter().filter_map(|entry| {
            let entry = entry.ok()?;
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.into_path()))
        });
        let mut total = 0;
        for (_, size, path) in files.sorted().rev() {
            total += size;
            if total > self.max_bytes {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    fn name_of(&self, remote: &Remote) -> PathBuf {
        self.folder.join("names").join(remote.key())
    }
}

/// Also marks the file as used.
fn read(path: &Path) -> Option<Vec<u8>> {
    let _ = File::open(path).ok()?.set_modified(SystemTime::now());
    fs::read(path).ok()
}

/// Whole or not at all, and only for this user, since it may have taken a login to get.
fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.with_file_name("");
    fs::create_dir_all(&folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
