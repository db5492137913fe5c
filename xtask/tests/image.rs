//! Tries the image of a release, which `FLUXQUAKE_IMAGE` names. `cargo xtask kind` builds it, and runs this.
#![allow(clippy::unwrap_used)]

use std::path::Path;

use serde_json::Value;
use testcontainers::core::wait::ExitWaitStrategy;
use testcontainers::core::{AccessMode, Mount, WaitFor};
use testcontainers::runners::SyncRunner;
use testcontainers::{ContainerRequest, GenericImage, ImageExt};
use xshell::{Shell, TempDir, cmd};

/// The example, as a checkout that belongs to another user than the container's.
fn repository() -> TempDir {
    let shell = Shell::new().unwrap();
    let (folder, example) =
        (shell.create_temp_dir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../harness/example"));
    let script = r#"cp -r "$0"/base/. . && git init --quiet --initial-branch=main && git add --all &&
        git -c user.name=test -c user.email=test@example.invalid commit --quiet --message=base &&
        cp -r "$0"/change/. . && chmod -R a+rX ."#;
    shell.change_dir(folder.path());
    cmd!(shell, "sh -c {script} {example}").env("GIT_CONFIG_GLOBAL", "/dev/null").run().unwrap();
    folder
}

fn assert_finds_the_harm(as_user: impl FnOnce(ContainerRequest<GenericImage>) -> ContainerRequest<GenericImage>) {
    let (repository, image) = (repository(), std::env::var("FLUXQUAKE_IMAGE").unwrap());
    let (name, tag) = image.rsplit_once(':').unwrap();
    let mount = Mount::bind_mount(repository.path().to_string_lossy(), "/repo").with_access_mode(AccessMode::ReadOnly);
    let request = GenericImage::new(name, tag)
        .with_wait_for(WaitFor::exit(ExitWaitStrategy::new()))
        .with_startup_timeout(std::time::Duration::from_mins(3))
        .with_mount(mount)
        .with_host_config_modifier(|host| host.network_mode = Some("none".into()))
        .with_cmd(["sh", "-c", "test ! -w /usr && exec fluxquake rehearse /repo --output=json"]);
    let container = as_user(request).start().unwrap();

    let said = String::from_utf8(container.stderr_to_vec().unwrap()).unwrap();
    assert_eq!(container.exit_code().unwrap(), Some(1), "{said}");
    let report: Value = serde_json::from_slice(&container.stdout_to_vec().expect(&said)).expect(&said);
    let first = &report["objects"][0];
    assert_eq!(
        (&first["object"], &first["harm"][0]),
        (&"PersistentVolumeClaim/wiki/pages".into(), &"data-loss".into())
    );
}

#[test]
fn it_rehearses_a_mounted_repository_as_its_own_user() {
    assert_finds_the_harm(|request| request);
}

#[test]
fn it_rehearses_a_mounted_repository_as_any_other_user() {
    assert_finds_the_harm(|request| request.with_user("1234:1234"));
}
