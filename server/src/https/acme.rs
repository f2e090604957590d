//! Getting and renewing a certificate by ACME. The authority checks the name over TLS, so port 80 is not needed.

use std::{
    convert::Infallible,
    fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use async_trait::async_trait;
use futures_util::StreamExt;
use rustls_acme::{AccountCache, AcmeConfig, AcmeState, CertCache, EventError, EventOk};
use sha2::{Digest, Sha256};

use super::{Https, client, pem};
use crate::store::open_private;

/// Let's Encrypt allows five failed checks an hour, and the library alone would spend them in a minute.
const PAUSE_STEP: Duration = Duration::from_secs(60);
const PAUSE_STEPS: u32 = 15;

/// Whom to ask for which certificate.
pub struct Acme<'a> {
    /// The name, in lower case.
    pub domain: &'a str,
    /// The URL of the authority's directory.
    pub directory: &'a str,
    /// A PEM file with a root to trust for that URL, beside the web's.
    pub root: Option<&'a Path>,
    /// Where to keep the account's key and the certificate.
    pub folder: &'a Path,
}

impl Acme<'_> {
    /// The directory that issues certificates which browsers trust.
    pub const LETS_ENCRYPT: &'static str = rustls_acme::acme::LETS_ENCRYPT_PRODUCTION_DIRECTORY;
}

impl Https {
    /// Nothing is asked until the server serves, and handshakes fail until the first certificate is in.
    pub fn from_acme(Acme { domain, directory, root, folder }: Acme) -> Result<Self, String> {
        let roots = root.map(pem::certificates).transpose()?.unwrap_or_default();
        let config = AcmeConfig::new_with_client_config([domain], client(roots)).directory(directory);
        let state = config.cache(Keys(folder.into())).state();
        Ok(Self::new(state.resolver(), Box::pin(renew(state, domain.into()))))
    }
}

async fn renew(mut state: AcmeState<io::Error>, domain: String) -> Infallible {
    let mut failures = 0;
    loop {
        match state.next().await.expect("renewing never ends") {
            Ok(EventOk::DeployedCachedCert) => log::info!("using the saved certificate for {domain}"),
            Ok(EventOk::DeployedNewCert) => {
                failures = 0;
                log::info!("got a certificate for {domain}");
            }
            Ok(EventOk::CertCacheStore | EventOk::AccountCacheStore) => {}
            Err(error @ (EventError::Order(_) | EventError::NewCertParse(_))) => {
                log::error!(
                    "no new certificate for {domain} yet; check that the name points to this machine, that port 443 \
                     leads to this server, and that the authority can be reached from here. The cause: {error}"
                );
                tokio::time::sleep(PAUSE_STEP * failures.min(PAUSE_STEPS)).await;
                failures += 1;
            }
            Err(error) => log::error!("the folder of certificates failed: {error}"),
        }
    }
}

/// The library's own cache would leave the keys readable by everyone.
struct Keys(PathBuf);

impl Keys {
    fn load(&self, name: &str, directory: &str) -> io::Result<Option<Vec<u8>>> {
        match fs::read(self.path(name, directory)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some),
        }
    }

    fn store(&self, name: &str, directory: &str, content: &[u8]) -> io::Result<()> {
        let _ = fs::remove_file(self.0.join("partial"));
        let mut partial = open_private(&self.0, "partial")?;
        partial.write_all(content)?;
        partial.sync_all()?;
        fs::rename(self.0.join("partial"), self.path(name, directory))
    }

    /// Each authority has files of its own, so that a trial's certificate is not served for real.
    fn path(&self, name: &str, directory: &str) -> PathBuf {
        let authority = u32::from_be_bytes(Sha256::digest(directory).as_chunks().0[0]);
        self.0.join(format!("{authority:08x}-{name}"))
    }
}

#[async_trait]
impl CertCache for Keys {
    type EC = io::Error;

    async fn load_cert(&self, domains: &[String], directory: &str) -> io::Result<Option<Vec<u8>>> {
        self.load(&domains.concat(), directory)
    }

    async fn store_cert(&self, domains: &[String], directory: &str, pem: &[u8]) -> io::Result<()> {
        self.store(&domains.concat(), directory, pem)
    }
}

#[async_trait]
impl AccountCache for Keys {
    type EA = io::Error;

    async fn load_account(&self, _: &[String], directory: &str) -> io::Result<Option<Vec<u8>>> {
        self.load("account", directory)
    }

    async fn store_account(&self, _: &[String], directory: &str, key: &[u8]) -> io::Result<()> {
        self.store("account", directory, key)
    }
}
