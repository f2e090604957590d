//! What the server does unasked: pings, saving what it noted in memory, retention and erasure.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use bare_protocol::limits;

use super::{Relay, devices::drop_device};
use crate::{
    refusal::Refusal,
    store::{Fault, Tx},
};

const DAY: u64 = 24 * 60 * 60 * 1000;
/// How long an unseen device or an unused token lasts.
pub const IDLE_LIFETIME: u64 = 90 * DAY;
/// A retired room key outlasts every envelope sealed under it.
const KEY_LIFETIME: u64 = limits::QUEUE_LIFETIME + DAY;
const SWEEP_INTERVAL: u64 = 60 * 60 * 1000;
/// How many devices, and how many tokens, one step removes. Sends wait meanwhile.
const REMOVALS_PER_STEP: usize = 200;
/// Long enough that most envelopes have had all of their acks, and so are deleted without ever being rewritten.
const TIDY_INTERVAL: u64 = 10_000;
const TIDYING_STEPS: usize = 128;
/// Half of the minute within which an acknowledged envelope must have left the files.
const ERASE_INTERVAL: u64 = 30_000;

/// When each chore was last done. One that fails stays due.
#[derive(Default)]
pub struct Schedule {
    swept: AtomicU64,
    tidied: AtomicU64,
    erased: AtomicU64,
}

impl Relay {
    pub async fn tick(self: &Arc<Self>) {
        let now = self.now();
        self.hub.ping_due(now);
        let Schedule { swept, tidied, erased } = &self.schedule;
        let is_due = |done: &AtomicU64, interval| now.abs_diff(done.load(Relaxed)) >= interval;

        if self.save(is_due(swept, SWEEP_INTERVAL)).await.is_ok_and(|has_swept| has_swept) {
            swept.store(now, Relaxed);
        }
        // An overloaded store would refuse one of so many steps in every round.
        let steps = if is_due(tidied, 2 * TIDY_INTERVAL) { 1 } else { TIDYING_STEPS };
        if is_due(tidied, TIDY_INTERVAL) && self.store.tidy(steps).await.is_ok() {
            tidied.store(now, Relaxed);
        }
        self.store.blobs.remove_discarded().await;
        if is_due(erased, ERASE_INTERVAL) && self.store.erase_deleted().await.is_ok() {
            erased.store(now, Relaxed);
            self.limits.forget_full(now);
        }
    }

    /// Leaves the files complete and erased.
    pub async fn finish(self: &Arc<Self>) -> Result<(), Refusal> {
        while self.has_unsaved() {
            self.save(false).await?;
        }
        self.store.tidy(1).await?;
        self.store.blobs.remove_discarded().await;
        self.store.erase_deleted().await
    }

    fn has_unsaved(&self) -> bool {
        !self.hub.unsaved_sightings().is_empty()
            || self.store.has_unsaved_uses()
            || (self.store.is_shared() && self.peers.has_news(self.now()))
    }

    /// Tells whether a sweep was finished.
    async fn save(self: &Arc<Self>, sweep: bool) -> Result<bool, Refusal> {
        if !sweep && !self.has_unsaved() {
            return Ok(false);
        }
        let relay = self.clone();
        let save = move |tx: &mut Tx| {
            let has_swept = sweep && relay.sweep(tx)?;
            if relay.store.is_shared() {
                relay.report_to_peers(tx);
            }
            let sightings = relay.hub.unsaved_sightings();
            sightings.iter().try_for_each(|(&device, &time)| tx.mark_seen(device, time))?;
            tx.after_commit(move || relay.hub.forget_sightings(&sightings));
            tx.save_session_uses()?;
            Ok(has_swept)
        };
        self.store.write(save).await
    }

    /// Tells whether it got to the end.
    fn sweep(&self, tx: &mut Tx) -> Result<bool, Fault> {
        let now = self.now();
        self.hub.sight_all(now);
        self.hub.connected().into_iter().for_each(|(_, token)| tx.touch_session(token, now));

        let idle_since = now.saturating_sub(IDLE_LIFETIME);
        let mut devices = tx.devices_last_seen_by(idle_since)?;
        devices.retain(|&(nick, device)| self.last_seen(nick, device, 0) <= idle_since);
        devices.iter().take(REMOVALS_PER_STEP).try_for_each(|&(nick, device)| drop_device(tx, nick, device))?;
        let tokens = tx.tokens_last_used_by(idle_since)?;
        tokens.iter().take(REMOVALS_PER_STEP).try_for_each(|&token| tx.revoke_session(token))?;

        tx.expire_uploads(now)?;
        tx.expire_keys_and_lost_rooms(now.saturating_sub(KEY_LIFETIME))?;
        let has_expired_all = tx.expire_envelopes(now.saturating_sub(limits::QUEUE_LIFETIME))?;
        Ok(has_expired_all && devices.len().max(tokens.len()) <= REMOVALS_PER_STEP)
    }
}
