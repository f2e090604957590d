//! A live view of part of a chat, mostly its end. A change costs what changed, however far back the window reaches.

use std::{cell::Cell, rc::Rc};

use bare_protocol::{ChatId, MessageId, Nick};
use futures_util::lock::Mutex;

use super::{
    Client,
    view::{Message, Splice},
};
use crate::{Result, model::Chat};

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
    /// Entries from here on do not. `None` if it follows the chat's end.
    end: Option<MessageId>,
    capacity: usize,
}

impl Client {
    pub fn window(&self, chat: ChatId, around: Option<MessageId>) -> Window {
        let watch = Rc::new(Watch { chat, stale_from: Cell::new(None) });
        let mut windows = self.windows.borrow_mut();
        windows.retain(|watch| watch.strong_count() > 0);
        windows.push(Rc::downgrade(&watch));
        Window { client: self.clone(), watch, shown: Mutex::new(Shown { end: around, ..Shown::default() }) }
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
    /// How to bring what the application holds up to date. With `extend`, it also takes in some newer messages.
    pub async fn refresh(&self, extend: bool) -> Result<Splice> {
        let mut shown = self.shown.lock().await;
        if let Some(end) = shown.end.filter(|_| extend || shown.start.is_none()) {
            let step = if shown.start.is_none() { STEP / 2 } else { STEP };
            shown.end = self.client.read().await?.timeline(self.watch.chat).id_after(end, step).await?;
            shown.capacity = shown.capacity.max(shown.ids.len() + SLACK);
            self.watch.mark(Some(end));
        }
        let stale_from = self.watch.stale_from.take();
        self.reread(&mut shown, stale_from).await.inspect_err(|_| self.watch.mark(stale_from))
    }

    pub async fn load_older(&self) -> Result<Splice> {
        let mut shown = self.shown.lock().await;
        let mut before = Vec::new();
        if let Some(start) = shown.start.filter(|start| *start > MessageId::MIN) {
            let mut reading = self.client.reading(self.watch.chat).await?;
            let older = reading.timeline.newest(MessageId::MIN, Some(start), STEP).await?;
            before = reading.messages(&older, 0).await?;
        }
        let to = shown.ids.len() + shown.unsent;
        shown.start = shown.start.map(|_| start_of(&before));
        shown.ids = before.iter().map(|message| message.id).chain(shown.ids.iter().copied()).collect();
        shown.capacity = shown.capacity.max(shown.ids.len() + SLACK);
        Ok(Splice { before, from: 0, to, after: Vec::new(), has_newer: shown.end.is_some() })
    }

    /// The same as [`refresh`](Self::refresh), if the chat's record tells all, as it does for most live messages.
    pub fn refresh_at_once(&self) -> Option<Splice> {
        let mut shown = self.shown.try_lock().filter(|shown| shown.start.is_some() && shown.end.is_none())?;
        let (oldest, _) = shown.stale_part(self.watch.stale_from.get());
        let me = self.client.session().ok()?.account.nick;
        let (after, unsent) = ending(self.client.chats.borrow().get(&self.watch.chat)?, me, oldest)?;
        self.watch.stale_from.take();
        Some(shown.replace(oldest, after, unsent))
    }

    async fn reread(&self, shown: &mut Shown, stale_from: Option<MessageId>) -> Result<Splice> {
        if self.client.session().is_err() {
            *shown = Shown::default();
            return Ok(Splice::default());
        }
        let (oldest, limit) = shown.stale_part(stale_from);
        let mut reading = self.client.reading(self.watch.chat).await?;
        let entries = reading.timeline.newest(oldest, shown.end, limit).await?;
        let unsent = if shown.end.is_none() { reading.unsent.len() } else { 0 };
        Ok(shown.replace(oldest, reading.messages(&entries, unsent).await?, unsent))
    }
}

impl Shown {
    /// The id from which to read again, and the most messages to read.
    fn stale_part(&self, stale_from: Option<MessageId>) -> (MessageId, usize) {
        match (self.start, stale_from) {
            (None, _) => (MessageId::MIN, STEP),
            (Some(start), Some(stale_from)) => (start.max(stale_from), self.capacity),
            (Some(_), None) => (MessageId::MAX, 0),
        }
    }

    /// Puts `after`, which ends in `unsent` messages, in place of everything from `oldest` on.
    fn replace(&mut self, oldest: MessageId, after: Vec<Message>, unsent: usize) -> Splice {
        let fresh = &after[..after.len() - unsent];
        if self.start.is_none() {
            (self.start, self.capacity) = (Some(start_of(fresh)), STEP + SLACK);
        }
        let to = self.ids.partition_point(|id| *id < oldest);
        let from = (to + fresh.len()).saturating_sub(self.capacity);
        self.ids.truncate(to);
        self.ids.extend(fresh.iter().map(|message| message.id));
        self.ids.drain(..from);
        if self.ids.len() == self.capacity {
            self.start = self.ids.first().copied();
        }
        self.unsent = unsent;
        Splice { before: Vec::new(), from, to, after, has_newer: self.end.is_some() }
    }
}

/// The messages from `oldest` on and how many of them are unsent, if the record tells all.
fn ending(chat: &Chat, me: Nick, oldest: MessageId) -> Option<(Vec<Message>, usize)> {
    let last = chat.last.as_ref().filter(|(id, _)| *id >= oldest);
    let mut messages: Vec<_> = last.iter().map(|(id, entry)| Message::stored(chat.id, *id, entry)).collect();
    if let Some(unsent) = &chat.last_unsent {
        messages.push(Message::unsent(chat.id, me, unsent)?);
    }
    let stands_alone = |message: &Message| message.reply_to.is_none() && !chat.may_be_amended(message.key);
    let is_whole = last.is_none_or(|(id, _)| *id == oldest) && chat.pending + chat.failed <= 1;
    (is_whole && messages.iter().all(stands_alone)).then(|| (messages, usize::from(chat.last_unsent.is_some())))
}

/// Fewer messages than a step means that the chat's beginning has been reached.
fn start_of(messages: &[Message]) -> MessageId {
    messages.first().filter(|_| messages.len() == STEP).map_or(MessageId::MIN, |first| first.id)
}
