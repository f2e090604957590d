//! Loads a server on loopback and prints each figure after its name. `scripts/bench server` runs it on Bare and on its peers.

mod connection;
mod dialect;
mod process;

use std::{
    cell::{Cell, RefCell},
    panic,
    process::exit,
    rc::Rc,
    thread,
    time::Duration,
};

use clap::{Parser, ValueEnum};
use tokio::{
    sync::OnceCell,
    task::{JoinSet, LocalSet, spawn_blocking, spawn_local},
    time::{Instant, sleep},
};

use self::{
    connection::Connection,
    dialect::{Dialect, Listener, Route, Target},
    process::Process,
};

/// Time for the senders to connect before the first paced send is due.
const LEAD: Duration = Duration::from_millis(50);
/// Until threads and connections have started, and the acks are in full flow.
const WARM_UP: Duration = Duration::from_secs(4);
const SENDERS: usize = 64;
const IDLE_STREAMS: usize = 4000;

#[derive(Parser)]
struct Options {
    dialect: Dialect,
    port: u16,
    /// The server's process, whose memory and processor time are read
    pid: u32,
    /// Done in this order
    #[arg(required = true)]
    works: Vec<Work>,
    /// How long each exchange is timed. The default takes in one of the server's rounds of tidying
    #[arg(long, default_value_t = 10)]
    seconds: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Work {
    /// Sends a second, each delivered to three of 600 streams
    Direct,
    /// The same with a million deliveries queued for absent devices
    Queued,
    /// Deliveries a second in a room of 100
    Room,
    /// The 99th percentile from send to delivery at 1,000 sends a second, in milliseconds
    Latency,
    /// KiB of memory for each of 4,000 idle streams
    Idle,
    /// Envelopes a second from a queue of 20,000
    Backlog,
}

/// What the streams have received.
struct Tally {
    epoch: Instant,
    delivered: Cell<usize>,
    /// In microseconds.
    delays: RefCell<Vec<u32>>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // A figure means nothing once any task has failed.
    panic::set_hook(Box::new(|failure| {
        eprintln!("{failure}");
        exit(1);
    }));
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    LocalSet::new().run_until(measure(Options::parse())).await;
}

async fn measure(Options { dialect, port, pid, works, seconds }: Options) {
    let (target, server) = (Target { dialect, port }, Process(pid));
    let tally = Rc::new(Tally { epoch: Instant::now(), delivered: Cell::new(0), delays: RefCell::default() });
    let connect = async |(routes, listeners): (Rc<[Route]>, _)| {
        listen(target, listeners, &tally).await;
        routes
    };
    // Returns sends a second, and the server's microseconds of processor time for each.
    let exchange = async |routes: Rc<[Route]>, copies, gap| {
        let mut figures = (0.0, 0.0);
        for duration in [WARM_UP, Duration::from_secs(seconds)] {
            tally.reset();
            let (start, busy) = (Instant::now(), server.busy());
            let sent = send(target, routes.clone(), &tally, gap, move |_| start.elapsed() < duration).await;
            tally.reaches(sent * copies).await;
            let (sent, busy) = (sent as f64, (server.busy() - busy).as_micros() as f64);
            figures = (sent / start.elapsed().as_secs_f64(), busy / sent);
        }
        figures
    };
    let connected = OnceCell::new();
    let pairs = async || connected.get_or_init(async || connect(target.direct("pair", 600).await).await).await.clone();
    for work in works {
        match work {
            Work::Direct => {
                let (rate, cost) = exchange(pairs().await, 3, None).await;
                println!("direct {rate}\ndirect-cpu {cost}");
            }
            Work::Queued => {
                send(target, target.direct("absent", 64).await.0, &tally, None, |sent| sent * 3 < 1_000_000).await;
                println!("queued {}", exchange(pairs().await, 3, None).await.0);
            }
            Work::Room => {
                let (rate, cost) = exchange(connect(target.room(100).await).await, 99, None).await;
                println!("room {}\nroom-cpu {}", rate * 99.0, cost / 99.0);
            }
            Work::Latency => {
                exchange(pairs().await, 3, Some(Duration::from_millis(1))).await;
                let mut delays = tally.delays.take();
                let rank = delays.len() * 99 / 100;
                println!("latency {}", f64::from(*delays.select_nth_unstable(rank).1) / 1000.0);
            }
            Work::Idle => {
                let (listeners, before) = (target.idle(IDLE_STREAMS).await, server.resident_kib());
                listen(target, listeners, &tally).await;
                sleep(Duration::from_millis(500)).await;
                println!("idle {}", (server.resident_kib() - before) / IDLE_STREAMS as f64);
            }
            Work::Backlog => {
                let (routes, listeners) = target.room(2).await;
                let sent = send(target, routes, &tally, None, |sent| sent < 20_000).await;
                tally.reset();
                let start = Instant::now();
                listen(target, listeners, &tally).await;
                tally.reaches(sent).await;
                println!("backlog {}", sent as f64 / start.elapsed().as_secs_f64());
            }
        }
    }
}

/// Sends flat out, or one message every `gap`, and returns how many. A message carries the time when it was due.
async fn send(
    target: Target,
    routes: Rc<[Route]>,
    tally: &Tally,
    gap: Option<Duration>,
    go_on: impl Fn(usize) -> bool + Copy + 'static,
) -> usize {
    let (sent, epoch, start) = (Rc::new(Cell::new(0)), tally.epoch, Instant::now() + LEAD);
    let mut senders = JoinSet::new();
    for _ in 0..SENDERS {
        let (routes, sent) = (routes.clone(), sent.clone());
        senders.spawn_local(async move {
            let mut connection = Connection::open(target.port).await;
            while go_on(sent.get()) {
                let number = sent.replace(sent.get() + 1);
                let due = gap.map_or_else(Instant::now, |gap| start + gap * number as u32);
                if gap.is_some() {
                    // Tokio's timer would be up to a millisecond late, which is as much as is being measured.
                    spawn_blocking(move || thread::sleep(due - Instant::now())).await.unwrap();
                }
                routes[number % routes.len()].send(&mut connection, (due - epoch).as_micros() as u64).await;
            }
        });
    }
    senders.join_all().await;
    sent.get()
}

/// Opens the streams. On Bare each also acknowledges, at the interval that the server asks for.
async fn listen(target: Target, listeners: Vec<Listener>, tally: &Rc<Tally>) {
    for listener in listeners {
        let (mut stream, tally) = (listener.open(target).await, tally.clone());
        let unacknowledged = Rc::new(RefCell::new(Vec::new()));
        if target.dialect == Dialect::Bare {
            spawn_local(acknowledge(target, listener, unacknowledged.clone()));
        }
        spawn_local(async move {
            loop {
                let line = stream.line().await;
                let Some(due) = dialect::stamp_in(line) else { continue };
                tally.delays.borrow_mut().push((tally.epoch.elapsed().as_micros() as u64 - due) as u32);
                tally.delivered.set(tally.delivered.get() + 1);
                unacknowledged.borrow_mut().extend(target.id_in(line));
            }
        });
    }
}

async fn acknowledge(target: Target, listener: Listener, unacknowledged: Rc<RefCell<Vec<String>>>) {
    let (mut connection, mut interval) = (None, fastrand::u64(..2000));
    loop {
        sleep(Duration::from_millis(interval)).await;
        interval = interval.max(2000);
        // The server would close it in time.
        connection.take_if(|_| unacknowledged.borrow().is_empty());
        // These rates are far past what one ack in each interval can carry.
        for ids in unacknowledged.take().chunks(bare_protocol::limits::ACK_IDS) {
            let mut open = if let Some(open) = connection.take() { open } else { Connection::open(target.port).await };
            interval = listener.ack(&mut open, ids).await;
            connection = Some(open);
        }
    }
}

impl Tally {
    fn reset(&self) {
        self.delivered.set(0);
        self.delays.take();
    }

    async fn reaches(&self, expected: usize) {
        let start = Instant::now();
        while self.delivered.get() < expected {
            assert!(start.elapsed().as_secs() < 60, "only {} of {expected} were delivered", self.delivered.get());
            sleep(Duration::from_millis(1)).await;
        }
        assert_eq!(self.delivered.get(), expected);
    }
}
