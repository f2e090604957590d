//! Where the database is, and whether the way there is encrypted.

use std::{net::IpAddr, str::FromStr};

use tokio_postgres::{
    Config,
    config::{Host, SslMode, TargetSessionAttrs},
};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_rustls::rustls::{
    RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};

use super::link::describe;
use crate::https;

/// A `postgres://` URL. Unless its `sslmode` says otherwise, a database on another machine is reached by TLS. A
/// certificate is always verified, against the file in `sslrootcert` or else the web's roots.
#[derive(Clone)]
pub struct DatabaseUrl {
    pub(super) config: Box<Config>,
    pub(super) tls: MakeRustlsConnect,
}

/// An error never repeats the URL, which may hold a password.
impl FromStr for DatabaseUrl {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        let url = url.trim();
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err("expected a URL such as postgres://bare:PASSWORD@db.example.org/bare".into());
        }
        // tokio-postgres knows neither sslrootcert nor the modes that verify.
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let is_for_tls = |pair: &&str| pair.starts_with("sslmode=") || pair.starts_with("sslrootcert=");
        let others: Vec<&str> = query.split('&').filter(|pair| !pair.is_empty() && !is_for_tls(pair)).collect();
        let value = |name| form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name).map(|pair| pair.1);
        let mut config: Config = format!("{base}?{}", others.join("&")).parse().map_err(|error| describe(&error))?;

        let uses_tls = match value("sslmode").as_deref() {
            Some("disable") => false,
            Some("require" | "verify-ca" | "verify-full") => true,
            None | Some("allow" | "prefer") => value("sslrootcert").is_some() || !is_on_this_machine(&config),
            Some(_) => return Err("sslmode is verify-full or disable".into()),
        };
        config.ssl_mode(if uses_tls { SslMode::Require } else { SslMode::Disable });
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        if config.get_application_name().is_none() {
            config.application_name("bare-server");
        }
        let tls = MakeRustlsConnect::new(https::client_trusting(roots(value("sslrootcert").as_deref())?));
        Ok(Self { config: config.into(), tls })
    }
}

fn is_on_this_machine(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn roots(file: Option<&str>) -> Result<RootCertStore, String> {
    let Some(file) = file.filter(|&file| file != "system") else {
        return Ok(webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect());
    };
    let certificates =
        CertificateDer::pem_file_iter(file).map_err(|error| format!("cannot read sslrootcert {file}: {error}"))?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates.flatten());
    if roots.is_empty() { Err(format!("sslrootcert {file} holds no certificate in PEM")) } else { Ok(roots) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_database_on_this_machine_is_reached_without_tls_unless_the_url_says_so() {
        for (url, expected) in [
            ("postgres://db.invalid/bare", SslMode::Require),
            ("postgres://db.invalid/bare?sslmode=prefer", SslMode::Require),
            ("postgres://localhost,db.invalid/bare", SslMode::Require),
            ("postgres://db.invalid/bare?sslmode=disable&connect_timeout=3", SslMode::Disable),
            (" postgresql://me:secret@[::1]:5433/bare\n", SslMode::Disable),
            ("postgres:///bare?host=/run/postgresql", SslMode::Disable),
            ("postgres://localhost/bare?sslmode=verify-full", SslMode::Require),
        ] {
            assert_eq!(url.parse::<DatabaseUrl>().unwrap().config.get_ssl_mode(), expected, "{url}");
        }
    }
}
