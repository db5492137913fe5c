//! The fetcher and its guards, against servers on loopback. Behind a mirror, such a server counts as public.

#[expect(dead_code, reason = "the real runs use the rest")]
#[path = "../../../tests/lab/rehearse/host.rs"]
mod host;

use rstest::rstest;
use serde_json::json;
use tempfile::TempDir;

use self::host::{CHART, CONTENT, Host, archive};
use super::fetcher::NotCached;
use super::*;
use crate::model::archive::{MAX_UNPACKED_BYTES, gzip, tar};
use crate::rehearse::plan::remote::{Download, Part, Pick, Remote};

const PUBLIC: &str = "charts.example.invalid";

struct Rig {
    host: Host,
    folder: TempDir,
    sources: Sources,
}

impl Rig {
    fn new() -> Self {
        let host = Host::start();
        let mirrors = vec![format!("{PUBLIC}={}", host.url("")).parse().unwrap()];
        Self { host, folder: tempfile::tempdir().unwrap(), sources: Sources { mirrors, ..Sources::default() } }
    }

    fn with_login() -> Self {
        let mut rig = Self::new();
        rig.host.require_login();
        let path = rig.folder.path().join("config.json");
        std::fs::write(&path, format!("\u{feff}{}", rig.host.registry_config())).unwrap();
        rig.sources.registry_config = Some(path);
        rig
    }

    fn fetcher(&self) -> Fetcher {
        Fetcher::new(&self.sources, self.folder.path()).unwrap()
    }

    async fn fetch(&self, remote: &Remote) -> Download {
        self.fetcher().fetch(remote, true).await.unwrap()
    }

    async fn error(&self, remote: &Remote) -> String {
        format!("{:#}", self.fetcher().fetch(remote, true).await.err().expect("the fetch succeeds"))
    }
}

fn packed(version: &str) -> Vec<u8> {
    archive(&[("db/version", version)])
}

fn version_in(download: &Download) -> &str {
    str::from_utf8(download.files.tree.file("db/version").unwrap()).unwrap()
}

fn chart(url: &str, version: &str) -> Remote {
    Remote::new(url, Part::Chart { name: "db".into(), version: version.into() })
}

fn public_chart(version: &str) -> Remote {
    chart(&format!("https://{PUBLIC}/charts"), version)
}

fn layer(pick: Pick, media_type: Option<&str>) -> Remote {
    Remote::new(&format!("oci://{PUBLIC}/charts/db"), Part::Layer { pick, media_type: media_type.map(String::from) })
}

fn commit(pick: Pick) -> Remote {
    Remote::new(&format!("ssh://git@{PUBLIC}/git/db"), Part::Commit(pick))
}

fn newest(range: &str, filter: &str) -> Pick {
    Pick::Newest { range: range.into(), filter: filter.into() }
}

/// One remote of each protocol, at version 1.0.0.
fn publish_everywhere(host: &Host) -> [Remote; 3] {
    host.list_chart("db", "1.0.0", &packed("1.0.0"));
    host.push("charts/db", "1.0.0", &[(CHART, &packed("1.0.0"))]);
    host.commit("db", "v1.0.0", &[("db/version", "1.0.0")]);
    [public_chart("1.x"), layer(Pick::Name("1.0.0".into()), None), commit(Pick::Name("refs/heads/main".into()))]
}

#[rstest]
#[case("*", "2.0.0")]
#[case("1.x", "1.2.0+b")]
#[case("1.0.0", "1.0.0")]
#[case(">=2.0.0-0", "3.0.0-rc.1")]
#[tokio::test]
async fn a_version_is_resolved_alike_by_each_protocol(#[case] range: &str, #[case] expected: &str) {
    let rig = Rig::new();
    for version in ["1.0.0", "2.0.0", "3.0.0-rc.1", "1.2.0+b"] {
        rig.host.list_chart("db", version, &packed(version));
        rig.host.push("charts/db", &version.replace('+', "_"), &[(CONTENT, b"no chart"), (CHART, &packed(version))]);
        rig.host.commit("db", version, &[("db/version", version)]);
    }
    let first_page = json!({"tags": ["1.0.0", "1.2.0_b", "latest"]}).to_string();
    rig.host.reply("/v2/charts/db/tags/list", "200 OK\r\nlink: </v2/charts/db/tags/more>; rel=\"next\"", first_page);
    rig.host.put("/v2/charts/db/tags/more", json!({"tags": ["2.0.0", "3.0.0-rc.1"]}).to_string());

    let in_a_registry = chart(&format!("oci://{PUBLIC}/charts"), range);
    for remote in [public_chart(range), in_a_registry, layer(newest(range, ""), Some(CHART)), commit(newest(range, ""))]
    {
        assert_eq!(version_in(&rig.fetch(&remote).await), expected, "{remote}");
    }
}

