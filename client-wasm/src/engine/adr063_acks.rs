//! ADR-063: ids gather in a set and are acknowledged in batches.
//!
//! Acks share the account's write bucket. One for each envelope would let a flood of messages empty it, and the person
//! could then not even leave the room that floods them.

use bare_protocol::{
    MessageId,
    limits::{ACK_IDS, ACK_INTERVAL, DEVICES},
};

/// The place in a body that one id takes: 26 characters, quotes and a comma.
const SLOT_BYTES: usize = 29;

/// Dropping it is signing out (63.4): the timer and the set go with it.
#[derive(Default)]
pub struct Acks {
    /// A sorted set. Ids arrive nearly in order, so inserting moves little.
    stored: Vec<MessageId>,
    malformed: Vec<String>,
    /// What the server asks for, which grows with the account's open streams (63.5).
    interval: u64,
    timer_started: Option<u64>,
    in_flight: bool,
}

impl Acks {
    /// Only for ids whose transaction has committed (63.2): the device now holds the only copy.
    pub fn gather(&mut self, ids: Vec<MessageId>) {
        for id in ids {
            if let Err(at) = self.stored.binary_search(&id) {
                self.stored.insert(at, id);
            }
        }
    }

    /// An envelope too malformed to store would otherwise return for ever.
    pub fn gather_malformed(&mut self, id: String) {
        if slots(&id) <= ACK_IDS && self.malformed.len() < ACK_IDS && !self.malformed.contains(&id) {
            self.malformed.push(id);
        }
    }

    pub fn set_interval(&mut self, interval: u64) {
        self.interval = interval.min(ACK_INTERVAL * DEVICES as u64);
    }

    /// The batch to send now, if one is due (63.1). It leaves the set at once, so a failed request drops it (63.3).
    pub fn take_due(&mut self, now: u64) -> Option<Vec<String>> {
        if self.in_flight || (self.stored.is_empty() && self.malformed.is_empty()) {
            return None;
        }
        // The timer starts with the first id, so a reload or a new leading tab also keeps the interval.
        self.timer_started.get_or_insert(now);
        self.deadline().filter(|&deadline| deadline <= now)?;
        (self.timer_started, self.in_flight) = (None, true);

        let (mut batch, mut room) = (Vec::new(), ACK_IDS);
        while let Some(id) = self.malformed.pop_if(|id| slots(id) <= room) {
            room -= slots(&id);
            batch.push(id);
        }
        batch.extend(self.stored.drain(..room.min(self.stored.len())).map(|id| id.to_string()));
        Some(batch)
    }

    /// The request has ended, well or badly. The next timer starts no sooner, so a slow one cannot crowd the next.
    pub fn finished(&mut self) {
        self.in_flight = false;
    }

    pub fn deadline(&self) -> Option<u64> {
        self.timer_started.map(|started| started + self.interval.max(ACK_INTERVAL))
    }
}

fn slots(id: &String) -> usize {
    (crate::to_json(id).len() + 1).div_ceil(SLOT_BYTES)
}
