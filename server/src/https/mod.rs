//! TLS, with a certificate that stays fresh: from an ACME authority, or from files that something else renews.

mod acme;
mod pem;

use std::{convert::Infallible, sync::Arc};

use futures_util::future::BoxFuture;
use rustls_acme::acme::ACME_TLS_ALPN_NAME;
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ClientConfig, RootCertStore, ServerConfig,
        crypto::{CryptoProvider, ring},
        pki_types::CertificateDer,
        server::ResolvesServerCert,
    },
};

pub use self::acme::Acme;

pub const HTTP_2: &[u8] = b"h2";

/// What a listener needs to speak HTTPS.
pub struct Https {
    pub(crate) acceptor: TlsAcceptor,
    pub(crate) renewal: BoxFuture<'static, Infallible>,
}

impl Https {
    fn new(certificate: Arc<dyn ResolvesServerCert>, renewal: BoxFuture<'static, Infallible>) -> Self {
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .expect("ring supports them")
            .with_no_client_auth()
            .with_cert_resolver(certificate);
        // The last is how an ACME authority checks that the name leads here.
        config.alpn_protocols = [HTTP_2, b"http/1.1", ACME_TLS_ALPN_NAME].map(Vec::from).into();
        Self { acceptor: Arc::new(config).into(), renewal }
    }
}

/// For our own requests, trusting the web's roots and these.
pub fn client<'a>(extra_roots: impl IntoIterator<Item = CertificateDer<'a>>) -> Arc<ClientConfig> {
    let mut roots = RootCertStore::from_iter(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    roots.add_parsable_certificates(extra_roots);
    client_trusting(roots).into()
}

pub fn client_trusting(roots: RootCertStore) -> ClientConfig {
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    config.expect("ring supports them").with_root_certificates(roots).with_no_client_auth()
}

#[expect(deprecated, reason = "the post-quantum provider is a long C build")]
fn provider() -> Arc<CryptoProvider> {
    ring::default_provider().into()
}
