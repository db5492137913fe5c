//! A new user's first command, with an empty cache and a mirror of the releases on loopback.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::time::Instant;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::bench::Bench;
use crate::rehearse::host::{Host, sha256};

const PLATFORM: [&str; 2] = ["linux", if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" }];

/// It has this machine's programs under the names of the default releases, and none that a rehearsal does not need.
fn mirror(bench: &Bench) -> Host {
    let host = Host::start();
    let publish = |folder: &str, name: &str, checksums: &str, content: Vec<u8>| {
        host.put(&format!("/{folder}/{checksums}"), format!("{}  {name}\n", sha256(&content)));
        host.put(&format!("/{folder}/{name}"), content);
    };
    let api_server = bench.program("kubernetes");
    for name in ["kube-apiserver", "kube-controller-manager"] {
        let folder = format!("dl.k8s.io/release/v1.34.3/bin/{}", PLATFORM.join("/"));
        publish(&folder, name, &format!("{name}.sha256"), fs::read(api_server.with_file_name(name)).unwrap());
    }
    let installed = bench.json(&["tools", "list"]).json;
    let etcd = installed["programs"].as_array().unwrap().iter().find(|entry| entry["name"] == "etcd").unwrap();
    let (name, etcd) = (format!("etcd-v3.5.24-{}.tar.gz", PLATFORM.join("-")), etcd["path"].as_str().unwrap());
    let archive = packed("etcd", &Path::new(etcd).join("etcd"));
    publish("github.com/etcd-io/etcd/releases/download/v3.5.24", &name, "SHA256SUMS", archive);
    let (name, archive) = (format!("flux_2.8.8_{}.tar.gz", PLATFORM.join("_")), packed("flux", &bench.program("flux")));
    publish("github.com/fluxcd/flux2/releases/download/v2.8.8", &name, "flux_2.8.8_checksums.txt", archive);

    for component in ["kustomize", "source"] {
        let (name, program) = (format!("{component}-controller"), bench.program(component));
        let crds = fs::read(program.with_file_name("config/crd/bases/crds.yaml")).unwrap();
        let folder = format!("github.com/fluxcd/{name}/releases/download/v1.10.3");
        publish(&folder, &format!("{name}.crds.yaml"), &format!("{name}_1.10.3_checksums.txt"), crds);
        push_image(&host, &format!("ghcr.io/fluxcd/{name}"), &program);
    }
    host
}

fn push_image(host: &Host, repository: &str, program: &Path) {
    let blob = |media_type: &str, content: Vec<u8>| {
        let (digest, size) = (format!("sha256:{}", sha256(&content)), content.len());
        host.put(&format!("/v2/{repository}/blobs/{digest}"), content);
        json!({"mediaType": format!("application/vnd.oci.image.{media_type}"), "digest": digest, "size": size})
    };
    let config = json!({"os": PLATFORM[0], "architecture": PLATFORM[1], "config": {"Entrypoint": ["/manager"]}});
    let layer = blob("layer.v1.tar+gzip", packed("manager", program));
    let manifest =
        json!({"schemaVersion": 2, "config": blob("config.v1+json", config.to_string().into()), "layers": [layer]});
    host.put(&format!("/v2/{repository}/manifests/v1.10.3"), manifest.to_string());
}

fn packed(name: &str, program: &Path) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    archive.append_path_with_name(program, name).unwrap();
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn the_example_is_rehearsed_with_the_official_releases_though_go_is_at_hand() {
    let bench = Bench::new();
    let mirror = format!("--release-mirror={}", mirror(&bench).url(""));
    let began = Instant::now();
    let report = bench.json(&["rehearse", "--example", "--cache=empty", "--install-from=auto", &mirror]);
    println!("The first verdict took {:.1?}.", began.elapsed());
    assert_eq!((report.exit, &report.json["objects"][0]["object"]), (1, &"PersistentVolumeClaim/wiki/pages".into()));

    let installed = bench.json(&["tools", "list", "--cache=empty"]).json;
    assert!(installed["programs"].as_array().unwrap().iter().all(|entry| entry["origin"] == "release"));
}

#[test]
fn packages_stand_in_for_a_host_that_does_not_answer_and_that_is_said_once() {
    let (bench, silent) = (Bench::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mirror = format!("--release-mirror=http://{}", silent.local_addr().unwrap());
    let report = bench.json(&["tools", "path", "kubernetes", "--cache=empty", "--install-from=auto", &mirror]);
    assert!(report.json["path"].as_str().unwrap().contains("-conda/"));
    assert_eq!(report.printed.matches("cannot be reached").count(), 1);
}

#[test]
fn a_lab_that_does_not_start_saves_its_logs() {
    let bench = Bench::new();
    bench.executable("etcd", "#!/bin/sh\necho first words; seq 5; exit 1");
    let run = bench.run(&["prune/refused-delete", "--etcd=./etcd"]);
    let rehearsal = bench.json(&["rehearse", "--example", "--etcd=./etcd", "--results=rehearsed"]);
    assert_eq!((run.exit, rehearsal.exit), (2, 2));
    for results in ["results", "rehearsed"] {
        assert_eq!(bench.json(&["report", results, "--rejudge", "--html=page.html"]).exit, 2);
    }
    for folder in [run.saved(0), &bench.path().join("rehearsed/play-1")] {
        assert!(fs::read_to_string(folder.join("etcd.log")).unwrap().starts_with("first words"));
    }
}
