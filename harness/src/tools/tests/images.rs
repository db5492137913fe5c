//! Installs from images.

use rstest::rstest;
use serde_json::{Value, json};

use super::*;

const REPOSITORY: &str = "ghcr.io/fluxcd/kustomize-controller";
const BIN: &str = "usr/local/bin/kustomize-controller";

type Layer<'a> = &'a [(&'a str, &'a str)];

fn store(world: &World, kind: &str, media_type: &str, bytes: Vec<u8>) -> Value {
    store_in(world, REPOSITORY, kind, media_type, bytes)
}

/// Stores bytes under their digest, and describes them.
fn store_in(world: &World, repository: &str, kind: &str, media_type: &str, bytes: Vec<u8>) -> Value {
    let (digest, size) = (format!("sha256:{}", sha256(&bytes)), bytes.len());
    world.server.put(&format!("/v2/{repository}/{kind}/{digest}"), bytes);
    json!({"mediaType": format!("application/vnd.oci.image.{media_type}"), "digest": digest, "size": size})
}

/// One platform's image, described for an index.
fn image(world: &World, platform: &str, layers: &[Layer]) -> Value {
    let (os, architecture) = platform.split_once('/').unwrap();
    let process =
        json!({"Entrypoint": ["/sbin/tini", "--", "kustomize-controller"], "Env": ["PATH=/usr/local/bin:/bin"]});
    let config = json!({"os": os, "architecture": architecture, "config": process});
    let config = store(world, "blobs", "config.v1+json", config.to_string().into());
    let layers: Vec<_> =
        layers.iter().map(|files| store(world, "blobs", "layer.v1.tar+gzip", tarball(files))).collect();
    let manifest = json!({"schemaVersion": 2, "config": config, "layers": layers});
    let mut described = store(world, "manifests", "manifest.v1+json", manifest.to_string().into());
    described["platform"] = json!({"os": os, "architecture": architecture});
    described
}

/// Tags an index whose first image is for another machine.
fn push(world: &World, tag: &str, layers: &[Layer]) -> Value {
    let ours = image(world, &package::platform('/'), layers);
    let manifests = [image(world, "linux/s390x", &[&[(BIN, "foreign")]]), ours.clone()];
    let index = json!({"schemaVersion": 2, "manifests": manifests});
    world.server.put(&format!("/v2/{REPOSITORY}/manifests/{tag}"), index.to_string());
    store(world, "manifests", "index.v1+json", index.to_string().into());
    ours
}

/// `suffix` is `:TAG` or `@DIGEST`.
async fn pull(world: &World, suffix: &str) -> Result<String, Error> {
    let image = spec(&format!("image:{}/{REPOSITORY}{suffix}", world.server.address));
    Ok(program_text(&world.tools().controller(Controller::Kustomize, &image).await?))
}

#[tokio::test]
async fn a_released_controller_comes_from_its_image() {
    let world = World::new().await;
    push(&world, "v1.9.6", &[&[("sbin/tini", "a wrapper")], &[(BIN, "the controller")]]);
    world.publish_crds("1.9.6");
    let (tools, release) = (world.tools(), spec("v1.9.6"));
    let path = tools.controller(Controller::Kustomize, &release).await.unwrap();
    assert_eq!(program_text(&path), "the controller");
    assert_eq!(tools.crds(Controller::Kustomize, &release).await.unwrap(), crd("kustomize", "released"));

    // What `tools path` prints can be given back, and needs no version.
    let by_path = Spec::Program { path, stands_for: None };
    assert_eq!(world.tools().crds(Controller::Kustomize, &by_path).await.unwrap(), crd("kustomize", "released"));
}

#[tokio::test]
async fn helm_controller_comes_from_its_own_release() {
    let world = World::new().await;
    let process =
        json!({"os": "linux", "architecture": package::processor(), "config": {"Entrypoint": ["/helm-controller"]}})
            .to_string();
    let blob =
        |media_type, bytes: Vec<u8>| store_in(&world, "ghcr.io/fluxcd/helm-controller", "blobs", media_type, bytes);
    let layers = [blob("layer.v1.tar+gzip", tarball(&[("helm-controller", "it installs charts")]))];
    let manifest = json!({"schemaVersion": 2, "config": blob("config.v1+json", process.into()), "layers": layers});
    world.server.put("/v2/ghcr.io/fluxcd/helm-controller/manifests/v1.5.5", manifest.to_string());
    let (release, crds) = ("github.com/fluxcd/helm-controller/releases/download/v1.5.5", crd("helm", "released"));
    world.publish(release, "helm-controller.crds.yaml", "helm-controller_1.5.5_checksums.txt", crds.as_bytes());

    let (tools, release) = (world.tools(), spec("v1.5.5"));
    assert_eq!(program_text(&tools.controller(Controller::Helm, &release).await.unwrap()), "it installs charts");
    assert_eq!(tools.crds(Controller::Helm, &release).await.unwrap(), crds);
}

