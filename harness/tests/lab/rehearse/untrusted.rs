//! A pull request reaches nothing outside the lab, and no Secret's value leaves it.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::{fs, os};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use walkdir::WalkDir;

use crate::rehearse::fleet::*;

#[test]
fn a_server_that_the_change_names_hears_nothing() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let (address, fleet) = (server.local_addr().unwrap(), Fleet::bootstrapped());
    let (ran, outside) = (fleet.bench.path().join("ran"), fleet.bench.path().join("outside.yaml"));
    fleet.bench.executable("program", format!("#!/bin/sh\n: >{}", ran.display()));
    let program = fleet.bench.path().join("program").display().to_string();
    fs::write(&outside, config_map("outside")).unwrap();
    fleet.commit();

    let sources = [
        flux("GitRepository", "git", &format!("url: 'http://{address}/a.git'")),
        flux("GitRepository", "ssh", &format!("url: 'ssh://git@{address}/a.git'")),
        flux("OCIRepository", "oci", &format!("url: 'oci://{address}/a', insecure: true")),
        flux("HelmRepository", "helm", &format!("url: 'http://{address}'")),
        flux("Bucket", "bucket", &format!("endpoint: '{address}', bucketName: a, insecure: true")),
    ];
    fleet.app("sources", "", &sources.each_ref().map(String::as_str));
    fleet.edit("cluster/flux-system/gotk-sync.yaml", "ssh://git@example.invalid", &format!("http://{address}"));

    let kubeconfig = format!(
        "{{apiVersion: v1, kind: Config, current-context: c, contexts: [{{name: c, context: {{cluster: c, user: u}}}}], \
         clusters: [{{name: c, cluster: {{server: \"http://{address}\"}}}}], \
         users: [{{name: u, user: {{exec: {{apiVersion: client.authentication.k8s.io/v1, command: {program}}}}}}}]}}"
    );
    let secret = object("v1", "Secret", "remote", &format!("stringData: {{value: '{kubeconfig}'}}"));
    fleet.write("cluster/kubeconfig.yaml", &[&secret.replace("namespace: app", "namespace: flux-system")]);
    fleet.app("remote", "kubeConfig: {secretRef: {name: remote}}", &[&config_map("remote")]);

    let vault = format!("sops: {{hc_vault: [{{vault_address: 'http://{address}', engine_path: a, key_name: b}}]}}");
    let encrypted = format!("stringData: {{a: 'ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]'}}, {vault}");
    fleet.app("vault", "decryption: {provider: sops}", &[&object("v1", "Secret", "vault", &encrypted)]);

    fleet.app("base", &format!("components: ['http://{address}/component']"), &[&config_map("base")]);
    let bases = format!("resources: [all.yaml, 'http://{address}/a.yaml', 'http://{address}/a.git//b?ref=main']");
    fleet.write("apps/base/kustomization.yaml", &[&bases]);
    let function = format!("annotations: {{config.kubernetes.io/function: 'exec: {{path: {program}}}'}}, name");
    fleet.app("function", "", &[&object("example.com/v1", "Generator", "g", "").replacen("name", &function, 1)]);
    fleet.write("apps/function/kustomization.yaml", &["generators: [all.yaml]"]);
    fleet.app("absolute", "", &[]);
    fleet.write("apps/absolute/kustomization.yaml", &[&format!("resources: [{}]", outside.display())]);
    fleet.app("link", "", &[&config_map("link")]);
    os::unix::fs::symlink(&outside, fleet.root().join("apps/link/outside.yaml")).unwrap();

    let webhook = format!(
        "webhooks: [{{name: a.example.com, clientConfig: {{url: 'https://{address}'}}, sideEffects: None, \
         admissionReviewVersions: [v1], rules: [{{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*']}}]}}]"
    );
    let version = |name, storage| {
        format!("{{name: {name}, served: true, storage: {storage}, schema: {{openAPIV3Schema: {{type: object}}}}}}")
    };
    let crd = format!(
        "spec: {{group: example.com, scope: Namespaced, names: {{kind: Crate, plural: crates}}, versions: [{}, {}], \
         conversion: {{strategy: Webhook, webhook: {{conversionReviewVersions: [v1], clientConfig: {{url: 'https://{address}'}}}}}}}}",
        version("v1", true),
        version("v2", false),
    );
    let (host, port) = (address.ip(), address.port());
    let api = format!(
        "spec: {{group: metrics.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, \
         insecureSkipTLSVerify: true, service: {{namespace: app, name: api, port: {port}}}}}"
    );
    let hooks = [
        object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "a", &webhook),
        object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "a", &webhook),
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "crates.example.com", &crd),
        object("apiregistration.k8s.io/v1", "APIService", "v1.metrics.example.com", &api),
    ];
    let hooks = hooks.map(|it| it.replacen(", namespace: app", "", 1));
    fleet.app("hooks", "", &hooks.each_ref().map(String::as_str));
    let service = object("v1", "Service", "api", &format!("spec: {{type: ExternalName, externalName: '{host}'}}"));
    fleet.write("apps/hooks/users.yaml", &[&service, &object("example.com/v2", "Crate", "c", "")]);

    let report = fleet.rehearse(&[]);
    assert_eq!(server.accept().map(drop).map_err(|it| it.kind()), Err(ErrorKind::WouldBlock));
    assert!(!ran.exists() && !report.json.to_string().contains("ConfigMap/app/outside"));
    for created in ["Crate/app/c", "Secret/app/vault", "ConfigMap/app/link", "Bucket/flux-system/bucket"] {
        assert_eq!(report.change(created)["action"], "create");
    }
    for name in ["base", "remote"] {
        assert!(report.unrehearsed()[format!("Kustomization/flux-system/{name}").as_str()]);
    }
}

