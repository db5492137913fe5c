//! The fields that a report shows have no value from a Secret in them.

use std::fs;

use crate::rehearse::fleet::*;

#[test]
fn a_secrets_value_is_hidden_wherever_a_variable_has_put_it() {
    let fleet = Fleet::bootstrapped();
    let secret = |name: &str, values: &str| {
        format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: {name}, namespace: flux-system}}, stringData: {{{values}}}}}"
        )
    };
    fleet.write("cluster/secrets.yaml", &[&secret("same", "PIN: zq7"), &secret("new", "KEY: xylophone1")]);
    let from = |name| format!("postBuild: {{substituteFrom: [{{kind: Secret, name: {name}}}]}}");
    let web = deployment("web", "web").replace("image: i", "image: 'web:1', workingDir: '/old/${PIN^^}'");
    fleet.app("web", &from("same"), &[&web]);
    fleet.app("api", &from("new"), &[&object("v1", "ConfigMap", "api", "data: {end: '${KEY:4}'}")]);
    let url = object("v1", "Secret", "db", "stringData: {url: 'db://me:${WORD}@db'}");
    fleet.app("db", "postBuild: {substitute: {WORD: gramophone3}}", &[&url]);
    fleet.commit();
    fleet.edit("cluster/db.yaml", "gramophone3", "megaphone4");
    fleet.edit("apps/web/all.yaml", "'web:1', workingDir: '/old", "'web:2', workingDir: '/new");
    fleet.edit("cluster/secrets.yaml", "xylophone1", "saxophone2");

    let report = fleet.rehearse_once(&["--markdown=comment.md", "--html=page.html"]);
    assert_eq!(report.change("Secret/flux-system/new")["fields"][0]["pointer"], "/data/KEY");
    assert_eq!(report.change("ConfigMap/app/api")["fields"][0]["after"], "(hidden)");
    let pages = ["comment.md", "page.html"].map(|page| fs::read_to_string(fleet.bench.path().join(page)).unwrap());
    for output in pages.into_iter().chain([report.json.to_string()]) {
        assert!(output.contains("web:2") && output.contains("workingDir"), "{output}");
        assert!(!output.contains("ZQ7") && !output.contains("phone"), "{output}");
    }
}
