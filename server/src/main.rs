//! The program. Its commands are in `cli`, and the server is the library beside it.

mod cli;

use std::{process::ExitCode, thread};

use clap::Parser;
use tokio::runtime::Builder;

/// Much of a send's memory is taken on one thread and freed on another, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // The libraries' own lines can hold an address or a header, so no level lets them through.
    let level = std::env::var("BARE_LOG").ok().and_then(|level| level.trim().parse().ok());
    let level = level.unwrap_or(log::LevelFilter::Info);
    env_logger::Builder::new().filter_module("bare_server", level).format_target(false).init();

    // The store's writer has a thread of its own. Leaving it a core spares both many switches.
    let workers = thread::available_parallelism().map_or(1, |cores| cores.get() - 1).max(1);
    // Looking for new requests between deliveries, four times as often as usual, keeps the writer fed.
    let runtime = Builder::new_multi_thread().worker_threads(workers).event_interval(15).enable_all().build();
    match runtime.expect("threads can be started").block_on(cli::Command::parse().run()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            eprintln!("error: {reason}");
            ExitCode::FAILURE
        }
    }
}
