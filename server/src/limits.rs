//! Token buckets, and which applies to what.

use std::{collections::HashMap, hash::Hash, net::IpAddr};

use bare_protocol::Nick;
use parking_lot::Mutex;

use crate::refusal::Refusal;

const MINUTE: u64 = 60_000;
const KEYS_PER_TABLE: usize = 100_000;

pub struct Limits {
    pub register: Buckets<IpAddr>,
    pub message: Buckets<Nick>,
    /// For quiet messages to oneself, so that what devices tell each other never holds up what a person types.
    pub sync: Buckets<Nick>,
    /// ADR-063: acks share it with every other change.
    pub write: Buckets<Nick>,
    login: Buckets<(IpAddr, Nick)>,
    guess: Buckets<IpAddr>,
}

impl Limits {
    pub fn new(enabled: bool) -> Self {
        Self {
            register: Buckets::new(enabled, 20, 60 * MINUTE / 20),
            message: Buckets::new(enabled, 10, MINUTE / 30),
            sync: Buckets::new(enabled, 10, MINUTE / 30),
            write: Buckets::new(enabled, 60, MINUTE / 60),
            login: Buckets::new(enabled, 10, 10 * MINUTE / 10),
            guess: Buckets::new(enabled, 100, 10 * MINUTE / 100),
        }
    }

    /// Draws on both of the buckets for signing in, or on neither.
    pub fn take_login(&self, address: IpAddr, nick: Nick, now: u64) -> Result<(), Refusal> {
        self.guess.take(address, now)?;
        self.login.take((address, nick), now).inspect_err(|_| self.guess.give_back(address))
    }

    /// A full bucket needs no entry, so an address is forgotten soon after its last use.
    pub fn forget_full(&self, now: u64) {
        self.register.forget_full(now);
        self.message.forget_full(now);
        self.sync.forget_full(now);
        self.write.forget_full(now);
        self.login.forget_full(now);
        self.guess.forget_full(now);
    }
}

/// A bucket for each key, kept as the time at which it will be full again.
pub struct Buckets<K> {
    enabled: bool,
    capacity: u64,
    ms_per_token: u64,
    full_at: Mutex<HashMap<K, u64>>,
}

impl<K: Hash + Eq> Buckets<K> {
    fn new(enabled: bool, capacity: u64, ms_per_token: u64) -> Self {
        Self { enabled, capacity, ms_per_token, full_at: Mutex::default() }
    }

    pub fn take(&self, key: K, now: u64) -> Result<(), Refusal> {
        if !self.enabled {
            return Ok(());
        }
        let mut table = self.full_at.lock();
        if table.len() >= KEYS_PER_TABLE {
            forget_fuller_half(&mut table);
        }
        let if_empty = now + self.capacity * self.ms_per_token;
        let full_at = table.entry(key).or_default();
        // The upper bound keeps a clock that was set back from locking anyone out.
        *full_at = (*full_at).clamp(now, if_empty);
        if *full_at + self.ms_per_token > if_empty {
            return Err(Refusal::rate_limited(*full_at + self.ms_per_token - if_empty));
        }
        *full_at += self.ms_per_token;
        Ok(())
    }

    fn give_back(&self, key: K) {
        self.full_at.lock().entry(key).and_modify(|full_at| *full_at = full_at.saturating_sub(self.ms_per_token));
    }

    fn forget_full(&self, now: u64) {
        self.full_at.lock().retain(|_, full_at| *full_at > now);
    }
}

/// Those who drew the most stay limited, however many new keys appear.
fn forget_fuller_half<K>(table: &mut HashMap<K, u64>) {
    let mut times: Vec<u64> = table.values().copied().collect();
    let median = *times.select_nth_unstable(table.len() / 2).1;
    table.retain(|_, full_at| *full_at > median);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_new_keys_neither_grows_the_table_nor_frees_a_drained_bucket() {
        let buckets = Buckets::new(true, 2, MINUTE);
        assert!(buckets.take(0, 0).and(buckets.take(0, 0)).is_ok());
        assert!((1..3 * KEYS_PER_TABLE).all(|key| buckets.take(key, 0).is_ok()));
        assert!(buckets.full_at.lock().len() <= KEYS_PER_TABLE);
        assert!(buckets.take(0, 0).is_err());
    }
}
