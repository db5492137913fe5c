//! Builds the image of a release without any registry, and has `tests/image.rs` try it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::engine::Engine;
use crate::{cargo, executable};

/// Installing these fills the cache with all that a rehearsal needs.
const COMPONENTS: [&str; 4] = ["kubernetes", "flux", "source", "kustomize"];
const CERTIFICATES: &str = "/etc/ssl/certs/ca-certificates.crt";

pub fn test(shell: &Shell, fluxquake: &Path, engine: &Engine) -> Result<()> {
    let tests = executable("image", cargo(shell, "test --locked --package xtask --test image --no-run"))?;
    let docker = || engine.command(shell, "docker");
    let [base, image] = ["base", "release"].map(|tag| format!("fluxquake-test-{}:{tag}", std::process::id()));
    let context = shell.create_temp_dir()?;
    let programs = fill_context(shell, fluxquake, context.path())?;
    docker().args(["import", "-", &base]).stdin(base_layer(shell, &programs)?).run()?;

    let build_and_try = || {
        let build = docker().args(["build", "--file=ci/Dockerfile", "--network=none", "--tag", &image]);
        build.arg(format!("--build-arg=BASE={base}")).arg(context.path()).run()?;
        // testcontainers reads DOCKER_HOST, but not the contexts of the docker command.
        let host = docker().args(["context", "inspect", "--format={{.Endpoints.docker.Host}}"]).read()?;
        let settings = [format!("DOCKER_HOST={host}"), format!("FLUXQUAKE_IMAGE={image}")];
        engine.command(shell, "env").args(settings).arg(&tests).run()
    };
    let outcome = build_and_try();
    docker().args(["rmi", "--force", &image, &base]).ignore_stdout().run()?;
    Ok(outcome?)
}

/// Returns the programs in it.
fn fill_context(shell: &Shell, fluxquake: &Path, context: &Path) -> Result<Vec<String>> {
    shell.copy_file(fluxquake, context)?;
    let mut programs = vec![fluxquake.display().to_string()];
    for component in COMPONENTS {
        programs.push(cmd!(shell, "{fluxquake} tools path {component}").read()?);
    }
    let installed = Path::new(&programs[1]).ancestors().nth(2).context("the API server is in no cache")?;
    let etcd = shell.read_dir(installed)?.into_iter().filter(|entry| entry.join("etcd").exists());
    let entries = programs[1..].iter().map(|program| Path::new(program).with_file_name("")).chain(etcd);
    let destination = shell.create_dir(context.join("cache/fluxquake-v1/programs"))?;
    cmd!(shell, "cp --archive --target-directory {destination}").args(entries).run()?;
    Ok(programs)
}

/// A tar archive with this machine's shell, git and certificates, and the libraries that those and `programs` link.
fn base_layer(shell: &Shell, programs: &[String]) -> Result<Vec<u8>> {
    let helpers = cmd!(shell, "git --exec-path").read()?;
    let git = cmd!(shell, "sh -c 'command -v git'").read()?;
    let mut files = BTreeSet::from(["/bin/sh".into(), git, CERTIFICATES.into()]);
    files.extend(["git", "git-http-backend", "git-upload-pack"].map(|name| format!("{helpers}/{name}")));
    // It fails for a static program, which needs none.
    let linked = cmd!(shell, "ldd").args(&files).args(programs).ignore_status().ignore_stderr().read()?;
    let libraries = linked.lines().filter(|line| line.starts_with('\t')).flat_map(str::split_whitespace);
    files.extend(libraries.filter(|word| word.starts_with('/')).map(String::from));
    Ok(cmd!(shell, "tar --create --dereference --no-recursion /tmp {files...}").quiet().output()?.stdout)
}
