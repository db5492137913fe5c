//! A throwaway certificate authority and one serving certificate.

use std::sync::Arc;

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use super::http::{LOOPBACK, Network};

/// All three are PEM.
pub struct Pki {
    pub ca: String,
    pub certificate: String,
    pub key: String,
}

impl Pki {
    pub fn generate(hosts: &[String]) -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "fluxquake lab");
        let authority_key = new_key()?;
        let ca = authority.self_signed(&authority_key)?.pem();

        let key = new_key()?;
        let certificate = CertificateParams::new(hosts)?.signed_by(&key, &Issuer::new(authority, authority_key))?;
        Ok(Self { ca, certificate: certificate.pem(), key: key.serialize_pem() })
    }

    /// Valid for each name by which the lab's servers can be reached.
    pub fn for_servers_on(network: &Network) -> Result<Self> {
        Self::generate(&[LOOPBACK.to_string(), network.bind.to_string(), network.host.clone()])
    }

    pub fn acceptor(&self) -> Result<TlsAcceptor> {
        let chain = vec![CertificateDer::from_pem_slice(self.certificate.as_bytes())?];
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes())?;
        let builder = rustls::ServerConfig::builder_with_provider(crate::tools::tls::provider());
        let mut config =
            builder.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(chain, key)?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Arc::new(config).into())
    }
}

/// On P-256, since the default curve takes many times as long for each connection and each token.
pub fn new_key() -> Result<KeyPair> {
    Ok(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?)
}

pub fn random_token() -> Result<String> {
    Ok(hex::encode(random_bytes()?))
}

pub fn random_bytes() -> Result<[u8; 32]> {
    let random = ring::rand::generate(&ring::rand::SystemRandom::new());
    Ok(random.map_err(|_| anyhow::anyhow!("the system has no source of randomness"))?.expose())
}
