//! Versions from a mirror's tags, and from a CLI's manifests.

use super::World;
use crate::compare::matrix::Matrix;
use crate::model::version::Component;
use crate::tools::local;

#[tokio::test]
async fn ranges_resolve_against_the_tags_of_a_repository() {
    let world = World::new().await;
    let tags = ["api/v1.11.0", "v1.10.0", "v1.10.2", "v1.11.0-rc.1", "v1.6.0", "v1.9.0", "v1.9.10", "v1.9.9"];
    let listing: String = tags.iter().map(|tag| format!("{}\trefs/tags/{tag}\n", "a".repeat(40))).collect();
    world.server.put("/github.com/fluxcd/kustomize-controller/info/refs", listing);
    let file = world.write("matrix.yaml", "{format: 1, rows: [{kustomize: [{newestPatches: '>=1.7'}, v1.9.10]}]}");

    let plans = Matrix::read(&file).unwrap().plans(&["refused-delete".into()], &world.tools()).await.unwrap();
    let versions: Vec<_> = plans.iter().map(|plan| plan.versions.kustomize.to_string()).collect();
    assert_eq!(versions, ["v1.9.10", "v1.10.2"]);

    let file = world.write("matrix.yaml", "{format: 1, rows: [{kustomize: [{every: '~1.8'}]}]}");
    let error = Matrix::read(&file).unwrap().pin(&world.tools()).await.unwrap_err();
    assert_eq!(error.to_string(), "no published version of kustomize is in `~1.8`");
    assert!(world.tools().published(Component::Source).await.is_err());
}

#[tokio::test]
async fn a_cli_without_released_controllers_is_no_release() {
    let world = World::new().await;
    let flux = world.write("flux", "#!/bin/sh\necho 'kind: Namespace'");
    local::make_executable(&flux).unwrap();
    let error = world.tools().shipped_with(&flux.to_str().unwrap().parse().unwrap()).await.unwrap_err();
    assert!(error.to_string().ends_with("installs no release of kustomize-controller"), "{error}");
}

#[rstest::rstest]
#[case::bare("{}", &[], None)]
#[case::named("{}", &["helm/refused-delete"], Some("v1.5.5"))]
#[case::named_by_the_row("{scenarios: [helm]}", &[], Some("v1.5.5"))]
#[case::chosen("{helm: [v1.4.5]}", &[], Some("v1.4.5"))]
#[tokio::test]
async fn helm_controller_runs_only_where_it_is_asked_for_and_needed(
    #[case] row: &str,
    #[case] what: &[&str],
    #[case] expected: Option<&str>,
) {
    let world = World::new().await;
    let file = world.write("matrix.yaml", &format!("{{format: 1, rows: [{row}]}}"));
    let what: Vec<_> = what.iter().map(ToString::to_string).collect();
    for plan in Matrix::read(&file).unwrap().plans(&what, &world.tools()).await.unwrap() {
        let helm = plan.versions.helm.as_ref().map(ToString::to_string);
        assert_eq!(helm.as_deref(), expected.filter(|_| plan.scenario.needs_helm()));
        let is_left_out = plan.skip_reason().is_some_and(|why| why.contains("pass --helm"));
        assert_eq!(is_left_out, plan.scenario.needs_helm() && expected.is_none());
    }
}
