//! What the lab has to guess never causes a pass, and is never the user's fault.

use crate::rehearse::fleet::*;

fn unclassed(name: &str) -> String {
    claim(name, "null")
}

#[test]
fn a_volume_is_erased_unless_the_base_shows_that_it_is_kept() {
    let fleet = Fleet::bootstrapped();
    let volume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: static}, spec: {accessModes: [ReadWriteOnce], \
                  capacity: {storage: 1Gi}, storageClassName: disk, claimRef: {namespace: app, name: static}, \
                  csi: {driver: a.b, volumeHandle: static}}}";
    let default_class = storage_class("kept", "Retain", "storageclass.beta.kubernetes.io/is-default-class: 'true'");
    let scaling = "replicas: 2, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, ordinals: {start: 0}";
    let set = stateful_set("moves", scaling).replace("accessModes", "storageClassName: fast, accessModes");
    fleet.app("storage", "", &[volume, &default_class, &set]);
    let claims = [
        claim("static", "disk"),
        claim("beside", "disk"),
        claim("exported", "kept, volumeName: pvc-1"),
        claim("older", "later"),
        unclassed("defaulted"),
    ];
    fleet.app("claims", "dependsOn: [{name: storage}]", &claims.each_ref().map(String::as_str));
    fleet.commit();
    fleet.write("apps/claims/all.yaml", &[&storage_class("later", "Retain", "")]);
    fleet.edit("apps/storage/all.yaml", "start: 0", "start: 1");
    fleet.write(".fluxquake.yaml", &["{format: 1, reclaimPolicies: {disk: Retain}}"]);

    let report = fleet.rehearse(&[]);
    let lost = [
        "PersistentVolumeClaim/app/beside",
        "PersistentVolumeClaim/app/data-moves-0",
        "PersistentVolumeClaim/app/exported",
        "PersistentVolumeClaim/app/older",
    ];
    assert_eq!(report.harms(), harms(lost.map(|claim| (claim, "data-loss"))));
    assert!(report.notes().contains("takes effect once it is merged"));
}

#[test]
fn a_kind_gets_its_scope_from_how_it_is_applied_and_a_new_one_is_not_assumed() {
    let fleet = Fleet::bootstrapped();
    let unplaced = |api_version, kind| format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: a}}}}");
    fleet.write("cluster/other.yaml", &[&namespace("other")]);
    fleet.app("db", "", &[&unplaced("postgresql.cnpg.io/v1", "Cluster")]);
    let patch = r#"[{"op": "add", "path": "/spec/targetNamespace", "value": "app"}]"#;
    let patches = format!("patches: [{{target: {{name: db}}, patch: '{patch}'}}]");
    fleet.write(
        "cluster/kustomization.yaml",
        &[&format!("{{resources: [flux-system, namespace.yaml, other.yaml, db.yaml, tenants.yaml], {patches}}}")],
    );
    fleet.app("tenants", "", &[&unplaced("example.com/v1", "Tenant")]);
    fleet.commit();
    fleet.edit("cluster/kustomization.yaml", r#""app""#, r#""other""#);
    fleet.write("apps/tenants/new.yaml", &[&object("example.com/v1", "Watchtower", "new", "")]);

    let report = fleet.rehearse(&[]);
    assert_eq!(report.harms(), harms([("Cluster/app/a", "data-loss")]));
    assert_eq!(report.doubts(), harms([("Watchtower/app/new", "new-kind")]));
}

#[test]
fn a_neighbour_that_forgets_its_namespace_hides_no_deletion_and_no_move() {
    let fleet = Fleet::bootstrapped();
    let unplaced = |api_version, kind| format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: a}}}}");
    let database = unplaced("postgresql.cnpg.io/v1", "Cluster");
    let route = unplaced("gateway.networking.k8s.io/v1", "HTTPRoute");
    fleet.write("cluster/other.yaml", &[&namespace("other")]);
    fleet.app("db", "targetNamespace: app", &[&database]);
    fleet.app("web", "targetNamespace: app", &[&route, &config_map("web")]);
    fleet.app("lost-db", "", &[&database.replace("name: a", "name: b")]);
    fleet.app("lost-web", "", &[&route.replace("name: a", "name: b")]);
    fleet.commit();
    fleet.edit("cluster/db.yaml", "targetNamespace: app", "targetNamespace: other");
    fleet.write("apps/web/all.yaml", &[&config_map("web")]);

    let report = fleet.rehearse(&["--full"]);
    assert_eq!(report.harms(), harms([("Cluster/app/a", "data-loss")]));
    assert_eq!(report.change("HTTPRoute/a")["action"], "delete");
}

