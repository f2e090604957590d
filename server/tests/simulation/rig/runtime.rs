//! One thread's executor, clock and dice. Time moves only when no task can, so hours pass in a moment.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, VecDeque},
    future::poll_fn,
    ops::RangeInclusive,
    rc::Rc,
    sync::{Arc, Mutex},
    task::{Context, Poll, Wake, Waker},
};

use futures_util::future::LocalBoxFuture;

/// More polls than this at one instant is a loop that never waits.
const POLLS_PER_INSTANT: u32 = 200_000;

thread_local! {
    static RUNTIME: RefCell<Runtime> = RefCell::default();
}

#[derive(Default)]
struct Runtime {
    now: u64,
    dice: fastrand::Rng,
    /// Numbers tasks and timers, which is what breaks ties.
    serial: u64,
    tasks: BTreeMap<u64, Task>,
    woken: Arc<Mutex<Vec<u64>>>,
    ready: VecDeque<u64>,
    timers: BTreeMap<(u64, u64), Waker>,
    after_poll: Vec<Box<dyn FnOnce()>>,
    trace: Option<Vec<String>>,
}

struct Task {
    future: LocalBoxFuture<'static, ()>,
    process: Option<Rc<Process>>,
    waker: Waker,
}

struct Alarm(u64, Arc<Mutex<Vec<u64>>>);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.1.lock().unwrap().push(self.0);
    }
}

/// Tasks that stop and die together, as those of a page do.
#[derive(Default)]
pub struct Process {
    paused: Cell<bool>,
    dead: Cell<bool>,
}

impl Process {
    pub fn spawn(self: &Rc<Self>, future: LocalBoxFuture<'static, ()>) {
        add_task(future, Some(self.clone()));
    }

    pub fn set_paused(self: &Rc<Self>, paused: bool) {
        self.paused.set(paused);
        self.wake_all();
    }

    pub fn kill(self: &Rc<Self>) {
        self.dead.set(true);
        self.wake_all();
    }

    pub fn is_dead(&self) -> bool {
        self.dead.get()
    }

    fn wake_all(self: &Rc<Self>) {
        let is_ours = |task: &&Task| task.process.as_ref().is_some_and(|process| Rc::ptr_eq(process, self));
        RUNTIME.with_borrow(|it| it.tasks.values().filter(is_ours).for_each(|task| task.waker.wake_by_ref()));
    }
}

pub fn start(seed: u64, traced: bool) {
    RUNTIME.set(Runtime { dice: fastrand::Rng::with_seed(seed), trace: traced.then(Vec::new), ..Runtime::default() });
}

pub fn drop_all_tasks() {
    drop(RUNTIME.with_borrow_mut(|it| (std::mem::take(&mut it.tasks), std::mem::take(&mut it.after_poll))));
}

/// Milliseconds since the world began.
pub fn now() -> u64 {
    RUNTIME.with_borrow(|it| it.now)
}

pub fn dice<T>(roll: impl FnOnce(&mut fastrand::Rng) -> T) -> T {
    RUNTIME.with_borrow_mut(|it| roll(&mut it.dice))
}

pub fn between(range: RangeInclusive<u64>) -> u64 {
    dice(|dice| dice.u64(range))
}

pub fn chance(percent: u64) -> bool {
    percent > 0 && between(1..=100) <= percent
}

pub fn pick<T: Clone>(items: &[T]) -> Option<T> {
    dice(|dice| dice.choice(items).cloned())
}

/// Adds a line to the trace, if one is kept.
pub fn note(line: std::fmt::Arguments) {
    RUNTIME.with_borrow_mut(|Runtime { now, trace, .. }| {
        trace.iter_mut().for_each(|trace| trace.push(format!("{:5}.{:03} {line}", *now / 1000, *now % 1000)))
    });
}

pub fn take_trace() -> Vec<String> {
    RUNTIME.with_borrow_mut(|it| it.trace.take().unwrap_or_default())
}

