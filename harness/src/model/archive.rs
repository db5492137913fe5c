//! Makes and unpacks archives in memory.

use std::io::{Read, Write};

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::text::decode_lossy;
use super::tree::{Tree, join};

/// Helm's own limit for a chart.
pub const MAX_UNPACKED_BYTES: usize = 100 << 20;
const MAX_ENTRIES: usize = 100_000;
const MAX_DEPTH: usize = 64;

/// Of executable files, with each name exactly as given: `./a` stays `./a`.
pub fn tar<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_ustar();
        let field = &mut header.as_old_mut().name;
        ensure!(name.len() < field.len(), "the archive entry {name} has too long a name");
        field[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_mode(0o755);
        header.set_entry_type(tar::EntryType::Regular);
        header.set_cksum();
        archive.append(&header, content)?;
    }
    Ok(archive.into_inner()?)
}

pub fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// The files of a gzipped tar archive that anyone may have made.
pub fn unpack(archive: &[u8]) -> Result<Tree> {
    untar(&gunzip(archive, MAX_UNPACKED_BYTES)?)
}

pub fn gunzip(bytes: &[u8], max_bytes: usize) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    MultiGzDecoder::new(bytes).take(max_bytes as u64 + 1).read_to_end(&mut plain)?;
    ensure!(plain.len() <= max_bytes, "it unpacks to more than {} MiB", max_bytes >> 20);
    Ok(plain)
}

/// Links are left out, as Flux does.
pub fn untar(archive: &[u8]) -> Result<Tree> {
    let mut tree = Tree::default();
    for (number, entry) in tar::Archive::new(archive).entries()?.enumerate() {
        ensure!(number < MAX_ENTRIES, "it has more than {MAX_ENTRIES} files");
        let mut entry = entry?;
        // Helm takes a backslash for a slash.
        let path = decode_lossy(&entry.path_bytes()).replace('\\', "/");
        ensure!(path.split('/').count() <= MAX_DEPTH, "it has a path that is more than {MAX_DEPTH} levels deep");
        ensure!(!path.starts_with('/') && path.split('/').all(|part| part != ".."), "{path:.200} leads outside it");
        if entry.header().entry_type().is_file() {
            let mut content = Vec::new();
            entry.read_to_end(&mut content)?;
            tree.insert(&join("", &path), content);
        }
    }
    Ok(tree)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("./a/b", Some("a/b"))]
    #[case("a/../../b", None)]
    #[case("a\\..\\..\\b", None)]
    #[case("/etc/passwd", None)]
    fn no_path_leads_outside(#[case] path: &str, #[case] expected: Option<&str>) {
        let unpacked = untar(&tar([(path, &b"content"[..])]).unwrap());
        assert_eq!(unpacked.as_ref().ok().map(|tree| tree.paths()[0]), expected);
    }

    #[test]
    fn a_link_is_left_out_and_a_deep_path_is_refused() {
        let mut archive = tar::Builder::new(Vec::new());
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Symlink);
        header.set_size(0);
        archive.append_link(&mut header, "a.yaml", "/etc/passwd").unwrap();
        assert!(untar(&archive.into_inner().unwrap()).unwrap().paths().is_empty());
        assert!(untar(&Tree::of(&[(&("a/".repeat(MAX_DEPTH) + "b"), "")]).to_tar().unwrap()).is_err());
    }
}