#[test]
fn a_made_up_value_is_fitted_and_what_rests_on_one_gets_no_verdict() {
    let fleet = Fleet::bootstrapped();
    let secret = |name_cipher| {
        let values = format!(
            "NAME: {}, NODE_PORT: {}, MODE: {}",
            ciphertext(name_cipher),
            ciphertext("Yg=="),
            ciphertext("Yw==")
        );
        object("v1", "Secret", "variables", &format!("stringData: {{{values}}}, sops: {{}}"))
            .replace("namespace: app", "namespace: flux-system")
    };
    let mounted = format!(
        "volumes: [{{name: a, secret: {{secretName: a, items: [{{key: a, path: {}}}]}}}}], containers",
        ciphertext("ZA==")
    );
    let encrypted = deployment("web", "web").replace("containers", &mounted).replacen("spec:", "sops: {}, spec:", 1);
    fleet.app("secrets", "decryption: {provider: sops}", &[&secret("YQ=="), &encrypted]);
    let variables = "dependsOn: [{name: secrets}], postBuild: {substituteFrom: [{kind: Secret, name: variables}]}";
    let service = |name, port| {
        object("v1", "Service", name, &format!("spec: {{type: NodePort, ports: [{{port: 80, nodePort: {port}}}]}}"))
    };
    fleet.app("renamed", variables, &[&claim("'${NAME}'", "ceph")]);
    fleet.app("mode", variables, &[&claim("mode", "ceph")]);
    fleet.app("wide", variables, &[&service("wide", "27027")]);
    fleet.write("apps/wide/block.yaml", &["apiVersion: v1\nkind: Service\nmetadata: {name: port, namespace: app}\nspec:\n  type: NodePort\n  ports:\n  - port: 80\n    nodePort: ${NODE_PORT}"]);
    fleet.write(".fluxquake.yaml", &["{format: 1, kubernetes: {nodePortRange: 20000-32767}}"]);
    fleet.commit();
    fleet.write("apps/secrets/all.yaml", &[&secret("eg=="), &encrypted.replace("image: i", "image: j")]);
    fleet.edit("apps/mode/all.yaml", "ReadWriteOnce", "'${MODE}'");

    let report = fleet.rehearse(&[]);
    let doubts = [
        ("Kustomization/flux-system/mode", "made-up-value"),
        ("Kustomization/flux-system/renamed", "encrypted-variables"),
    ];
    assert_eq!((report.harms(), report.doubts()), (harms([]), harms(doubts)));
    assert_eq!((report.unrehearsed().len(), &report.change("Deployment/app/web")["action"]), (2, &"update".into()));
}

#[test]
fn a_variable_that_the_change_adds_to_the_settings_excuses_nothing() {
    let fleet = Fleet::bootstrapped();
    fleet.write("cluster/class.yaml", &[&storage_class("kept", "Retain", "")]);
    fleet.app("db", "postBuild: {substituteFrom: [{kind: Secret, name: vault}]}", &[&claim("db", "'${CLASS}'")]);
    fleet.commit();
    fleet.remove("cluster/db.yaml");
    fleet.write(".fluxquake.yaml", &["{format: 1, variables: {CLASS: kept}}"]);
    assert_eq!(fleet.rehearse(&[]).harms(), harms([("PersistentVolumeClaim/app/db", "data-loss")]));
}

#[test]
fn optional_variables_that_are_not_in_git_get_no_verdict_when_they_are_first_read() {
    let fleet = Fleet::bootstrapped();
    let data = claim("'${NAME:=db}'", "ceph");
    let optional = "postBuild: {substitute: {A: b}, substituteFrom: [{kind: ConfigMap, name: local, optional: true}]}";
    fleet.app("db", "postBuild: {substitute: {A: b}}", &[&data]);
    fleet.commit();
    fleet.app("db", optional, &[&data]);
    assert_eq!(fleet.rehearse(&[]).doubts(), harms([("Kustomization/flux-system/db", "not-in-git")]));

    fleet.commit();
    fleet.app("db", optional, &[&data, &config_map("more")]);
    assert_eq!(fleet.rehearse(&[]).exit, 0);
}