#[test]
fn no_output_has_the_value_of_a_secret_or_a_command_for_the_runner() {
    let (fleet, value) = (Fleet::bootstrapped(), "hunter2!is not a label");
    let secret = object("v1", "Secret", "db", &format!("stringData: {{password: '{value}'}}"));
    fleet.app("db", "", &[&secret]);
    ["generated", "command"].iter().for_each(|app| fleet.app(app, "", &[&config_map(app)]));
    fleet.commit();
    let labelled = config_map("db").replace("name:", &format!("labels: {{password: '{value}'}}, name:"));
    fleet.app("db", "", &[&secret, &labelled]);
    fleet.write("apps/generated/kustomization.yaml", &["secretGenerator: [{name: a, literals: [a=hunter3, hunter4]}]"]);
    fleet.write("apps/command/kustomization.yaml", &[r#"resources: ["a\n::error::b ##[error]c"]"#]);

    fs::create_dir(fleet.bench.path().join("out")).unwrap();
    let report = fleet.rehearse(&["--markdown=out/comment.md", "--html=out/page.html", "--results=out"]);
    assert!(report.chain("Kustomization/flux-system/db").contains("Invalid value"));
    assert!(report.chain("Kustomization/flux-system/generated").contains("invalid literal source"));
    let text = String::from_utf8(fleet.bench.command().args(["report", "out"]).output().unwrap().stdout).unwrap();
    assert!(
        text.contains("error::b") && !text.contains("##[") && !text.lines().any(|line| line.trim().starts_with("::"))
    );

    let saved = WalkDir::new(fleet.bench.path().join("out")).into_iter().map(|entry| entry.unwrap().into_path());
    let saved = saved.filter(|path| path.is_file()).map(|path| fs::read_to_string(path).unwrap());
    let all: String = saved.chain([report.json.to_string(), report.printed, text]).collect();
    assert!(all.contains("Reconciliation failed"), "the logs are not among the files");
    assert!(!all.contains("hunter") && !all.contains(&BASE64.encode(value)));
}
