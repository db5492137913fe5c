//! Reads tar archives. Nothing is ever written to a path that an archive names.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

/// Opens a tar file, gzipped or not.
pub fn open(path: &Path) -> io::Result<tar::Archive<Box<dyn Read>>> {
    let mut file = BufReader::new(File::open(path)?);
    let gzipped = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok(tar::Archive::new(if gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) }))
}

/// Copies out the file called `name`, in whichever folder it is. Says whether there was one.
pub fn extract(archive: &Path, name: &str, destination: &Path) -> io::Result<bool> {
    for entry in open(archive)?.entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() && entry.path()?.ends_with(name) {
            io::copy(&mut entry, &mut File::create(destination)?)?;
            return Ok(true);
        }
    }
    Ok(false)
}
