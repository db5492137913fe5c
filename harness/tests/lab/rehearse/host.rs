//! A web server on loopback. It has files and git repositories, can stand before a registry, and can ask for a login.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use flate2::write::GzEncoder;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const CHART: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
pub const CONTENT: &str = "application/vnd.cncf.flux.content.v1.tar+gzip";
/// `reader:open-sesame`, in base64.
pub const LOGIN: &str = "cmVhZGVyOm9wZW4tc2VzYW1l";

#[derive(Clone)]
pub struct Host {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
    repositories: Arc<TempDir>,
}

#[derive(Default)]
struct State {
    /// By the path, the status with any headers, and the body.
    replies: HashMap<String, (String, Vec<u8>)>,
    charts: HashMap<String, Vec<Value>>,
    /// The port of the registry that has all of `/v2/`.
    registry: Option<u16>,
    needs_login: bool,
    heard: Vec<String>,
}

impl Host {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let repositories = Arc::new(tempfile::tempdir().unwrap());
        let host = Self { address: listener.local_addr().unwrap(), state: Arc::default(), repositories };
        let (address, state, root) = (host.address, host.state.clone(), host.repositories.path().to_owned());
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (head, body) = read_request(&stream);
                let reply = answer(&mut state.lock().unwrap(), address, &head)
                    .unwrap_or_else(|| git_backend(&root.to_string_lossy(), &head, &body));
                // A client that has reached its limit hangs up.
                let _ = stream.write_all(&reply);
            }
        });
        host
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn before_a_registry(self, port: u16) -> Self {
        self.state.lock().unwrap().registry = Some(port);
        self
    }

    /// Its registry then asks for a token, and all else for the password itself.
    pub fn require_login(&self) {
        self.state.lock().unwrap().needs_login = true;
    }

    /// As Docker writes it.
    pub fn registry_config(&self) -> String {
        json!({"auths": {self.address.to_string(): {"auth": LOGIN}}}).to_string()
    }

    pub fn put(&self, path: &str, content: impl Into<Vec<u8>>) {
        self.reply(path, "200 OK", content);
    }

    pub fn redirect(&self, path: &str, url: &str) {
        self.reply(path, &format!("302 Found\r\nlocation: {url}"), "");
    }

    pub fn reply(&self, path: &str, status: &str, body: impl Into<Vec<u8>>) {
        self.state.lock().unwrap().replies.insert(path.into(), (status.into(), body.into()));
    }

    /// The heads of the requests since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().heard)
    }

    /// Adds a chart to the Helm repository at `/charts`.
    pub fn list_chart(&self, name: &str, version: &str, archive: &[u8]) {
        let file = format!("{name}-{version}.tgz");
        self.put(&format!("/charts/{file}"), archive);
        self.list(name, json!({"version": version, "urls": [file], "digest": sha256(archive)}));
    }

    pub fn list(&self, name: &str, mut entry: Value) {
        entry["name"] = name.into();
        let mut state = self.state.lock().unwrap();
        state.charts.entry(name.into()).or_default().push(entry);
        let index = json!({"apiVersion": "v1", "entries": state.charts}).to_string();
        state.replies.insert("/charts/index.yaml".into(), ("200 OK".into(), index.into()));
    }

    /// Returns the digest of the artifact.
    pub fn push(&self, repository: &str, tag: &str, layers: &[(&str, &[u8])]) -> String {
        let registry = self.state.lock().unwrap().registry;
        let store = |request: String, path: String, content: &[u8]| match registry {
            Some(port) => assert!(exchange(port, &request, content).starts_with(b"HTTP/1.0 201"), "{request}"),
            None => self.put(&path, content),
        };
        let describe = |(media_type, content): &(&str, &[u8])| {
            let digest = format!("sha256:{}", sha256(content));
            let blobs = format!("/v2/{repository}/blobs");
            store(format!("POST {blobs}/uploads/?digest={digest}"), format!("{blobs}/{digest}"), content);
            json!({"mediaType": media_type, "digest": digest, "size": content.len()})
        };
        let is_a_chart = layers.iter().any(|(media_type, _)| *media_type == CHART);
        let config_type = if is_a_chart { "application/vnd.cncf.helm.config.v1+json" } else { "application/json" };
        let (config, layers) = (describe(&(config_type, b"{}")), Vec::from_iter(layers.iter().map(describe)));
        let manifest = json!({"schemaVersion": 2, "config": config, "layers": layers}).to_string();
        let digest = format!("sha256:{}", sha256(manifest.as_bytes()));
        for reference in [tag, &digest] {
            let path = format!("/v2/{repository}/manifests/{reference}");
            store(format!("PUT {path}"), path, manifest.as_bytes());
        }
        digest
    }

    /// Commits these files and no others to `main` of the repository at `/git/NAME`, with an annotated tag. Returns the id.
    pub fn commit(&self, name: &str, tag: &str, files: &[(&str, &str)]) -> String {
        let folder = self.repositories.path().join("git").join(name);
        let git = |arguments: &str| {
            let mut git = Command::new("git");
            git.current_dir(&folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
            git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
            let output = git.args(arguments.split(' ')).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        fs::create_dir_all(&folder).unwrap();
        git("init --quiet --initial-branch=main");
        git("rm -r --quiet --ignore-unmatch .");
        for (path, content) in files {
            fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
            fs::write(folder.join(path), content).unwrap();
        }
        git("add --all");
        git("commit --quiet --allow-empty --message=change");
        git(&format!("tag --message=release {tag}"));
        git("rev-parse HEAD").trim().into()
    }
}

/// A gzipped tar archive.
pub fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

fn read_request(stream: &TcpStream) -> (String, Vec<u8>) {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > "\r\n".len() {}
    let mut body = vec![0; header(&head, "content-length").parse().unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    (head, body)
}

fn header<'h>(head: &'h str, name: &str) -> &'h str {
    let mut headers = head.lines().filter_map(|line| line.split_once(": "));
    headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
}