#[tokio::test]
async fn a_digest_a_commit_and_a_filter_pick_what_is_not_the_newest() {
    let rig = Rig::new();
    let [(digest, id), _] = ["1.0.0", "2.0.0"].map(|version| {
        let digest = rig.host.push("charts/db", version, &[(CONTENT, &packed(version))]);
        (digest, rig.host.commit("db", version, &[("db/version", version)]))
    });
    rig.host.put("/v2/charts/db/tags/list", json!({"tags": ["1.0.0", "2.0.0"]}).to_string());
    let remotes = [
        (layer(Pick::Id(digest.clone()), None), digest.clone()),
        (layer(newest("*", "^1"), None), digest),
        (commit(Pick::Id(id.clone())), format!("sha1:{id}")),
        (commit(Pick::Name("1.0.0".into())), format!("sha1:{id}")),
    ];
    for (remote, digest) in remotes {
        let download = rig.fetch(&remote).await;
        assert_eq!((version_in(&download), &download.digest), ("1.0.0", &digest));
    }
}

#[tokio::test]
async fn what_flux_would_refuse_is_not_fetched() {
    let rig = Rig::new();
    let older = rig.host.commit("db", "v1", &[("db/version", "1")]);
    let newer = rig.host.commit("db", "v2", &[("db/version", "2")]);
    let within = |id: &str, of: &str| commit(Pick::Ancestor { id: id.into(), of: of.into() });
    assert_eq!(version_in(&rig.fetch(&within(&older, "refs/heads/main")).await), "1");
    assert!(rig.error(&within(&newer, "refs/tags/v1")).await.contains("does not have that commit"));

    rig.host.put("/charts/index.yaml", "entries: {db: [{name: db, version: 1.0.0, urls: [db.tgz]}]}");
    assert!(rig.error(&public_chart("1.0.0")).await.contains("apiVersion"));
    rig.host.push("charts/db", "1.0.0", &[("application/tar+gzip", &packed("1.0.0"))]);
    assert!(rig.error(&chart(&format!("oci://{PUBLIC}/charts"), "1.0.0")).await.contains("not pushed as a chart"));
}

#[tokio::test]
async fn a_login_is_sent_only_where_the_base_has_a_say() {
    let rig = Rig::with_login();
    for remote in publish_everywhere(&rig.host) {
        rig.host.take_requests();
        let refusal = rig.fetcher().fetch(&remote, false).await.err().unwrap().to_string();
        assert!(refusal.contains("401") && refusal.contains("--registry-config"), "{refusal}");
        assert!(!rig.host.take_requests().concat().contains("authorization"));
        assert_eq!(version_in(&rig.fetch(&remote).await), "1.0.0");
    }
}

#[tokio::test]
async fn no_redirect_and_no_index_carries_a_login_to_another_host() {
    let (rig, other) = (Rig::with_login(), Host::start());
    publish_everywhere(&other);
    rig.host.list("db", json!({"version": "1.0.0", "urls": [other.url("/charts/db-1.0.0.tgz")]}));
    rig.host.redirect("/v2/charts/db/manifests/1.0.0", &other.url("/v2/charts/db/manifests/1.0.0"));
    rig.host.redirect("/git/db/info/refs", &other.url("/git/db/info/refs?service=git-upload-pack"));
    let remotes = [
        chart(&rig.host.url("/charts"), "1.0.0"),
        chart(&format!("oci://{}/charts", rig.host.address), "1.0.0"),
        Remote::new(&rig.host.url("/git/db"), Part::Commit(Pick::Name("main".into()))),
    ];
    for remote in remotes {
        assert_eq!(version_in(&rig.fetch(&remote).await), "1.0.0");
        let heard = other.take_requests().concat();
        assert!(!heard.is_empty() && !heard.contains("authorization"), "{heard}");
    }
}

#[tokio::test]
async fn nothing_leads_from_a_public_host_to_loopback() {
    let (rig, private) = (Rig::new(), Host::start());
    let url = private.url("/secret");
    rig.host.list("db", json!({"version": "1.0.0", "urls": [url]}));
    rig.host.list("db", json!({"version": "2.0.0", "urls": [format!("oci://{}/db:2.0.0", private.address)]}));
    rig.host.list("db", json!({"version": "3.0.0", "urls": ["moved.tgz"]}));
    ["/charts/moved.tgz", "/git/db/info/refs"].iter().for_each(|path| rig.host.redirect(path, &url));
    rig.host.reply("/v2/charts/db/manifests/a", &format!("401 No\r\nwww-authenticate: Bearer realm=\"{url}\""), "");
    rig.host.reply("/v2/charts/db/tags/list", &format!("200 OK\r\nlink: <{url}>; rel=\"next\""), "{}");

    let others = [commit(newest("*", "")), layer(Pick::Name("a".into()), None), layer(newest("*", ""), None)];
    for remote in ["1.0.0", "2.0.0", "3.0.0"].map(public_chart).iter().chain(&others) {
        let error = rig.error(remote).await;
        assert!(error.contains("which is a private address"), "{remote:?}: {error}");
    }
    assert_eq!(private.take_requests(), [""; 0]);
}