#[rstest]
#[case::later_layer_wins(&[(BIN, "new")], Ok("new"))]
#[case::path_order_wins(&[("bin/kustomize-controller", "new")], Ok("old"))]
#[case::whiteout(&[("usr/local/bin/.wh.kustomize-controller", ""), ("bin/kustomize-controller", "new")], Ok("new"))]
#[case::folder_whiteout(&[("usr/.wh.local", "")], Err("has no entrypoint"))]
#[case::opaque_folder(&[("usr/local/bin/.wh..wh..opq", "")], Err("has no entrypoint"))]
#[case::opaque_spares_its_own_layer(&[(BIN, "new"), ("usr/local/bin/.wh..wh..opq", "")], Ok("new"))]
#[case::link(&[(BIN, "-> elsewhere")], Err("is a link"))]
#[tokio::test]
async fn layers_apply_in_order(#[case] top: Layer<'static>, #[case] expected: Result<&str, &str>) {
    let world = World::new().await;
    push(&world, "dev", &[&[(BIN, "old")], top]);
    match (pull(&world, ":dev").await, expected) {
        (Err(error), Err(expected)) => assert!(error.to_string().contains(expected), "{error}"),
        (pulled, expected) => assert_eq!(pulled.map_err(|error| error.to_string()).as_deref(), Ok(expected.unwrap())),
    }
}

#[tokio::test]
async fn a_moving_tag_is_followed_and_a_release_tag_is_not_asked_again() {
    let world = World::new().await;
    for build in ["first", "second"] {
        push(&world, "dev", &[&[(BIN, build)]]);
        assert_eq!(pull(&world, ":dev").await.unwrap(), build);
    }
    push(&world, "v1.9.6", &[&[(BIN, "released")]]);
    pull(&world, ":v1.9.6").await.unwrap();
    world.server.take_requests();
    assert_eq!(pull(&world, ":v1.9.6").await.unwrap(), "released");
    assert!(world.server.take_requests().is_empty());
}

#[tokio::test]
async fn refuses_a_layer_that_does_not_match_its_digest() {
    let world = World::new().await;
    let layer = [(BIN, "the controller")];
    push(&world, "dev", &[&layer]);
    let blob = format!("/v2/{REPOSITORY}/blobs/sha256:{}", sha256(tarball(&layer)));
    world.server.put(&blob, tarball(&[(BIN, "something else")]));
    let error = anyhow::Error::from(pull(&world, ":dev").await.unwrap_err());
    assert!(format!("{error:#}").contains("Digest error"), "{error:#}");
    world.assert_nothing_kept();
}

#[tokio::test]
async fn refuses_a_manifest_that_does_not_match_its_digest() {
    let world = World::new().await;
    let digest = push(&world, "dev", &[&[(BIN, "the controller")]])["digest"].take();
    world.server.put(&format!("/v2/{REPOSITORY}/manifests/{}", digest.as_str().unwrap()), "{}");
    let error = anyhow::Error::from(pull(&world, ":dev").await.unwrap_err());
    assert!(format!("{error:#}").contains("Digest error"), "{error:#}");
}

#[tokio::test]
async fn refuses_an_image_for_another_machine() {
    let world = World::new().await;
    let digest = image(&world, "linux/s390x", &[&[(BIN, "foreign")]])["digest"].take();
    let error = pull(&world, &format!("@{}", digest.as_str().unwrap())).await.unwrap_err();
    assert!(error.to_string().contains("is built for linux/s390x"), "{error}");
}

#[rstest]
#[tokio::test]
async fn a_missing_tag_is_unavailable(#[values(":dev", ":v1.9.6")] tag: &str) {
    assert!(matches!(pull(&World::new().await, tag).await, Err(Error::Unavailable { .. })));
}