/// `None` if it is for git.
fn answer(state: &mut State, address: SocketAddr, head: &str) -> Option<Vec<u8>> {
    state.heard.push(head.to_lowercase());
    let target = head.split(' ').nth(1).unwrap_or_default();
    let path = target.split('?').next().unwrap_or_default();
    let (expected, challenge) = match path.starts_with("/v2/") {
        true => ("Bearer granted".into(), format!("Bearer realm=\"http://{address}/token\",service=\"test\"")),
        false => (format!("Basic {LOGIN}"), "Basic realm=\"test\"".into()),
    };
    if state.needs_login && header(head, "authorization") != expected {
        return Some(response(&format!("401 Unauthorized\r\nwww-authenticate: {challenge}"), b""));
    }
    match (state.replies.get(path), state.registry) {
        (Some((status, body)), _) => Some(response(status, body)),
        _ if path == "/token" => Some(response("200 OK", br#"{"token": "granted"}"#)),
        _ if path.starts_with("/git/") => None,
        (None, Some(port)) if path.starts_with("/v2/") => Some(exchange(port, &format!("GET {target}"), b"")),
        _ => Some(response("404 Not Found", b"")),
    }
}

fn response(status: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}

fn exchange(port: u16, request: &str, body: &[u8]) -> Vec<u8> {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let media_type = "application/vnd.oci.image.manifest.v1+json";
    let head = format!("{request} HTTP/1.0\r\ncontent-type: {media_type}\r\ncontent-length: {}\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    let mut reply = Vec::new();
    stream.read_to_end(&mut reply).unwrap();
    reply
}

fn git_backend(root: &str, head: &str, body: &[u8]) -> Vec<u8> {
    let (method, target) =
        head.split_once(' ').map(|(method, rest)| (method, rest.split(' ').next().unwrap())).unwrap();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut git = Command::new("git");
    git.arg("http-backend").envs([("GIT_PROJECT_ROOT", root), ("GIT_HTTP_EXPORT_ALL", "1"), ("PATH_INFO", path)]);
    git.envs([("REQUEST_METHOD", method), ("QUERY_STRING", query), ("CONTENT_TYPE", header(head, "content-type"))]);
    git.env("GIT_PROTOCOL", header(head, "git-protocol")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut backend = git.spawn().unwrap();
    backend.stdin.take().unwrap().write_all(body).unwrap();
    let printed = backend.wait_with_output().unwrap().stdout;
    let status = if printed.starts_with(b"Status: 404") { "404 Not Found" } else { "200 OK" };
    [format!("HTTP/1.0 {status}\r\n").as_bytes(), &printed].concat()
}
