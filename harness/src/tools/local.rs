//! Programs that the user gives by path.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::error::{Error, IoContext, Result};

/// The absolute path of an executable file. Links are kept, since some programs look at their own name.
pub fn program(path: &Path) -> Result<PathBuf> {
    let why = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => "there is no such file",
        Err(error) => return Err(error).at(path),
        Ok(metadata) if !metadata.is_file() => "it is not a file",
        Ok(metadata) if metadata.permissions().mode() & 0o111 == 0 => "it is not executable",
        Ok(_) => return std::path::absolute(path).at(path),
    };
    Err(Error::NotAProgram { path: path.into(), why })
}

pub fn is_script(program: &Path) -> bool {
    let mut start = [0; 2];
    fs::File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

pub fn make_executable(path: &Path) -> Result<()> {
    if fs::metadata(path).at(path)?.len() == 0 {
        return Err(Error::NotAProgram { path: path.into(), why: "it is empty" });
    }
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).at(path)
}
