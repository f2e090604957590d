//! One server and the devices around it.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use bare_protocol::Nick;
use bare_server::Settings;

use super::{Device, MINUTE, Peer, Room, SECOND, Tab, nick, relay::Relay, runtime};
use crate::checks::AccountPace;

/// How much of the trace a failed scenario prints.
const TRACE_LINES: usize = 300;

/// A thread has one at a time.
pub struct World {
    pub relay: Rc<Relay>,
    pub devices: RefCell<Vec<Rc<Device>>>,
    paces: RefCell<HashMap<Nick, Rc<AccountPace>>>,
}

impl World {
    /// With every limit of a real server.
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(configure: impl FnOnce(&mut Settings)) -> Self {
        runtime::start(0, true);
        Self::on_this_runtime(configure)
    }

    pub fn on_this_runtime(configure: impl FnOnce(&mut Settings)) -> Self {
        let relay = Rc::new(Relay::new(configure));
        let ticking = relay.clone();
        runtime::spawn(async move {
            loop {
                runtime::sleep(2 * SECOND).await;
                ticking.tick();
            }
        });
        Self { relay, devices: RefCell::default(), paces: RefCell::default() }
    }

    /// A fresh browser profile, in which this person will sign in.
    pub fn device(&self, name: &str) -> Rc<Device> {
        let (nick, mut devices) = (nick(name), self.devices.borrow_mut());
        let name = format!("{name}{}", 1 + devices.iter().filter(|device| device.nick == nick).count());
        let pace = self.paces.borrow_mut().entry(nick).or_default().clone();
        devices.push_mut(Rc::new(Device::new(nick, name, self.relay.clone(), pace))).clone()
    }

    /// A tab on a new device, signed in and online.
    #[track_caller]
    pub fn join(&self, name: &str) -> Tab {
        let tab = self.device(name).open_tab();
        tab.sign_in();
        tab
    }

    /// Alice, Bob, and a room of hers that both have settled into.
    pub fn pair_in_a_room(&self) -> (Tab, Tab, Room) {
        let (alice, bob) = (self.join("alice"), self.join("bob"));
        let room = alice.create_room(&["bob"]);
        self.settle();
        (alice, bob, room)
    }

    /// Someone signed in without a client, on a device that never connects.
    pub fn peer(&self, name: &str) -> Peer {
        self.login(name).with_device()
    }

    /// The same without a device.
    pub fn login(&self, name: &str) -> Peer {
        Peer::with_token(&self.relay, nick(name), Peer::log_in(&self.relay, nick(name)))
    }

    /// Ends the device's login, as changing the password elsewhere does.
    pub fn revoke(&self, device: &Device) {
        let token = device.account().and_then(|account| account.token);
        runtime::note(format_args!("{}'s login is revoked", device.name));
        Peer::with_token(&self.relay, device.nick, token).request("POST", "logout", serde_json::Value::Null);
    }

    pub fn run(&self, milliseconds: u64) {
        runtime::run(milliseconds, || false);
    }

    /// Lets a long time pass without pings or timers.
    pub fn skip(&self, milliseconds: u64) {
        self.run(0);
        runtime::skip(milliseconds);
        self.relay.tick();
    }

    /// Returns how long it took.
    #[track_caller]
    pub fn until(&self, condition: impl FnMut() -> bool) -> u64 {
        let start = runtime::now();
        assert!(runtime::run(10 * MINUTE, condition), "it never happens");
        runtime::now() - start
    }

    /// Runs until no device that has a tab open has anything left to receive, send or repair.
    #[track_caller]
    pub fn settle(&self) {
        let deadline = runtime::now() + 15 * MINUTE;
        self.run(SECOND);
        while let Some(unfinished) = self.unfinished() {
            assert!(runtime::now() < deadline, "check 6: {unfinished}");
            self.run(3 * SECOND);
        }
    }

    pub fn unfinished(&self) -> Option<String> {
        let describe = |device: &Rc<Device>| Some(format!("{} never finishes {}", device.name, device.unfinished()?));
        self.devices.borrow().iter().find_map(describe)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        runtime::drop_all_tasks();
        if std::thread::panicking() {
            let trace = runtime::take_trace();
            let shown = if std::env::var_os("BARE_SEED").is_some() { usize::MAX } else { TRACE_LINES };
            trace[trace.len().saturating_sub(shown)..].iter().for_each(|line| println!("{line}"));
        }
    }
}
