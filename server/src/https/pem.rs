//! A certificate in PEM files, which are read again when they change.

use std::{
    convert::Infallible,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::RwLock;
use tokio_rustls::rustls::{
    Error,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};

use super::{Https, provider};

const CHECK_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Debug)]
struct Files {
    chain: PathBuf,
    key: PathBuf,
    current: RwLock<Arc<CertifiedKey>>,
}

impl Https {
    /// The two may be one file. An error says what to mend.
    pub fn from_files(chain: &Path, key: &Path) -> Result<Self, String> {
        let files = Arc::new(Files { chain: chain.into(), key: key.into(), current: load(chain, key)?.into() });
        #[cfg(unix)]
        if key.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o004 != 0) {
            log::warn!("everyone on this machine may read the private key; run chmod o-r {}", key.display());
        }
        Ok(Self::new(files.clone(), Box::pin(files.watch())))
    }
}

impl Files {
    /// A renewal writes one file before the other, so a bad pair leaves the last good one in use.
    async fn watch(self: Arc<Self>) -> Infallible {
        let mut last_complaint = None;
        loop {
            tokio::time::sleep(CHECK_INTERVAL).await;
            let loaded = load(&self.chain, &self.key);
            match &loaded {
                Ok(fresh) if fresh.cert != self.current.read().cert => {
                    *self.current.write() = fresh.clone();
                    log::info!("now using the new certificate in {}", self.chain.display());
                }
                Err(complaint) if last_complaint.as_ref() != Some(complaint) => {
                    log::warn!("keeping the previous certificate: {complaint}");
                }
                _ => {}
            }
            last_complaint = loaded.err();
        }
    }
}

impl ResolvesServerCert for Files {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        Some(self.current.read().clone())
    }
}

fn load(chain_file: &Path, key_file: &Path) -> Result<Arc<CertifiedKey>, String> {
    let (chain_name, key_name) = (chain_file.display(), key_file.display());
    let chain = certificates(chain_file)?;
    let key = PrivateKeyDer::from_pem_slice(read(key_file)?.as_bytes()).map_err(|_| {
        format!(
            "{key_name} holds no private key in PEM; name its file with --tls-key, and if it has a passphrase, remove \
             that with `openssl pkey`"
        )
    })?;
    CertifiedKey::from_der(chain, key, &provider()).map(Arc::new).map_err(|error| match error {
        Error::InconsistentKeys(_) => format!(
            "the key in {key_name} is not that of the first certificate in {chain_name}; give a matching pair, with \
             the server's own certificate first"
        ),
        error => format!("cannot use {chain_name} with {key_name}: {error}; give an RSA, P-256 or P-384 certificate"),
    })
}

pub(super) fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(read(file)?.as_bytes()).collect();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| {
        format!("{} holds no whole certificate in PEM, which starts with -----BEGIN CERTIFICATE-----", file.display())
    })
}

/// The parser passes over a first line that is indented or has a byte-order mark, and so would drop that certificate.
fn read(file: &Path) -> Result<String, String> {
    let bytes = fs::read(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    let text = String::from_utf8_lossy(&bytes).replace('\u{feff}', "");
    Ok(text.lines().flat_map(|line| [line.trim(), "\n"]).collect())
}
