//! Watches one device's commits, and keeps its own account of what they may do.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
};

use bare_client::{
    model::{Body, Entry, Outgoing, Stage},
    store::{Page, Reader, Span, Table, Transaction, Write},
};
use bare_protocol::{ChatId, Content, MessageId, Nick};

use super::{Ledger, unread::Unread};
use crate::rig::{at_once, runtime::now};

#[derive(Default)]
pub struct StorageAudit {
    /// Set while an archive is merged, whose messages are not unread.
    pub importing: Cell<bool>,
    seen: RefCell<Seen>,
    /// The message behind each attempt's id.
    attempts: RefCell<BTreeMap<MessageId, Outgoing>>,
}

#[derive(Default)]
struct Seen {
    chats: BTreeMap<ChatId, SeenChat>,
    /// Every id that a timeline has ever held.
    ids: BTreeSet<MessageId>,
    /// The ids and keys of what the person has asked to delete, and of the amendments that went with it.
    deleted: BTreeSet<MessageId>,
    notes: BTreeSet<MessageId>,
    /// When it stored its first entry. Markers from before may have gone out while the server did not know it.
    since: Option<u64>,
}

#[derive(Default)]
struct SeenChat {
    entries: BTreeMap<MessageId, Entry>,
    keys: BTreeSet<(Nick, MessageId)>,
    unsent: Vec<Outgoing>,
    unread: Unread,
}

/// What a commit changes.
#[derive(Default)]
pub struct Touched {
    /// With whether it changes their timelines.
    chats: BTreeMap<ChatId, bool>,
    account: bool,
}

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

    pub fn attempt(&self, id: MessageId) -> Option<Outgoing> {
        self.attempts.borrow().get(&id).cloned()
    }

    /// Of every chat, hidden ones too.
    pub fn entries(&self) -> Vec<(ChatId, MessageId, Entry)> {
        let seen = self.seen.borrow();
        let all =
            seen.chats.iter().flat_map(|(chat, it)| it.entries.iter().map(|(id, entry)| (*chat, *id, entry.clone())));
        all.collect()
    }

    /// Check 4, once the account's devices have settled: nothing that was read on `other` is unread here.
    /// A sign-out that fails half way leaves the history, but the server has known the device only since `known_since`.
    pub fn check_reads_of(&self, other: &Self, name: &str, known_since: Option<u64>) {
        let (seen, other) = (self.seen.borrow(), other.seen.borrow());
        let since = seen.since.max(known_since);
        for (id, chat) in &seen.chats {
            let there = other.chats.get(id).map(|chat| &chat.unread).filter(|there| Some(there.read_at) > since);
            let read = there.map_or(0, |there| there.read_here);
            let behind = chat.unread.among(&chat.entries).find(|(_, entry)| entry.ts <= read);
            assert!(behind.is_none(), "check 4: {name} counts {behind:?}, which was read on another device");
        }
    }

    pub fn check_ack(&self, rows: &dyn Transaction, ids: &[String]) {
        // A malformed envelope is acknowledged without being stored.
        let ids = ids.iter().filter_map(|id| id.parse().ok());
        for id in ids.filter(|id| !self.seen.borrow().ids.contains(id)) {
            assert!(!claims(rows, id).is_empty(), "check 3: {id} is acknowledged before its commit");
        }
    }

    pub fn touched_by(&self, writes: &[Write]) -> Touched {
        let mut touched = Touched::default();
        for write in writes {
            match write {
                Write::Put(table @ (Table::Chats | Table::Timelines), key, _)
                | Write::Delete(table @ (Table::Chats | Table::Timelines), key) => {
                    let chat = key.split('|').next().unwrap().parse().unwrap();
                    *touched.chats.entry(chat).or_default() |= *table == Table::Timelines;
                }
                Write::Put(Table::Meta, key, _) => touched.account |= key == "account",
                Write::Clear(_) => self.forget(),
                _ => {}
            }
        }
        touched
    }

    pub fn review(&self, stored: &Reader, rows: &dyn Transaction, ledger: &Ledger, mut touched: Touched) {
        let Some(account) = at_once(stored.account()).unwrap() else { return assert!(touched.chats.is_empty()) };
        let (seen, me) = (&mut *self.seen.borrow_mut(), account.nick);
        if let Some(heard) = account.transfer.filter(|transfer| transfer.stage == Stage::Heard) {
            assert!(ledger.has_asked(me, heard.id), "check 10: {me} heeds someone else's request for history");
        }
        let mut has_note = false;
        for (id, markers) in ledger.markers(me) {
            // A note is not kept, but its key is claimed once it has been read.
            if !seen.notes.contains(&id) && claims(rows, id).contains(&b'|') {
                has_note = seen.notes.insert(id);
                for marker in markers {
                    let read = &mut seen.chats.entry(marker.chat).or_default().unread.read_elsewhere;
                    *read = marker.ts.max(*read);
                    touched.chats.entry(marker.chat).or_default();
                }
            }
        }
        for (id, timeline_changed) in touched.chats {
            let record = at_once(stored.chat(id)).unwrap();
            let mut chat = seen.chats.remove(&id).unwrap_or_default();
            chat.unread.note_reading(&record, &chat.entries, has_note);
            if timeline_changed {
                let added = seen.compare(&mut chat, entries(stored, id));
                // A part of a transfer commits together with the account's record.
                let is_merged = |entry: &Entry| self.importing.get() || (touched.account && entry.unread_in.is_none());
                let is_news = |id: &MessageId| chat.entries[id].from != me && !is_merged(&chat.entries[id]);
                chat.unread.arrived.extend(added.into_iter().filter(is_news));
            }
            chat.unread.check(&record, &chat.entries);

            if record.pending + record.failed > 0 || !chat.unsent.is_empty() {
                seen.compare_unsent(&mut chat, me, at_once(stored.unsent(id)).unwrap());
            }
            let attempted = chat.unsent.iter().filter(|message| message.attempt.is_some());
            self.attempts.borrow_mut().extend(attempted.map(|message| (message.id(), message.clone())));
            seen.chats.insert(id, chat);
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
                    self.since.get_or_insert(now());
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
            let may_go = is_unreadable(&entry) || self.is_deleted(id, &entry.content().unwrap_or_default());
            assert!(may_go, "check 2: {id} vanishes: {entry:?}");
        }
        added
    }

    fn compare_unsent(&mut self, chat: &mut SeenChat, me: Nick, unsent: Vec<Outgoing>) {
        let keys: BTreeSet<_> = unsent.iter().map(|message| message.key).collect();
        for before in std::mem::replace(&mut chat.unsent, unsent) {
            let is_kept = keys.contains(&before.key) || chat.keys.contains(&(me, before.key));
            assert!(is_kept || self.is_deleted(before.key, &before.content()), "check 1: {before:?} is never sent");
        }
    }

    /// An amendment goes with its target.
    fn is_deleted(&mut self, id: MessageId, content: &Content) -> bool {
        if content.refers_to.is_some_and(|target| content.text.is_empty() && self.deleted.contains(&target.key)) {
            self.deleted.extend([id, content.key.unwrap_or(id)]);
        }
        self.deleted.contains(&id)
    }
}

/// The stored uses of an id.
pub fn claims(rows: &dyn Transaction, id: MessageId) -> Vec<u8> {
    let page = at_once(rows.values(Table::Ids, Span::under("", &id.to_string()), 1)).unwrap().pop();
    page.and_then(|bytes| Some(Page::decode(bytes).ok()?.get(id)?.to_vec())).unwrap_or_default()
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
