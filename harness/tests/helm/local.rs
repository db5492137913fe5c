//! Charts in the repository, or in a mapped folder.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::fleet::*;
use crate::rehearse;

const CLAIM: &str = "PersistentVolumeClaim/app/data";
const RELEASE: &str = "HelmRelease/app/db";

fn local_release(name: &str) -> String {
    let spec = format!("spec: {{interval: 1h, chart: {{spec: {{chart: charts/{name}, {OWN_SOURCE}}}}}, values: {{}}}}");
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, &spec)
}

/// It has a claim, unless its values say `ephemeral`.
fn write_chart(fleet: &Fleet, folder: &str) {
    fleet.write(&format!("{folder}/Chart.yaml"), &["{apiVersion: v2, name: db, version: 1.0.0}"]);
    let data =
        format!("{{{{ if not .Values.ephemeral }}}}\n#\n{}\n{{{{ end }}}}", claim("data", "fast").replace("}}", "} }"));
    fleet.write(&format!("{folder}/templates/data.yaml"), &[&data]);
}

fn with_a_database() -> Fleet {
    let fleet = Fleet::bootstrapped();
    write_chart(&fleet, "charts/db");
    fleet.app("db", "", &[&local_release("db")]);
    fleet.commit();
    fleet
}

#[test]
fn an_uninstall_names_the_claim_that_it_takes_and_the_defence_holds() {
    let fleet = with_a_database();
    fleet.remove("cluster/db.yaml");
    let report = rehearse(&fleet, &[]);
    assert_eq!(report.harms(), harms([(RELEASE, "uninstall"), (CLAIM, "data-loss")]));
    assert!(report.chain(CLAIM).ends_with("Helm deleted it for HelmRelease/app/db -> the volume was erased"));
    assert!(report.change(CLAIM)["defence"].as_str().unwrap().contains("helm.sh/resource-policy: keep"));

    fleet.git("checkout --quiet .");
    fleet.edit(
        "charts/db/templates/data.yaml",
        "metadata: {",
        "metadata: {annotations: {helm.sh/resource-policy: keep}, ",
    );
    // Flux releases the annotation only with a new version.
    fleet.edit("charts/db/Chart.yaml", "1.0.0", "1.0.1");
    fleet.commit();
    fleet.remove("cluster/db.yaml");
    assert_eq!(rehearse(&fleet, &[]).harms(), harms([(RELEASE, "uninstall")]));
}

#[test]
fn values_that_drop_a_claim_lose_its_data_and_others_do_not() {
    let fleet = with_a_database();
    fleet.edit("apps/db/all.yaml", "values: {}", "values: {ephemeral: false}");
    assert_eq!(rehearse(&fleet, &[]).exit, 0);
    fleet.edit("apps/db/all.yaml", "false", "true");
    assert_eq!(rehearse(&fleet, &[]).harms(), harms([(CLAIM, "data-loss")]));
}

#[test]
fn a_new_name_in_the_chart_uninstalls_once_its_version_is_raised() {
    let fleet = with_a_database();
    fleet.edit("charts/db/Chart.yaml", "name: db, version: 1.0.0", "name: store, version: 1.0.1");
    assert_eq!(rehearse(&fleet, &[]).harms(), harms([(RELEASE, "uninstall"), (CLAIM, "data-loss wrong-delete")]));
}

#[test]
fn a_chart_whose_source_is_not_in_git_is_played_only_from_a_mapped_folder() {
    let fleet = Fleet::bootstrapped();
    write_chart(&fleet, "../mirror/redis");
    fleet.app("db", "", &[&release("db", "")]);
    fleet.commit();
    fleet.remove("cluster/db.yaml");
    assert_eq!(rehearse(&fleet, &[]).harms(), harms([(RELEASE, "uninstall")]));
    let mapped = rehearse(&fleet, &["--map", "HelmRepository/app/charts=mirror"]);
    assert_eq!(mapped.harms(), harms([(RELEASE, "uninstall"), (CLAIM, "data-loss")]));
}

#[test]
fn a_server_that_a_chart_names_hears_nothing() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let (address, fleet) = (server.local_addr().unwrap(), Fleet::bootstrapped());
    fleet.commit();

    ["dependent", "checked"].into_iter().for_each(|name| write_chart(&fleet, &format!("charts/{name}")));
    let dependency = format!("dependencies: [{{name: a, version: 1.0.0, repository: 'http://{address}'}}], name");
    fleet.edit("charts/dependent/Chart.yaml", "name", &dependency);
    fleet.write("charts/checked/values.schema.json", &[&format!(r#"{{"$ref": "http://{address}/schema.json"}}"#)]);
    let webhook = format!(
        "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\nmetadata: {{name: a}}\n\
         webhooks: [{{name: a.example.com, clientConfig: {{url: 'https://{address}'}}, sideEffects: None, \
         admissionReviewVersions: [v1], rules: [{{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*']}}]}}]"
    );
    fleet.write("charts/checked/templates/webhook.yaml", &[&webhook]);
    fleet.app("releases", "", &[&local_release("dependent"), &local_release("checked")]);

    let report = rehearse(&fleet, &[]);
    assert_eq!(report.change("ValidatingWebhookConfiguration/a")["action"], "create");
    assert_eq!((report.exit, report.unrehearsed()), (2, [("HelmRelease/app/dependent", true)].into()));
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_kind_that_only_a_chart_uses_and_values_that_are_not_in_git_get_stand_ins() {
    let fleet = with_a_database();
    let monitor = "{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: db} }";
    fleet.write("charts/db/templates/monitor.yaml", &[monitor]);
    fleet.edit("apps/db/all.yaml", "values: {}", "values: {}, valuesFrom: [{kind: Secret, name: login}]");
    fleet.commit();
    fleet.edit("apps/db/all.yaml", "values: {}", "values: {ephemeral: true}");
    assert_eq!(rehearse(&fleet, &[]).harms(), harms([(CLAIM, "data-loss")]));
}

#[test]
fn a_change_to_a_chart_that_flux_does_not_release_yet_is_noted() {
    let fleet = with_a_database();
    fleet.remove("charts/db/templates/data.yaml");
    let report = rehearse(&fleet, &[]);
    assert_eq!((report.exit, report.json["notes"].to_string().contains("its version does not")), (0, true));
}
