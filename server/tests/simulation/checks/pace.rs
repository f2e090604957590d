//! Check 5: how often acks and read markers leave.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, VecDeque},
};

use crate::rig::{MINUTE, SECOND, runtime::now};

const LEAST_INTERVAL: u64 = 2 * SECOND;
const MARKER_INTERVAL: u64 = 10 * SECOND;
const HALF_THE_BUCKET: usize = 30;

/// What one tab has been told, and when it last acknowledged.
#[derive(Default)]
pub struct TabPace {
    term: Cell<u32>,
    interval: Cell<u64>,
    last_ack: Cell<Option<u64>>,
    last_marker: Cell<Option<u64>>,
}

impl TabPace {
    pub fn term(&self) -> u32 {
        self.term.get()
    }

    pub fn begin_term(&self) {
        self.term.set(self.term() + 1);
        self.told_anew();
        self.last_marker.take();
    }

    pub fn check_marker(&self) {
        let gap = self.last_marker.replace(Some(now())).map_or(u64::MAX, |last| now() - last);
        assert!(gap >= MARKER_INTERVAL, "check 5: a tab waits {gap} ms between read markers");
    }

    /// By the reply to an ack that left in this term.
    pub fn told(&self, term: u32, interval: u64) {
        if term == self.term() {
            self.interval.set(interval);
        }
    }

    /// By a `ready`, which may name any interval.
    pub fn told_anew(&self) {
        self.interval.set(0);
    }
}

#[derive(Default)]
pub struct AccountPace {
    last_by_device: RefCell<BTreeMap<String, u64>>,
    last_minute: RefCell<VecDeque<u64>>,
}

impl AccountPace {
    pub fn check_ack(&self, device: &str, tab: &TabPace, holds_lock: bool, server_started: u64) {
        let (now, asked) = (now(), tab.interval.get().max(LEAST_INTERVAL));
        let gap = |last: Option<u64>| last.map_or(u64::MAX, |last| now - last);
        let own_gap = gap(tab.last_ack.replace(Some(now)));
        assert!(own_gap >= asked, "check 5: a tab of {device} waits {own_gap} ms between acks, not {asked}");

        // A tab that has yet to learn of losing the lock cannot know what its successor does.
        if holds_lock {
            let gap = gap(self.last_by_device.borrow_mut().insert(device.into(), now));
            assert!(gap >= LEAST_INTERVAL, "check 5: {device} waits {gap} ms between acks");
        }

        let mut acks = self.last_minute.borrow_mut();
        // The bucket is in the server's memory, so earlier acks drew on another.
        acks.retain(|&at| at + MINUTE > now && at >= server_started);
        acks.push_back(now);
        // The devices' timers are not in step, so each may have one ack at either end of a minute.
        let most = HALF_THE_BUCKET + self.last_by_device.borrow().len();
        assert!(acks.len() <= most, "check 5: {device}'s account makes {} acks in a minute", acks.len());
    }
}
