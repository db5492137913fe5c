//! The archive that a release publishes: a static program for this machine's processor, and its licence.

use std::env::consts::ARCH;
use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{cargo, executable};

const FOLDER: &str = "target/archive";

#[derive(clap::Args)]
pub struct Options {
    /// Then unpack it in an empty folder, and run these scenarios there. With none named, the whole catalogue.
    #[arg(long, value_name = "WHAT", num_args = 0..)]
    test: Option<Vec<String>>,
}

pub fn run(shell: &Shell, Options { test }: &Options) -> Result<()> {
    let archive = build(shell)?;
    println!("{}", archive.display());
    let Some(what) = test else { return Ok(()) };
    let empty = shell.create_temp_dir()?;
    let _inside = shell.push_dir(empty.path());
    cmd!(shell, "tar --extract --file {archive}").run()?;
    Ok(cmd!(shell, "./fluxquake run {what...}").run()?)
}

/// `cargo binstall` and the action find it by this name.
fn build(shell: &Shell) -> Result<PathBuf> {
    let target = format!("{ARCH}-unknown-linux-musl");
    cmd!(shell, "rustup target add {target}").run()?;
    let build = cargo(shell, "build --locked --release --target").arg(&target);
    let program = executable("fluxquake", build.env("TARGET_CC", "musl-gcc"))?;

    let (folder, name) = (shell.create_dir(FOLDER)?, format!("fluxquake-{target}.tar.gz"));
    shell.copy_file(program, &folder)?;
    shell.copy_file("LICENSE", &folder)?;
    let _inside = shell.push_dir(&folder);
    cmd!(shell, "tar --create --gzip --owner=0 --group=0 --file {name} fluxquake LICENSE").run()?;
    shell.write_file(format!("{name}.sha256"), cmd!(shell, "sha256sum {name}").read()? + "\n")?;
    Ok(folder.join(name))
}
