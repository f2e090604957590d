//! The command line.

use std::{
    io::{self, Write},
    net::{IpAddr, SocketAddr},
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, UNIX_EPOCH},
};

use bare_protocol::Nick;
use bare_server::{DataError, Order, PushSettings, Server, Settings, Storage, back_up, read_invite, read_users};
use clap::{Args, Parser, builder::BoolishValueParser};
use ipnet::IpNet;
use tokio::net::{TcpListener, TcpSocket};

/// The server of Bare, an end-to-end-encrypted messenger.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run the relay and serve the web app
    Serve(Serve),
    /// Print the code that registering needs
    Invite {
        #[command(flatten)]
        folder: Folder,
        /// Make a new code first; the old one stops working
        #[arg(long)]
        replace: bool,
    },
    /// List the accounts
    Users(Folder),
    /// Delete an account for good; its nick is never given out again
    RemoveUser {
        #[command(flatten)]
        folder: Folder,
        /// Whose
        #[arg(value_parser = nick)]
        nick: Nick,
    },
    /// Copy the data, even of a running server, to a new folder that works as --data
    Backup {
        #[command(flatten)]
        source: Folder,
        /// The folder to create
        dest: PathBuf,
    },
}

#[derive(Args)]
struct Folder {
    /// The folder for everything that the server stores
    #[arg(long, env = "BARE_DATA", value_name = "DIR", default_value = "./bare-data")]
    data: PathBuf,
}

#[derive(Args)]
struct Serve {
    /// Where to listen; port 0 picks a free one
    #[arg(long, env = "BARE_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,
    #[command(flatten)]
    folder: Folder,
    /// Let anyone register, without the invite
    #[arg(long, env = "BARE_OPEN_REGISTRATION", value_parser = BoolishValueParser::new())]
    open_registration: bool,
    /// Believe X-Forwarded-For from these addresses or networks
    #[arg(long, env = "BARE_TRUSTED_PROXY", value_name = "ADDR", value_delimiter = ',', value_parser = network)]
    trusted_proxy: Vec<IpNet>,
    /// How much of one sender's mail may wait in queues
    #[arg(long, env = "BARE_QUOTA_MIB", value_name = "MIB", default_value_t = Settings::QUOTA_MIB, value_parser = clap::value_parser!(u32).range(1..))]
    quota_mib: u32,
    /// Where push services can reach you, as a mailto: or https: URI [default: the app's origin]
    #[arg(long, env = "BARE_PUSH_CONTACT", value_name = "URI", value_parser = contact)]
    push_contact: Option<String>,
    /// Turn the rate limits off, for tests and benchmarks
    #[arg(long, env = "BARE_NO_RATE_LIMITS", value_parser = BoolishValueParser::new())]
    no_rate_limits: bool,
}

#[tokio::main]
async fn main() -> ExitCode {
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("BARE_LOG", "info")).format_target(false).init();
    let outcome = match Command::parse() {
        Command::Serve(options) => serve(options).await,
        Command::Invite { folder: Folder { data }, replace } => invite(&data, replace).await.map_err(unusable(&data)),
        Command::Users(Folder { data }) => users(&data).map_err(unusable(&data)),
        Command::RemoveUser { folder: Folder { data }, nick } => remove_user(&data, nick).await,
        Command::Backup { source: Folder { data }, dest } => {
            back_up(&data, &dest).map_err(|error| format!("cannot back up the data folder {}: {error}", data.display()))
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            log::error!("{reason}");
            ExitCode::FAILURE
        }
    }
}

async fn invite(data: &Path, replace: bool) -> Result<(), DataError> {
    let mut invite = read_invite(data)?;
    if replace {
        Order::ReplaceInvite.carry_out(Storage::Folder(data.into())).await?;
        invite = read_invite(data)?;
    }
    Ok(writeln!(io::stdout(), "{invite}")?)
}

fn users(data: &Path) -> Result<(), DataError> {
    let day =
        |time: u64| humantime::format_rfc3339(UNIX_EPOCH + Duration::from_millis(time)).to_string()[..10].to_owned();
    let mut table = format!("{:32}  {:10}  {:10}  DEVICES\n", "NICK", "REGISTERED", "LAST SEEN");
    for user in read_users(data)? {
        let (registered, seen) = (day(user.created_at), user.last_seen.map_or("-".into(), day));
        table += &format!("{:32}  {registered}  {seen:10}  {}\n", user.nick.as_str(), user.devices);
    }
    // The reader may be `head`.
    let _ = io::stdout().write_all(table.as_bytes());
    Ok(())
}

async fn remove_user(data: &Path, nick: Nick) -> Result<(), String> {
    if !read_users(data).map_err(unusable(data))?.iter().any(|user| user.nick == nick) {
        return Err(format!("nobody has the nick {nick}; `bare-server users` lists the accounts"));
    }
    Order::RemoveUser(nick).carry_out(Storage::Folder(data.into())).await.map_err(unusable(data))
}

fn unusable(data: &Path) -> impl Fn(DataError) -> String {
    move |error| format!("cannot use the data folder {}: {error}", data.display())
}

async fn serve(options: Serve) -> Result<(), String> {
    let Serve { listen, folder: Folder { data }, open_registration, .. } = options;
    let stop = stop_signal().map_err(|error| format!("cannot watch for signals: {error}"))?;
    // Each stream is a descriptor, and the usual soft limit is 1,024.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    if options.no_rate_limits {
        log::warn!("rate limits are off: anyone can guess passwords and flood this server");
    }

    let settings = Settings {
        open_registration,
        rate_limits: !options.no_rate_limits,
        trusted_proxies: options.trusted_proxy,
        quota_bytes: u64::from(options.quota_mib) << 20,
        push: Some(PushSettings { contact: options.push_contact, ..PushSettings::default() }),
        ..Settings::new(Storage::Folder(data.clone()))
    };
    let server = Server::open(settings).await.map_err(unusable(&data))?;
    let bound = bind(&listen).await;
    let (listener, address) =
        bound.map_err(|error| format!("cannot listen on {listen}: {error}; choose another address with --listen"))?;

    let mut greeting = format!("listening on http://{address}\n");
    if !open_registration
        && server.has_accounts().await == Some(false)
        && let Some(invite) = server.invite().await
    {
        greeting += &format!("register with this invite: http://{address}/#invite={invite}\n");
    }
    // Nobody may be reading, and that is no reason to stop.
    let _ = io::stdout().write_all(greeting.as_bytes());
    server.serve(listener, stop).await;
    Ok(())
}

async fn bind(address: &str) -> io::Result<(TcpListener, SocketAddr)> {
    let address = tokio::net::lookup_host(address).await?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    // After a restart every device connects at once.
    let listener = socket.listen(4096)?;
    listener.local_addr().map(|address| (listener, address))
}

fn nick(text: &str) -> Result<Nick, bare_protocol::Malformed> {
    text.trim().trim_start_matches('@').to_lowercase().parse()
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    let single = text.parse().map(|address: IpAddr| address.to_canonical().into());
    single.or(text.parse()).or(Err("expected an address such as 127.0.0.1, or a network such as 10.0.0.0/8"))
}

fn contact(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        uri if uri.contains([' ', ',']) => Err("expected a single URI"),
        uri if uri.starts_with("https://") || uri.starts_with("mailto:") => Ok(uri.into()),
        address if address.contains('@') && !address.contains(':') => Ok(format!("mailto:{address}")),
        _ => Err("expected mailto:you@example.org or https://example.org"),
    }
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
