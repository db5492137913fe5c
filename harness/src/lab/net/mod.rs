//! The ports, certificates, servers and clients that the other parts are built from.

pub mod http;
pub mod pki;
pub mod port;
