//! A loopback port for a child process that cannot be handed a socket.

use std::fmt;
use std::net::SocketAddr;

use anyhow::{Context, Result};
use tokio::net::TcpSocket;

use super::http::LOOPBACK;

/// Stays bound, without listening, so that the kernel gives the port to nobody else. Linux still lets
/// a Go server listen on it, also again after a restart.
pub struct Port {
    address: SocketAddr,
    _reservation: Option<TcpSocket>,
}

impl Port {
    pub fn reserve() -> Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        socket.bind((LOOPBACK, 0).into()).context("cannot find a free port on loopback")?;
        Ok(Self { address: socket.local_addr()?, _reservation: cfg!(target_os = "linux").then_some(socket) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}
