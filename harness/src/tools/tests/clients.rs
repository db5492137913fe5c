//! How the package clients' answers are read. Shell scripts stand in for the clients.

use rstest::rstest;
use semver::Version;
use tokio::process::Command;

use super::*;
use crate::tools::cache::{Claim, Key, Origin, Staging};
use crate::tools::conda::Conda;
use crate::tools::go::Release;
use crate::tools::process::Tethered;
use crate::tools::progress::Progress;

const MAMBA_LISTING: &str = r#"{"result": {"pkgs": [{"version": "2.8.3"}, {"version": "2.8.8"}]}}"#;
const CONDA_LISTING: &str = r#"{"flux": [{"version": "2.8.3"}, {"version": "2.8.8"}]}"#;

/// Another process writes the script: if this one did, a test that forks meanwhile could make it "text file busy".
async fn client(world: &World, cases: &str) -> (PathBuf, Box<Staging>) {
    let source = world.write("client.sh", &format!("#!/bin/sh\ncase \"$*\" in\n{cases}\nesac\n"));
    let script = source.with_extension("");
    Tethered::output(Command::new("install").arg(source).arg(&script)).await.unwrap();
    let key = Key { name: "any".into(), version: "v1.0.0".into(), origin: Origin::Conda };
    match world.tools().cache.claim(&key, || Progress::start(&hidden(), key.to_string())).await.unwrap() {
        Claim::Missing(staging) => (script, staging),
        Claim::Installed(_) => unreachable!("the cache is new"),
    }
}

#[tokio::test]
async fn conda_is_asked_for_one_channel_and_only_the_program_is_kept() {
    let world = World::new().await;
    let create = r#"create*"--override-channels --channel conda-forge --prefix "*" flux==2.8.8")
        mkdir -p "$8/bin"; echo flux > "$8/bin/flux"; echo other > "$8/bin/other";;"#;
    let (program, staging) = client(&world, create).await;
    Conda { program }.install(&package::FLUX, &Version::new(2, 8, 8), &staging).await.unwrap();
    let kept: Vec<_> = fs::read_dir(staging.contents()).unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(kept, ["flux"]);
}

#[rstest]
#[case("2.9.0", MAMBA_LISTING, "nothing provides it", Some("too: v2.8.3, v2.8.8."))]
#[case("2.9.0", CONDA_LISTING, "PackagesNotFoundError", Some("too: v2.8.3, v2.8.8."))]
#[case("2.8.8", CONDA_LISTING, "HTTP 403 FORBIDDEN for url", Some("too: v2.8.3."))]
#[case("2.8.8", MAMBA_LISTING, "No space left on device", None)]
#[case("2.8.8", "{}", "Could not resolve host", None)]
#[tokio::test]
async fn conda_refusals_are_told_from_failures(
    #[case] version: Version,
    #[case] listing: &str,
    #[case] complaint: &str,
    #[case] offer: Option<&str>,
) {
    let world = World::new().await;
    let (program, staging) =
        client(&world, &format!("create*) echo '{complaint}' >&2; exit 1;; search*) echo '{listing}';;")).await;
    check(Conda { program }.install(&package::FLUX, &version, &staging).await.unwrap_err(), complaint, offer);
}

#[rstest]
#[case("list -m -json", "reading v1.8.0.info: 403 Forbidden", Some("too: v1.7.3, v1.9.0."))]
#[case("get", "reading api/@v/v1.8.0.zip: 404 Not Found", Some("too: v1.7.3, v1.9.0."))]
#[case("get", "x/y/pkg: x/y@v3.1.0: reading y.zip: 403 Forbidden", Some("refuses x/y@v3.1.0, which it needs"))]
#[case("list -m -json", "dial tcp: network is unreachable", None)]
#[case("version", "download go1.27.3: 403 Forbidden", None)]
#[case("build", "undefined: x", None)]
#[tokio::test]
async fn go_refusals_are_told_from_failures(#[case] step: &str, #[case] complaint: &str, #[case] offer: Option<&str>) {
    let world = World::new().await;
    let module = serde_json::json!({"GoMod": world.write("release.mod", "go 1.27.0\n")});
    let cases = format!(
        "'{step}'*) echo '{complaint}' >&2; exit 1;; env*) echo go1.26.8;;
        *-versions*) echo m v1.7.3 v1.8.0 v1.9.0;; *-json*) echo '{module}';;"
    );
    let (go, staging) = client(&world, &cases).await;
    let version = Version::new(1, 8, 0);
    let built = async { Release::resolve(go, Controller::Kustomize, &version, &staging).await?.build().await };
    check(built.await.unwrap_err(), complaint, offer);
}

/// A refusal offers other versions. Any other failure passes on the client's complaint.
#[track_caller]
fn check(error: Error, complaint: &str, offer: Option<&str>) {
    assert_eq!(matches!(error, Error::Unavailable { .. }), offer.is_some(), "{error}");
    assert!(error.to_string().contains(offer.unwrap_or(complaint)), "{error}");
}
