//! Runs `cargo mutants` on the judge.
//!
//! It works on a copy that has only the three layers without I/O, since that compiles in a tenth of the time.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::cargo;

const LAYERS: [&str; 3] = ["model", "flux", "judge"];

pub fn run(shell: &Shell, arguments: &[String]) -> Result<()> {
    let (target, copy) = (shell.current_dir().join("target"), shell.current_dir().join("target/judge"));
    shell.remove_path(&copy)?;
    let source = shell.create_dir(copy.join("harness/src"))?;
    for layer in LAYERS {
        cmd!(shell, "cp -R harness/src/{layer} {source}").run()?;
    }
    let modules = LAYERS.map(|layer| format!("mod {layer};\n")).concat();
    shell.write_file(source.join("lib.rs"), format!("#![allow(warnings)]\n{modules}"))?;
    shell.copy_file("Cargo.lock", &copy)?;
    shell.write_file(copy.join("Cargo.toml"), shell.read_file("Cargo.toml")?.replace(r#", "xtask""#, ""))?;
    let manifest = shell.read_file("harness/Cargo.toml")?.replace(r#""fluxquake""#, r#""judge""#);
    shell.write_file(copy.join("harness/Cargo.toml"), manifest.split("[[test]]").next().unwrap_or_default())?;

    let _in_the_copy = shell.push_dir(&copy);
    let mutants = cargo(shell, "mutants --in-place --file harness/src/judge/**/*.rs --cargo-arg=--lib");
    // The dependencies are compiled there already.
    Ok(mutants.args(arguments).env("CARGO_TARGET_DIR", target).run()?)
}
