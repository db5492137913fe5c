//! What a real cluster has, and git does not.

use std::fs;

use crate::rehearse::fleet::*;

/// Its root is written by hand, and patches its children. Nothing is Ready without a key, an operator and a chart.
fn home_lab() -> Fleet {
    let fleet = Fleet::empty();
    let variables = "postBuild: {substituteFrom: [{kind: Secret, name: encrypted}, {kind: Secret, name: from-vault}]}";
    let inherited = format!("decryption: {{provider: sops, secretRef: {{name: age}}}}, {variables}");
    let patch = flux("Kustomization", "any", &inherited);
    let patches = format!("patches: [{{patch: '{patch}', target: {{kind: Kustomization}}}}]");
    let source = "url: 'https://example.invalid/home', ref: {branch: main}, ignore: \"/*\\n!/cluster\\n!/apps\"";
    let root = kustomization("cluster", "cluster", &format!("{inherited}, {patches}"));
    fleet.write("flux/root.yaml", &[&flux("GitRepository", "flux-system", source), &root]);
    let secret = format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: encrypted, namespace: flux-system}}, \
         stringData: {{DOMAIN: {}}}, sops: {{version: 3.9.0}}}}",
        ciphertext("YQ==")
    );
    fleet.write("cluster/secret.sops.yaml", &[&secret]);
    fleet.app("operator", "wait: true", &[&release("operator", "")]);
    let volume = claim("'${APP}-data'", "'${CLASS}'").replace(
        "accessModes",
        "dataSourceRef: {apiGroup: volsync.backube, kind: ReplicationDestination, name: restore}, accessModes",
    );
    let route = object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", "spec: {hostnames: ['web.${DOMAIN}']}");
    fleet.app("web", "wait: true, dependsOn: [{name: operator}]", &[&route]);
    fleet.write("apps/web/volume.yaml", &[&volume]);
    fleet
}

#[test]
fn a_repository_needs_no_key_no_operator_and_no_chart() {
    let fleet = home_lab();
    fleet.write(".fluxquake.yaml", &["{format: 1, variables: {APP: wiki}}"]);
    fleet.commit();
    fleet.remove("apps/web/volume.yaml");

    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, report.harms()), (1, harms([("PersistentVolumeClaim/app/wiki-data", "data-loss")])));
    assert!(report.unrehearsed().is_empty());
    let stand_ins = report.json["standIns"].to_string();
    for part in ["secret.sops.yaml", "Secret/flux-system/from-vault", "httproutes.gateway", "Namespace/app"] {
        assert!(stand_ins.contains(part), "{part} is not in {stand_ins}");
    }
}

#[test]
fn another_repository_is_unrehearsed_until_it_is_mapped() {
    let fleet = Fleet::bootstrapped();
    let source = flux("GitRepository", "team", "url: 'https://example.invalid/team', ref: {branch: main}");
    let team =
        flux("Kustomization", "team", "path: ./deploy, prune: true, sourceRef: {kind: GitRepository, name: team}");
    fleet.write("cluster/source.yaml", &[&source]);
    fleet.write("cluster/team.yaml", &[&team]);
    fleet.commit();
    fleet.remove("cluster/team.yaml");

    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, report.unrehearsed()), (2, [("Kustomization/flux-system/team", true)].into()));

    fs::create_dir_all(fleet.bench.path().join("team/deploy")).unwrap();
    fs::write(fleet.bench.path().join("team/deploy/claim.yaml"), claim("team", "ceph")).unwrap();
    let report = fleet.rehearse(&["--map=GitRepository/flux-system/team=team", "--allow=PersistentVolumeClaim/app/*"]);
    assert_eq!((report.exit, report.harms()), (0, harms([("PersistentVolumeClaim/app/team", "data-loss")])));
}

#[test]
fn an_encrypted_secret_breaks_without_decryption() {
    let fleet = Fleet::bootstrapped();
    let secret =
        object("v1", "Secret", "db", &format!("stringData: {{A: {}}}, sops: {{version: 3.9.0}}", ciphertext("YQ==")));
    fleet.app("db", "decryption: {provider: sops}", &[&secret]);
    fleet.commit();
    fleet.app("db", "", &[&secret]);

    let (report, db) = (fleet.rehearse(&[]), "Secret/app/db");
    assert_eq!(report.harms(), harms([(db, "breaks")]));
    assert!(report.chain(db).contains("Kustomization/flux-system/db has no `decryption`"));
}
