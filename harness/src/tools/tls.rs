//! The one TLS provider of this program.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

/// Also makes it the process's default, which is where the HTTP and Kubernetes clients look for one.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but it builds with nothing more than a C compiler"
)]
pub fn provider() -> Arc<CryptoProvider> {
    // An error only says that the choice is already made.
    let _ = rustls::crypto::ring::default_provider().install_default();
    Arc::new(rustls::crypto::ring::default_provider())
}
