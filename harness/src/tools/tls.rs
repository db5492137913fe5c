//! The one TLS provider of this program.

use std::sync::Arc;

use rustls::crypto::ring::kx_group::{SECP256R1, SECP384R1, X25519};
use rustls::crypto::{CryptoProvider, ring};

/// Also makes it the process's default, which is where the HTTP and Kubernetes clients look for one.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but it builds with nothing more than a C compiler"
)]
pub fn provider() -> Arc<CryptoProvider> {
    // A lab opens dozens of connections, and the default begins each with the slowest of these.
    let provider = CryptoProvider { kx_groups: vec![X25519, SECP256R1, SECP384R1], ..ring::default_provider() };
    // An error only says that the choice is already made.
    let _ = provider.clone().install_default();
    Arc::new(provider)
}
