//! Today's program against that of the first release, which is built from this repository's history.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use super::{added_row, faster_row, seconds, timed, warm_up};
use crate::{cargo, executable};

const COMMIT: &str = "5f66c76";
const FOLDER: &str = "target/first-release";

/// Each into an empty folder, with its crates already downloaded.
pub fn compile(shell: &Shell) -> Result<()> {
    let (empty, checkout) = (shell.create_temp_dir()?, checkout(shell)?);
    shell.remove_path(checkout.join("target"))?;
    let cold = |checkout: &Path, target: &Path| {
        let _inside = shell.push_dir(checkout);
        cargo(shell, "fetch --locked").quiet().run()?;
        timed(|| Ok(cargo(shell, "build --locked --release --quiet --target-dir").arg(target).quiet().run()?))
    };
    let (own, earlier) = (cold(Path::new("."), empty.path())?, cold(&checkout, Path::new("target"))?);
    added_row("A cold compile, against that of the first release", own, earlier, -33.0);
    Ok(())
}

pub fn scenarios(shell: &Shell, fluxquake: &Path) -> Result<()> {
    let first_release = program(shell)?;
    let _inside = shell.push_dir(FOLDER);
    // Some of them need older controllers.
    seconds(shell, fluxquake, "run ./scenarios --install-only")?;
    let [own, earlier] = [fluxquake, &first_release].map(|program| seconds(shell, program, "run ./scenarios"));
    faster_row("The scenarios of the first release, against its own program", own?, earlier?, 1.5, "as fast");
    Ok(())
}

pub fn program(shell: &Shell) -> Result<PathBuf> {
    let _inside = shell.push_dir(checkout(shell)?);
    let program = executable("fluxquake", cargo(shell, "build --locked --release --target-dir target"))?;
    warm_up(shell, &program).map(|()| program)
}

fn checkout(shell: &Shell) -> Result<PathBuf> {
    let (folder, files) = (shell.create_dir(FOLDER)?, cmd!(shell, "git archive {COMMIT}").quiet().output()?.stdout);
    cmd!(shell, "tar --extract --directory {folder}").stdin(files).quiet().run()?;
    Ok(folder)
}
