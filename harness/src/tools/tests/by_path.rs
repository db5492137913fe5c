//! Programs that the user gives by path.

use rstest::rstest;

use super::*;

async fn crds(tools: &Tools, program: &Path, suffix: &str) -> Result<String, Error> {
    tools.crds(Controller::Kustomize, &spec(&format!("{}{suffix}", program.display()))).await
}

#[tokio::test]
async fn crds_come_from_the_flag_then_the_checkout_then_the_release() {
    let world = World::new().await;
    let mut tools = world.tools();
    let manager = world.program("checkout/bin/manager");
    assert!(matches!(crds(&tools, &manager, "").await, Err(Error::UnknownCrds { .. })));

    // Another controller's CRDs count for nothing.
    world.write("checkout/config/crd/bases/gitrepositories.yaml", &crd("source", "other"));
    world.publish_crds("1.9.6");
    assert_eq!(crds(&tools, &manager, "@v1.9.6").await.unwrap(), crd("kustomize", "released"));

    world.write("checkout/config/crd/bases/own.yaml", &format!("# generated\n{}---\n", crd("kustomize", "checkout")));
    world.write("checkout/config/crd/bases/README.md", "not: [yaml");
    assert_eq!(crds(&tools, &manager, "@v1.9.6").await.unwrap(), crd("kustomize", "checkout"));

    tools.options.crds = vec![(Controller::Kustomize, world.write("given.yaml", &crd("kustomize", "given")))];
    assert_eq!(crds(&tools, &manager, "@v1.9.6").await.unwrap(), crd("kustomize", "given"));
}

#[rstest]
#[case("kind: ConfigMap", "holds no CRD of the group kustomize.toolkit.fluxcd.io")]
#[case("just words", "holds no CRD")]
#[case("not: [yaml", "is not valid YAML")]
#[tokio::test]
async fn given_crds_must_be_the_controllers(#[case] text: &str, #[case] expected: &str) {
    let world = World::new().await;
    let mut tools = world.tools();
    tools.options.crds = vec![(Controller::Kustomize, world.write("given.yaml", text))];
    let error = crds(&tools, &world.program("manager"), "").await.unwrap_err();
    assert!(error.to_string().contains(expected), "{error}");
}

#[rstest]
#[case("missing", "there is no such file")]
#[case("docs", "it is not a file")]
#[case("docs/notes", "it is not executable")]
#[tokio::test]
async fn says_why_a_path_is_no_program(#[case] path: &str, #[case] why: &str) {
    let world = World::new().await;
    world.write("docs/notes", "");
    let program = Spec::Program { path: world.folder.path().join(path), stands_for: None };
    assert!(world.tools().flux(&program).await.unwrap_err().to_string().ends_with(why));
}

#[rstest]
#[tokio::test]
async fn a_kubernetes_folder_is_completed_from_its_release(#[values("bin", "bin/kube-apiserver")] given: &str) {
    let world = World::new().await;
    world.publish_kubernetes("1.33.4");
    let [etcd, api_server, kubectl] = ["bin/etcd", "bin/kube-apiserver", "bin/kubectl"].map(|path| world.program(path));
    let given = spec(&format!("{}/{given}@v1.33.4", world.folder.path().display()));

    let mut tools = world.tools();
    let plane = tools.control_plane(&given).await.unwrap();
    assert_eq!([plane.etcd, plane.api_server, tools.kubectl(&given).await.unwrap()], [etcd, api_server, kubectl]);
    assert_eq!(program_text(&plane.controller_manager), "kube-controller-manager 1.33.4");

    tools.options.etcd = Some(world.program("other-etcd"));
    assert_eq!(program_text(&tools.control_plane(&given).await.unwrap().etcd), "other-etcd");
}
