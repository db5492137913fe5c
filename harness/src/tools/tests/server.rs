//! A file server on loopback that doubles as an image registry, and can break off a download.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

pub struct Server {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    files: HashMap<String, Vec<u8>>,
    /// How the next requests for a path go wrong.
    mishaps: Vec<(String, Mishap)>,
    requests: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    /// The connection is closed halfway through the file.
    Cut,
    /// It is closed before any answer.
    Silence,
    Status(u16),
}

impl Server {
    /// Serves until the test's runtime ends.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        server.put("/token", r#"{"token": "anonymous"}"#);
        let state = server.state.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(answer(stream, state.clone()));
            }
        });
        server
    }

    pub fn put(&self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.state.lock().unwrap().files.insert(path.into(), bytes.into());
    }

    pub fn spoil_once(&self, path: &str, mishap: Mishap) {
        self.state.lock().unwrap().mishaps.push((path.into(), mishap));
    }

    /// The paths asked for since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }
}

async fn answer(mut stream: TcpStream, state: Arc<Mutex<State>>) -> std::io::Result<()> {
    let mut head = String::new();
    let mut reader = BufReader::new(&mut stream);
    while reader.read_line(&mut head).await? > "\r\n".len() {}
    let response = state.lock().unwrap().respond(&head, stream.local_addr()?);
    stream.write_all(&response).await
}

impl State {
    fn respond(&mut self, head: &str, address: SocketAddr) -> Vec<u8> {
        let path = head.split([' ', '?']).nth(1).unwrap_or_default();
        self.requests.push(path.into());
        let mishap = self.mishaps.iter().position(|(spoilt, _)| spoilt == path).map(|at| self.mishaps.remove(at).1);
        let (status, body) = match self.files.get(path) {
            _ if mishap == Some(Mishap::Silence) => return Vec::new(),
            _ if let Some(Mishap::Status(code)) = mishap => (format!("{code} No"), &[][..]),
            _ if path.starts_with("/v2/") && !head.contains("Bearer anonymous") => {
                (format!("401 Unauthorized\r\nwww-authenticate: Bearer realm=\"http://{address}/token\""), &[][..])
            }
            Some(bytes) => ("200 OK".into(), &bytes[..]),
            None => ("404 Not Found".into(), &br#"{"errors": [{"code": "MANIFEST_UNKNOWN"}]}"#[..]),
        };
        let sent = match mishap {
            _ if head.starts_with("HEAD") => 0,
            Some(Mishap::Cut) => body.len() / 2,
            _ => body.len(),
        };
        let head = format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", body.len());
        [head.as_bytes(), &body[..sent]].concat()
    }
}
