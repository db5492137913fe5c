//! The record of what an entry held when it was installed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use super::{Key, files};
use crate::tools::error::{IoContext, Result};

const FILE: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub key: Key,
    files: BTreeMap<PathBuf, Record>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    sha256: String,
    stat: Stat,
}

/// What can be learnt about a file without reading it.
#[derive(PartialEq, Serialize, Deserialize)]
struct Stat {
    size: u64,
    executable: bool,
    /// Seconds and nanoseconds.
    modified: (i64, i64),
}

impl Manifest {
    /// Hashes every file in `entry`, and writes the manifest beside them.
    pub fn create(key: Key, entry: &Path) -> Result<()> {
        let mut records = BTreeMap::new();
        for path in files(entry)? {
            // Without this, a power cut could leave a complete entry of empty files.
            File::open(&path).and_then(|file| file.sync_all()).at(&path)?;
            records.insert(path.strip_prefix(entry).unwrap_or(&path).into(), Record::of(&path).at(&path)?);
        }
        Self { key, files: records }.write(entry).at(entry)
    }

    pub fn read(entry: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(entry.join(FILE)).ok()?).ok()
    }

    /// A folder that was copied under another name holds another program than that name says.
    pub fn vouching_for(entry: &Path) -> Option<Self> {
        Self::read(entry).filter(|manifest| entry.ends_with(manifest.key.folder_name()))
    }

    pub fn is_untouched(&self, entry: &Path) -> bool {
        self.files.iter().all(|(name, record)| Stat::of(&entry.join(name)).is_ok_and(|stat| stat == record.stat))
    }

    /// Whether the files still hold the same bytes. Restoring a CI cache, for one, changes only their times.
    pub fn verify(entry: &Path) -> bool {
        let Some(mut manifest) = Self::vouching_for(entry) else { return false };
        if manifest.is_untouched(entry) {
            return true;
        }
        for (name, record) in &mut manifest.files {
            match Record::of(&entry.join(name)) {
                Ok(now) if now.sha256 == record.sha256 && now.stat.executable == record.stat.executable => {
                    *record = now
                }
                _ => return false,
            }
        }
        // Failing to note the new times only costs another hash next time.
        let _ = manifest.write(entry);
        true
    }

    pub fn bytes(&self) -> u64 {
        self.files.values().map(|record| record.stat.size).sum()
    }

    fn write(&self, entry: &Path) -> io::Result<()> {
        let draft = entry.join(FILE).with_extension("new");
        fs::write(&draft, serde_json::to_vec_pretty(self)?)?;
        fs::rename(draft, entry.join(FILE))
    }
}

/// From the manifest beside the file if that is still true of it, since hashing a program takes a while.
pub fn sha256_of(file: &Path) -> io::Result<String> {
    let recorded = || Manifest::read(file.parent()?)?.files.remove(Path::new(file.file_name()?));
    match recorded() {
        Some(record) if record.stat == Stat::of(file)? => Ok(record.sha256),
        _ => Ok(Record::of(file)?.sha256),
    }
}

impl Record {
    fn of(path: &Path) -> io::Result<Self> {
        let stat = Stat::of(path)?;
        let mut reader = BufReader::with_capacity(1 << 20, File::open(path)?);
        let mut digest = Context::new(&SHA256);
        while let chunk @ [_, ..] = reader.fill_buf()? {
            digest.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        Ok(Self { sha256: hex::encode(digest.finish()), stat })
    }
}

impl Stat {
    fn of(path: &Path) -> io::Result<Self> {
        let file = fs::metadata(path)?;
        Ok(Self { size: file.len(), executable: file.mode() & 0o100 != 0, modified: (file.mtime(), file.mtime_nsec()) })
    }
}
