//! A live view of the end of a chat. A change costs what changed, however far back the window reaches.

use std::{cell::Cell, rc::Rc};

use bare_protocol::{ChatId, MessageId};
use futures_util::lock::Mutex;

use super::{
    Client,
    view::{Message, Splice},
};
use crate::{
    Result,
    model::{Chat, Entry, Outgoing},
};

const STEP: usize = 50;
/// How many arrivals extend a window before it slides, so that a backlog cannot make it huge.
const SLACK: usize = 500;

/// The part of a window that commits reach.
pub struct Watch {
    chat: ChatId,
    /// The lowest id that may have changed since the last refresh.
    stale_from: Cell<Option<MessageId>>,
}

pub struct Window {
    client: Client,
    watch: Rc<Watch>,
    shown: Mutex<Shown>,
}

/// What the application holds: these stored messages, then the unsent ones.
#[derive(Default)]
struct Shown {
    ids: Vec<MessageId>,
    unsent: usize,
    /// Entries from here on belong to the window. `None` before the first refresh.
    start: Option<MessageId>,
    capacity: usize,
}

impl Client {
    pub fn window(&self, chat: ChatId) -> Window {
        let watch = Rc::new(Watch { chat, stale_from: Cell::new(None) });
        let mut windows = self.windows.borrow_mut();
        windows.retain(|watch| watch.strong_count() > 0);
        windows.push(Rc::downgrade(&watch));
        Window { client: self.clone(), watch, shown: Mutex::default() }
    }

    /// After a gap in the revisions, anything may have changed.
    pub(super) fn mark_windows(&self, chat: &Chat, after_gap: bool) {
        let from = if after_gap { Some(MessageId::MIN) } else { chat.changed_from };
        let windows = self.windows.borrow();
        windows
            .iter()
            .filter_map(|watch| watch.upgrade())
            .filter(|watch| watch.chat == chat.id)
            .for_each(|watch| watch.mark(from));
    }

    pub(super) fn reset_windows(&self) {
        self.windows
            .borrow()
            .iter()
            .filter_map(|watch| watch.upgrade())
            .for_each(|watch| watch.mark(Some(MessageId::MIN)));
    }
}

impl Watch {
    fn mark(&self, from: Option<MessageId>) {
        self.stale_from.set(self.stale_from.get().into_iter().chain(from).min());
    }
}

impl Window {
    /// How to bring what the application holds up to date.
    pub async fn refresh(&self) -> Result<Splice> {
        let mut shown = self.shown.lock().await;
        let stale_from = self.watch.stale_from.take();
        self.reread(&mut shown, stale_from).await.inspect_err(|_| self.watch.mark(stale_from))
    }

    pub async fn load_older(&self) -> Result<Splice> {
        let mut shown = self.shown.lock().await;
        let older = match shown.start.filter(|start| *start > MessageId::MIN) {
            Some(start) => {
                self.client.read().await?.entries(self.watch.chat, MessageId::MIN, Some(start), STEP).await?
            }
            None => Vec::new(),
        };
        let splice =
            Splice { before: self.messages(&older), from: 0, to: shown.ids.len() + shown.unsent, after: Vec::new() };
        shown.start = shown.start.map(|_| start_of(&older, STEP));
        shown.ids.splice(..0, older.iter().map(|(id, _)| *id));
        shown.capacity = shown.capacity.max(shown.ids.len() + SLACK);
        Ok(splice)
    }

    async fn reread(&self, shown: &mut Shown, stale_from: Option<MessageId>) -> Result<Splice> {
        let (chat, Ok(session)) = (self.watch.chat, self.client.session()) else {
            *shown = Shown::default();
            return Ok(Splice::default());
        };
        let (oldest, limit) = match (shown.start, stale_from) {
            (None, _) => (MessageId::MIN, STEP),
            (Some(start), Some(stale_from)) => (start.max(stale_from), shown.capacity),
            (Some(_), None) => (MessageId::MAX, 0),
        };
        let known = self.client.chats.borrow().get(&chat).and_then(|record| ending(record, oldest));
        let (fresh, unsent) = match known {
            Some(ending) => ending,
            None => {
                let reader = self.client.read().await?;
                (reader.entries(chat, oldest, None, limit).await?, reader.unsent(chat).await?)
            }
        };

        if shown.start.is_none() {
            (shown.start, shown.capacity) = (Some(start_of(&fresh, STEP)), STEP + SLACK);
        }
        let to = shown.ids.partition_point(|id| *id < oldest);
        let from = (to + fresh.len()).saturating_sub(shown.capacity);
        shown.ids.splice(to.., fresh.iter().map(|(id, _)| *id));
        shown.ids.drain(..from);
        if shown.ids.len() == shown.capacity {
            shown.start = shown.ids.first().copied();
        }
        shown.unsent = unsent.len();

        let mut after = self.messages(&fresh);
        after.extend(unsent.iter().map(|message| Message::unsent(chat, session.account.nick, message)));
        Ok(Splice { before: Vec::new(), from, to, after })
    }

    fn messages(&self, entries: &[(MessageId, Entry)]) -> Vec<Message> {
        entries.iter().map(|(id, entry)| Message::stored(self.watch.chat, *id, entry)).collect()
    }
}

type Ending = (Vec<(MessageId, Entry)>, Vec<Outgoing>);

/// The entries from `oldest` on and the unsent messages, if the record holds them all, as it does for one live message.
fn ending(chat: &Chat, oldest: MessageId) -> Option<Ending> {
    let last = chat.last.as_ref().filter(|(id, _)| *id >= oldest);
    let is_whole = last.is_none_or(|(id, _)| *id == oldest) && chat.pending + chat.failed <= 1;
    is_whole.then(|| (last.cloned().into_iter().collect(), chat.last_unsent.iter().cloned().collect()))
}

/// Fewer entries than were asked for means that the chat's beginning has been reached.
fn start_of(entries: &[(MessageId, Entry)], asked_for: usize) -> MessageId {
    entries.first().filter(|_| entries.len() == asked_for).map_or(MessageId::MIN, |(id, _)| *id)
}
