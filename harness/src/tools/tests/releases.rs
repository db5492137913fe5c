//! Installs from release files.

use super::server::Mishap;
use super::*;
use crate::tools::Utility;

const FLUX: &str = "github.com/fluxcd/flux2/releases/download/v2.8.8";

fn publish_flux(world: &World, files: &[(&str, &str)]) -> String {
    let name = format!("flux_2.8.8_{}.tar.gz", package::platform('_'));
    world.publish(FLUX, &name, "flux_2.8.8_checksums.txt", &tarball(files))
}

async fn flux(world: &World) -> Result<PathBuf, Error> {
    world.tools().flux(&spec("v2.8.8")).await
}

#[tokio::test]
async fn a_warm_cache_asks_nobody() {
    let world = World::new().await;
    publish_flux(&world, &[("LICENSE", "text"), ("flux", "the CLI")]);
    let path = flux(&world).await.unwrap();
    assert_eq!(program_text(&path), "the CLI");
    world.server.take_requests();

    // Whichever clients this machine has, `auto` is content with what is cached.
    let mut tools = world.tools();
    tools.options.install_from = InstallFrom::Auto;
    assert_eq!(tools.flux(&spec("v2.8.8")).await.unwrap(), path);
    assert!(world.server.take_requests().is_empty());
}

#[tokio::test]
async fn installs_a_control_plane() {
    let world = World::new().await;
    world.publish_kubernetes("1.33.4");
    let name = format!("etcd-v3.5.24-{}.tar.gz", package::platform('-'));
    let archive = tarball(&[("etcd-v3.5.24/etcdctl", "no"), ("etcd-v3.5.24/etcd", "the store")]);
    world.publish("github.com/etcd-io/etcd/releases/download/v3.5.24", &name, "SHA256SUMS", &archive);

    let plane = world.tools().control_plane(&spec("v1.33.4")).await.unwrap();
    assert_eq!(
        [plane.etcd, plane.api_server, plane.controller_manager].map(|path| program_text(&path)),
        ["the store", "kube-apiserver 1.33.4", "kube-controller-manager 1.33.4"]
    );
    assert!(!world.server.take_requests().iter().any(|path| path.contains("kubectl")));
}

#[tokio::test]
async fn installs_a_utility() {
    let world = World::new().await;
    let folder = "github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv5.8.1";
    let name = format!("kustomize_v5.8.1_{}.tar.gz", package::platform('_'));
    world.publish(folder, &name, "checksums.txt", &tarball(&[("kustomize", "renders")]));
    assert_eq!(program_text(&world.tools().utility(Utility::Kustomize).await.unwrap()), "renders");
}

#[tokio::test]
async fn installs_helm_from_its_own_host() {
    let (world, platform) = (World::new().await, package::platform('-'));
    let name = format!("helm-v4.2.0-{platform}.tar.gz");
    world.publish(
        "get.helm.sh",
        &name,
        &format!("{name}.sha256sum"),
        &tarball(&[(&format!("{platform}/helm"), "renders")]),
    );
    assert_eq!(program_text(&world.tools().utility(Utility::Helm).await.unwrap()), "renders");
}

#[rstest::rstest]
#[tokio::test]
async fn refuses_a_file_that_does_not_match_its_checksum(
    #[values(InstallFrom::Releases, InstallFrom::Auto)] install_from: InstallFrom,
) {
    let world = World::new().await;
    let path = publish_flux(&world, &[("flux", "the CLI")]);
    world.server.put(&path, tarball(&[("flux", "something else")]));
    let mut tools = world.tools();
    tools.options.install_from = install_from;
    assert!(matches!(tools.flux(&spec("v2.8.8")).await, Err(Error::Checksum { .. })));
    world.assert_nothing_kept();
}

#[tokio::test]
async fn refuses_a_file_without_a_checksum() {
    let world = World::new().await;
    publish_flux(&world, &[("flux", "the CLI")]);
    world.server.put(&format!("/{FLUX}/flux_2.8.8_checksums.txt"), "");
    assert!(flux(&world).await.unwrap_err().to_string().contains("has no checksum"));
    world.assert_nothing_kept();
}

#[tokio::test]
async fn a_link_in_an_archive_is_not_a_program() {
    let world = World::new().await;
    publish_flux(&world, &[("flux", "-> elsewhere")]);
    assert!(flux(&world).await.unwrap_err().to_string().contains("holds no program"));
}

#[tokio::test]
async fn a_missing_release_is_asked_for_once() {
    let world = World::new().await;
    let tools = world.tools();
    for _ in 0..2 {
        assert!(matches!(tools.flux(&spec("v2.8.8")).await, Err(Error::Unavailable { .. })));
    }
    assert_eq!(world.server.take_requests().len(), 1);
    world.assert_nothing_kept();
}

#[rstest::rstest]
#[case(Mishap::Cut, true)]
#[case(Mishap::Silence, true)]
#[case(Mishap::Status(503), true)]
#[case(Mishap::Status(403), false)]
#[tokio::test]
async fn a_download_is_tried_again_unless_it_was_refused(#[case] mishap: Mishap, #[case] is_installed: bool) {
    let world = World::new().await;
    world.server.spoil_once(&publish_flux(&world, &[("flux", "the CLI")]), mishap);
    assert_eq!(flux(&world).await.ok().map(|path| program_text(&path)), is_installed.then(|| "the CLI".into()));
}

#[tokio::test]
async fn a_download_that_stays_cut_leaves_nothing_and_is_no_refusal() {
    let world = World::new().await;
    let (tools, path) = (world.tools(), publish_flux(&world, &[("flux", "the CLI")]));
    (0..5).for_each(|_| world.server.spoil_once(&path, Mishap::Cut));
    assert!(matches!(tools.flux(&spec("v2.8.8")).await, Err(Error::Download { .. })));
    world.assert_nothing_kept();
    assert_eq!(program_text(&tools.flux(&spec("v2.8.8")).await.unwrap()), "the CLI");
}

#[tokio::test]
async fn racing_installs_download_once() {
    let world = World::new().await;
    let path = publish_flux(&world, &[("flux", "the CLI")]);
    for installed in futures::future::join_all((0..4).map(|_| flux(&world))).await {
        assert_eq!(program_text(&installed.unwrap()), "the CLI");
    }
    assert_eq!(world.server.take_requests().iter().filter(|asked| **asked == path).count(), 1);
}
