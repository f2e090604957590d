//! `bare-server serve`.

use std::{
    io::{self, ErrorKind, Write},
    net::SocketAddr,
    path::{Path, PathBuf},
};

use bare_server::{Acme, Https, Listeners, PushSettings, Server, Settings, Storage, read_users};
use clap::{Args, builder::BoolishValueParser};
use ipnet::IpNet;
use socket2::{Domain, Socket, Type};
use tokio::net::TcpListener;

use super::{Data, signal::stop_signal, values};

#[derive(Args)]
pub struct Serve {
    /// Where to listen; port 0 picks a free one [default: 127.0.0.1:8080, or with HTTPS port 443 of every address]
    #[arg(long, env = "BARE_LISTEN", value_name = "ADDR")]
    listen: Option<String>,
    #[command(flatten)]
    data: Data,
    /// Let anyone register, without the invite
    #[arg(long, env = "BARE_OPEN_REGISTRATION", value_parser = BoolishValueParser::new())]
    open_registration: bool,
    /// Believe X-Forwarded-For from these addresses or networks
    #[arg(long, env = "BARE_TRUSTED_PROXY", value_name = "ADDR", value_delimiter = ',', value_parser = values::network)]
    trusted_proxy: Vec<IpNet>,
    /// How much one sender may have here, in files and in mail that waits
    #[arg(long, env = "BARE_QUOTA_MIB", value_name = "MIB", default_value_t = Settings::QUOTA_MIB, value_parser = clap::value_parser!(u32).range(1..))]
    quota_mib: u32,
    /// Where push services can reach you, as a mailto: or https: URI [default: the app's origin]
    #[arg(long, env = "BARE_PUSH_CONTACT", value_name = "URI", value_parser = values::contact)]
    push_contact: Option<String>,
    /// Serve Prometheus metrics at /metrics on this address
    #[arg(long, env = "BARE_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<String>,
    /// Turn the rate limits off, for tests and benchmarks
    #[arg(long, env = "BARE_NO_RATE_LIMITS", value_parser = BoolishValueParser::new())]
    no_rate_limits: bool,
    #[command(flatten)]
    certificate: Certificate,
}

#[derive(Args)]
#[command(next_help_heading = "HTTPS")]
struct Certificate {
    /// Get and renew a certificate for this name, accepting the authority's terms; its port 443 must lead here
    #[arg(long, env = "BARE_DOMAIN", value_name = "NAME", value_parser = values::domain)]
    domain: Option<String>,
    /// The authority to ask
    #[arg(long, env = "BARE_ACME_DIRECTORY", value_name = "URL", default_value = Acme::LETS_ENCRYPT, requires = "domain", value_parser = values::https_url)]
    acme_directory: String,
    /// A PEM file with the root of a private authority's own HTTPS
    #[arg(long, env = "BARE_ACME_ROOT", value_name = "FILE", requires = "domain")]
    acme_root: Option<PathBuf>,
    /// Use the certificate chain in this PEM file instead; it is read again when it changes
    #[arg(long, env = "BARE_TLS_CERT", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The PEM file of its private key [default: the same file]
    #[arg(long, env = "BARE_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl Serve {
    pub async fn run(self) -> Result<(), String> {
        let stop = stop_signal().map_err(|error| format!("cannot watch for signals: {error}"))?;
        // Each stream is a descriptor, and the usual soft limit is 1,024.
        let _ = rlimit::increase_nofile_limit(u64::MAX);
        if self.no_rate_limits {
            log::warn!("rate limits are off: anyone can guess passwords and flood this server");
        }

        let https = self.certificate.https(&self.data.folder)?;
        let server = Server::open(self.settings(self.data.storage()?)).await.map_err(self.data.unusable())?;
        if self.data.database_url.is_some()
            && server.has_accounts().await == Some(false)
            && read_users(&Storage::Folder(self.data.folder.clone())).is_ok_and(|users| !users.is_empty())
        {
            log::warn!(
                "the database is empty and the data folder has accounts; to keep them, stop and run `bare-server move`"
            );
        }
        let scheme = if https.is_some() { "https" } else { "http" };
        let (app, address) = match &self.listen {
            Some(address) => bind("--listen", address).await?,
            None if https.is_none() => bind("--listen", "127.0.0.1:8080").await?,
            None if Socket::new(Domain::IPV6, Type::STREAM, None).is_ok() => bind("--listen", "[::]:443").await?,
            None => bind("--listen", "0.0.0.0:443").await?,
        };
        let mut greeting = format!("listening on {scheme}://{address}\n");
        let mut metrics = None;
        if let Some(address) = &self.metrics_listen {
            let (listener, address) = bind("--metrics-listen", address).await?;
            greeting += &format!("metrics at http://{address}/metrics\n");
            metrics = Some(listener);
        }
        if !self.open_registration
            && server.has_accounts().await == Some(false)
            && let Some(invite) = server.invite().await
        {
            // A server that listens on every address does not know by which name people reach it.
            let host =
                self.certificate.domain.or_else(|| (!address.ip().is_unspecified()).then(|| address.to_string()));
            let link = host.map(|host| format!("{scheme}://{host}/#invite=")).unwrap_or_default();
            greeting += &format!("register with this invite: {link}{invite}\n");
        }
        // Nobody may be reading, and that is no reason to stop.
        let _ = io::stdout().write_all(greeting.as_bytes());
        server.serve(Listeners { app, https, metrics }, stop).await;
        Ok(())
    }

    fn settings(&self, storage: Storage) -> Settings {
        Settings {
            open_registration: self.open_registration,
            rate_limits: !self.no_rate_limits,
            trusted_proxies: self.trusted_proxy.clone(),
            quota_bytes: u64::from(self.quota_mib) << 20,
            push: Some(PushSettings { contact: self.push_contact.clone(), ..PushSettings::default() }),
            ..Settings::new(storage)
        }
    }
}

impl Certificate {
    fn https(&self, data: &Path) -> Result<Option<Https>, String> {
        if let Some(chain) = &self.tls_cert {
            return Https::from_files(chain, self.tls_key.as_ref().unwrap_or(chain)).map(Some);
        }
        let Some(domain) = &self.domain else { return Ok(None) };
        let (directory, root, folder) = (&self.acme_directory, self.acme_root.as_deref(), &data.join("acme"));
        Https::from_acme(Acme { domain, directory, root, folder }).map(Some)
    }
}

async fn bind(flag: &str, address: &str) -> Result<(TcpListener, SocketAddr), String> {
    let bound = async {
        let address = tokio::net::lookup_host(address.trim()).await?.next().ok_or(ErrorKind::AddrNotAvailable)?;
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        socket.set_reuse_address(cfg!(unix))?;
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        // After a restart every device connects at once.
        socket.listen(4096)?;
        let listener = TcpListener::from_std(socket.into())?;
        listener.local_addr().map(|address| (listener, address))
    };
    bound.await.map_err(|error| {
        let cure = match error.kind() {
            ErrorKind::PermissionDenied => {
                "grant CAP_NET_BIND_SERVICE, as the systemd unit does, or give a port above 1023"
            }
            ErrorKind::AddrInUse => "stop what is there, or give another port",
            _ => "give an address of this machine and a port, such as 127.0.0.1:8080,",
        };
        format!("cannot listen on {address}: {error}; {cure} with {flag}")
    })
}
