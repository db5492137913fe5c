//! The files that follow from the program.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

const FILES: [(&str, &str); 3] =
    [("catalogue", "docs/catalogue.md"), ("schema", "docs/scenario.schema.json"), ("commands", "docs/commands.md")];

pub fn run(shell: &Shell, fluxquake: &Path, check: bool) -> Result<()> {
    for (what, path) in FILES {
        let fresh = cmd!(shell, "{fluxquake} generate {what}").read()? + "\n";
        if check {
            ensure!(shell.read_file(path).is_ok_and(|old| old == fresh), "{path} is stale: run `cargo xtask generate`");
        } else {
            shell.write_file(path, fresh)?;
        }
    }
    Ok(())
}