#[tokio::test]
async fn git_itself_follows_no_redirect() {
    let (rig, private) = (Rig::new(), Host::start());
    let [.., remote] = publish_everywhere(&rig.host);
    rig.host.redirect("/git/db/git-upload-pack", &private.url("/git/db/git-upload-pack"));
    assert!(rig.error(&remote).await.contains("git failed"));
    assert_eq!(private.take_requests(), [""; 0]);
}

#[rstest]
#[case::a_file("file:///etc/passwd", Vec::new(), "it leads to a file: address")]
#[case::a_circle("circle.tgz", Vec::new(), "redirects more than 10 times")]
#[case::too_large("db.tgz", vec![0; (10 << 20) + 1], "past the limit of 10 MiB")]
#[case::too_large_unpacked("db.tgz", gzip(&[0; 1 << 20]).unwrap().repeat((MAX_UNPACKED_BYTES >> 20) + 1), "more than 100 MiB")]
#[case::a_way_out("db.tgz", gzip(&tar([("db/../../a", &b""[..])]).unwrap()).unwrap(), "leads outside")]
#[case::a_page("db.tgz", b"<html>Please log in</html>".into(), "its archive cannot be used")]
#[tokio::test]
async fn what_a_server_sends_is_untrusted(#[case] url: &str, #[case] content: Vec<u8>, #[case] expected: &str) {
    let rig = Rig::new();
    rig.host.list("db", json!({"version": "1.0.0", "urls": [url]}));
    rig.host.put("/charts/db.tgz", content);
    rig.host.redirect("/charts/circle.tgz", "circle.tgz");
    let error = rig.error(&public_chart("1.0.0")).await;
    assert!(error.contains(expected), "{error}");
}

#[tokio::test]
async fn content_has_to_have_its_digest_and_a_tag_stays_in_its_repository() {
    let rig = Rig::new();
    let [listed, pushed, _] = publish_everywhere(&rig.host);
    let digest = crate::model::text::sha256(packed("1.0.0"));
    for path in ["/charts/db-1.0.0.tgz".into(), format!("/v2/charts/db/blobs/sha256:{digest}")] {
        rig.host.put(&path, packed("forged"));
    }
    assert!(rig.error(&listed).await.contains("does not have the digest"));
    assert!(rig.error(&pushed).await.contains(&format!("is not sha256:{digest}")));
    assert!(rig.error(&layer(Pick::Name("../../other/manifests/1".into()), None)).await.contains("is no tag"));
}

#[tokio::test]
async fn the_cache_saves_a_download_and_serves_offline_but_hides_no_new_version() {
    let mut rig = Rig::new();
    let remotes = publish_everywhere(&rig.host);
    for remote in &remotes {
        rig.fetch(remote).await;
        rig.host.take_requests();
        rig.fetch(remote).await;
        assert_eq!(rig.host.take_requests().len(), 1, "{remote}");
    }
    rig.host.list_chart("db", "1.1.0", &packed("new"));
    rig.host.push("charts/db", "1.0.0", &[(CHART, &packed("new"))]);
    rig.host.commit("db", "v1.1.0", &[("db/version", "new")]);

    for (is_offline, expected) in [(true, "1.0.0"), (false, "new"), (true, "new")] {
        rig.sources.is_offline = is_offline;
        for remote in &remotes {
            assert_eq!(version_in(&rig.fetch(remote).await), expected, "{remote}");
        }
        assert_eq!(rig.host.take_requests().is_empty(), is_offline);
    }
    assert!(rig.fetcher().fetch(&public_chart("2.x"), true).await.err().unwrap().is::<NotCached>());
}

#[tokio::test]
async fn the_cache_stays_within_its_bound_and_serves_nothing_damaged() {
    let rig = Rig::new();
    let mut fetcher = rig.fetcher();
    fetcher.cache.max_bytes = 1000;
    let versions = (0..10).map(|minor| format!("1.{minor}.0"));
    versions.clone().for_each(|version| rig.host.list_chart("db", &version, &packed(&version)));
    for version in versions {
        fetcher.fetch(&public_chart(&version), true).await.unwrap();
    }
    let is_cached = |version| fetcher.cache.last_of(&public_chart(version)).is_some();
    assert_eq!(["1.0.0", "1.9.0"].map(is_cached), [false, true]);

    let blob = fetcher.cache.folder.join("blobs").join(crate::model::text::sha256(packed("1.9.0")));
    std::fs::write(blob, packed("other")).unwrap();
    assert_eq!(version_in(&rig.fetch(&public_chart("1.9.0")).await), "1.9.0");
}
