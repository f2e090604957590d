//! Watches one device's commits, and keeps its own account of what they may do.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
};

use bare_client::{
    model::{Body, Entry},
    store::{End, Page, Reader, Span, Table, Transaction, Write},
};
use bare_protocol::{ChatId, Content, MessageId, Nick};

use crate::rig::at_once;

#[derive(Default)]
pub struct StorageAudit {
    /// Set while an archive is merged, whose messages are not unread.
    pub importing: Cell<bool>,
    seen: RefCell<Seen>,
    /// The text behind each attempt's id.
    attempts: RefCell<BTreeMap<MessageId, String>>,
}

#[derive(Default)]
struct Seen {
    chats: BTreeMap<ChatId, SeenChat>,
    /// Every id that a timeline has ever held.
    ids: BTreeSet<MessageId>,
    /// The ids and keys of what the person has asked to delete.
    deleted: BTreeSet<MessageId>,
}

#[derive(Default)]
struct SeenChat {
    entries: BTreeMap<MessageId, Entry>,
    keys: BTreeSet<(Nick, MessageId)>,
    reading: u32,
    since_reading: BTreeSet<MessageId>,
}

/// The chats that a commit changes, and whether it changes their timelines.
pub struct Touched(BTreeMap<ChatId, bool>);

impl StorageAudit {
    pub fn forget(&self) {
        self.seen.take();
    }

    pub fn permit_deletion(&self, id: MessageId, key: MessageId) {
        self.seen.borrow_mut().deleted.extend([id, key]);
    }

    pub fn may_have_deleted(&self, id: MessageId) -> bool {
        self.seen.borrow().deleted.contains(&id)
    }

    pub fn text_of_attempt(&self, id: MessageId) -> Option<String> {
        self.attempts.borrow().get(&id).cloned()
    }

    pub fn check_ack(&self, rows: &dyn Transaction, ids: &[String]) {
        // A malformed envelope is acknowledged without being stored.
        let ids = ids.iter().filter_map(|id| id.parse().ok());
        for id in ids.filter(|id| !self.seen.borrow().ids.contains(id)) {
            let row = at_once(rows.seek(Table::Ids, Span::under("", &id.to_string()), End::First)).unwrap();
            let is_known = row.is_some_and(|(_, bytes)| Page::decode(bytes).is_ok_and(|page| page.get(id).is_some()));
            assert!(is_known, "check 3: {id} is acknowledged before its commit");
        }
    }

    pub fn touched_by(&self, writes: &[Write]) -> Touched {
        let mut chats = BTreeMap::new();
        for write in writes {
            match write {
                Write::Put(table @ (Table::Chats | Table::Timelines), key, _)
                | Write::Delete(table @ (Table::Chats | Table::Timelines), key) => {
                    let chat = key.split('|').next().unwrap().parse().unwrap();
                    *chats.entry(chat).or_default() |= *table == Table::Timelines;
                }
                Write::Clear(_) => self.forget(),
                _ => {}
            }
        }
        Touched(chats)
    }

    pub fn review(&self, stored: &Reader, Touched(chats): Touched) {
        let seen = &mut *self.seen.borrow_mut();
        for (id, timeline_changed) in chats {
            let record = at_once(stored.chat(id)).unwrap();
            let mut chat = seen.chats.remove(&id).unwrap_or_default();
            if std::mem::replace(&mut chat.reading, record.reading) != record.reading {
                chat.since_reading.clear();
            }
            if timeline_changed {
                let me = at_once(stored.account()).unwrap().expect("history has an owner").nick;
                let added = seen.compare(&mut chat, entries(stored, id));
                let is_news = |id: &MessageId| chat.entries[id].from != me && !self.importing.get();
                chat.since_reading.extend(added.into_iter().filter(is_news));
            }
            let is_shown = |id: &&MessageId| {
                chat.entries.get(id).is_some_and(|entry| entry.is_shown() && entry.ts >= record.read_before)
            };
            let recount = chat.since_reading.iter().filter(is_shown).count();
            assert_eq!(record.unread as usize, recount, "check 4: the unread count of {id} is not a recount");
            seen.chats.insert(id, chat);

            let oldest = if record.pending > 0 { at_once(stored.next_pending(id)).unwrap() } else { None };
            if let Some(message) = oldest.filter(|message| message.attempt.is_some()) {
                self.attempts
                    .borrow_mut()
                    .insert(message.id(), Content::parse(message.content.as_bytes()).unwrap().text);
            }
        }
    }
}

impl Seen {
    /// Takes in a timeline as it is now. Returns the ids that are new in it.
    fn compare(&mut self, chat: &mut SeenChat, entries: BTreeMap<MessageId, Entry>) -> Vec<MessageId> {
        let is_unreadable = |entry: &Entry| matches!(entry.body, Body::Unreadable(_));
        let mut added = Vec::new();
        for (&id, entry) in &entries {
            match chat.entries.remove(&id) {
                Some(before) if before == *entry => continue,
                Some(before) => assert!(
                    is_unreadable(&before) && (before.from, before.ts) == (entry.from, entry.ts),
                    "check 2: {id} changes from {before:?} to {entry:?}"
                ),
                None => {
                    assert!(self.ids.insert(id), "check 2: the id {id} is stored a second time, as {entry:?}");
                    added.push(id);
                }
            }
            if let Some(content) = entry.content() {
                let is_first = chat.keys.insert((entry.from, content.key.unwrap_or(id)));
                assert!(is_first, "check 1: {entry:?} is stored a second time, under {id}");
            }
        }
        for (id, entry) in std::mem::replace(&mut chat.entries, entries) {
            // Repair removes a placeholder that turns out to be a retry.
            assert!(self.deleted.contains(&id) || is_unreadable(&entry), "check 2: {id} vanishes: {entry:?}");
        }
        added
    }
}

/// Hidden ones too.
fn entries(stored: &Reader, chat: ChatId) -> BTreeMap<MessageId, Entry> {
    let (mut all, mut next) = (BTreeMap::new(), Some(MessageId::MIN));
    while let Some(from) = next {
        let excerpt;
        (excerpt, next) = at_once(stored.excerpt(chat, from)).unwrap();
        all.extend(excerpt.entries);
    }
    all
}
