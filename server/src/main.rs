//! The program. Its commands are in `cli`, and the server is the library beside it.

mod cli;

use std::process::ExitCode;

use clap::Parser;

#[tokio::main]
async fn main() -> ExitCode {
    // The libraries' own lines can hold an address or a header, so no level lets them through.
    let level = std::env::var("BARE_LOG").ok().and_then(|level| level.trim().parse().ok());
    let level = level.unwrap_or(log::LevelFilter::Info);
    env_logger::Builder::new().filter_module("bare_server", level).format_target(false).init();

    match cli::Command::parse().run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            eprintln!("error: {reason}");
            ExitCode::FAILURE
        }
    }
}