/// For what goes on whatever becomes of a page: the network, the server, the disk.
pub fn spawn(future: impl Future<Output = ()> + 'static) {
    add_task(Box::pin(future), None);
}

/// Runs `action` as soon as the present task gives way.
pub fn after_poll(action: impl FnOnce() + 'static) {
    RUNTIME.with_borrow_mut(|it| it.after_poll.push(Box::new(action)));
}

pub async fn sleep(milliseconds: u64) {
    struct Timer((u64, u64));

    impl Drop for Timer {
        fn drop(&mut self) {
            RUNTIME.with_borrow_mut(|it| it.timers.remove(&self.0));
        }
    }

    let (timer, mut armed) = (Timer((now() + milliseconds, next_serial())), false);
    let rung = |context: &mut Context| {
        RUNTIME.with_borrow_mut(|it| {
            if std::mem::replace(&mut armed, true) && !it.timers.contains_key(&timer.0) {
                return Poll::Ready(());
            }
            it.timers.insert(timer.0, context.waker().clone());
            Poll::Pending
        })
    };
    poll_fn(rung).await;
}

/// Moves the clock and runs nothing, as if every machine had been asleep.
pub fn skip(milliseconds: u64) {
    RUNTIME.with_borrow_mut(|it| it.now += milliseconds);
}

/// Runs until `is_done`, or for `limit` milliseconds. Says which.
pub fn run(limit: u64, mut is_done: impl FnMut() -> bool) -> bool {
    let (deadline, mut polls, mut instant) = (now() + limit, 0, now());
    loop {
        while poll_next() {
            polls = if std::mem::replace(&mut instant, now()) == instant { polls + 1 } else { 0 };
            assert!(polls < POLLS_PER_INSTANT, "something spins without waiting");
        }
        if is_done() {
            return true;
        }
        if !RUNTIME.with_borrow_mut(|it| it.ring_next_timer(deadline)) {
            return false;
        }
    }
}

impl Runtime {
    fn ring_next_timer(&mut self, deadline: u64) -> bool {
        let timer = self.timers.first_entry().filter(|timer| timer.key().0 <= deadline);
        self.now = self.now.max(timer.as_ref().map_or(deadline, |timer| timer.key().0));
        timer.map(|timer| timer.remove().wake()).is_some()
    }

    fn next_ready(&mut self) -> Option<u64> {
        // The server wakes streams in the order of a hash map, which differs from run to run.
        let mut woken = self.woken.lock().unwrap();
        woken.sort_unstable();
        self.ready.extend(woken.drain(..));
        self.ready.pop_front()
    }
}

fn next_serial() -> u64 {
    RUNTIME.with_borrow_mut(|it| {
        it.serial += 1;
        it.serial
    })
}

fn add_task(future: LocalBoxFuture<'static, ()>, process: Option<Rc<Process>>) {
    let number = next_serial();
    RUNTIME.with_borrow_mut(|it| {
        let waker = Waker::from(Arc::new(Alarm(number, it.woken.clone())));
        waker.wake_by_ref();
        it.tasks.insert(number, Task { future, process, waker });
    });
}

fn poll_next() -> bool {
    let Some(number) = RUNTIME.with_borrow_mut(Runtime::next_ready) else { return false };
    let Some(mut task) = RUNTIME.with_borrow_mut(|it| it.tasks.remove(&number)) else { return true };
    let is_dead = |task: &Task| task.process.as_ref().is_some_and(|process| process.is_dead());
    let is_paused = task.process.as_ref().is_some_and(|process| process.paused.get());
    let has_ended =
        !is_dead(&task) && !is_paused && task.future.as_mut().poll(&mut Context::from_waker(&task.waker)).is_ready();
    if !has_ended && !is_dead(&task) {
        RUNTIME.with_borrow_mut(|it| it.tasks.insert(number, task));
    }
    RUNTIME.with_borrow_mut(|it| std::mem::take(&mut it.after_poll)).into_iter().for_each(|action| action());
    true
}
