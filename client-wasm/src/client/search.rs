//! Searching history by reading it, newest first. An index would cost every message that is stored, and a scan of
//! 200,000 takes well under a second.

use std::collections::BinaryHeap;

use bare_protocol::{ChatId, MessageId};

use super::{Client, view::Message};
use crate::{
    Ranked, Result, Set,
    model::{Bearing, Body, Chat, Entry, Link},
    store::{Page, Reader, Stretch, record},
    text::{Folder, folder},
    together,
};

/// Stretches read at once. Between these it is as many as have been read, so that a recent message is found soon.
const READ_AT_ONCE: (usize, usize) = (16, 128);
/// Going from page to page costs round trips, but listing a long chat's pages takes Chromium about as long as reading them.
/// So only a search that has read this many lists the rest.
const PAGES_FOLLOWED: usize = 32;
const ENTRIES_PER_ROUND: usize = 2500;
const RESULTS_PER_ROUND: usize = 25;

pub struct Search {
    client: Client,
    query: Query,
    unread: Ranked<MessageId, Stretch>,
    runs: Vec<Run>,
    /// The last id of each run that has any left, and its place in `runs`.
    newest: BinaryHeap<(MessageId, usize)>,
    found: Set<MessageId>,
}

/// Entries that have been read and not yet looked at.
struct Run {
    chat: ChatId,
    page: Page,
    /// It is one message, of which an edit matched.
    is_edited: bool,
}

struct Query {
    folder: Folder,
    words: Vec<String>,
}

impl Client {
    pub fn search(&self, query: &str, only: Option<ChatId>) -> Search {
        let mut folder = folder();
        let words: Vec<_> = folder.fold(query).split_ascii_whitespace().map(String::from).collect();
        let chats = self.chats.borrow();
        let is_meant = |chat: &&Chat| !words.is_empty() && only.is_none_or(|only| only == chat.id);
        let stretches = chats.values().filter(is_meant).map(Stretch::whole).collect();
        let mut search = Search {
            client: self.clone(),
            unread: Ranked::new(),
            query: Query { folder, words },
            runs: Vec::new(),
            newest: BinaryHeap::new(),
            found: Set::default(),
        };
        search.add_unread(stretches);
        search
    }
}

impl Search {
    /// A few milliseconds of work, and what it has found, if anything. `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<Message>>> {
        self.client.host.sleep(0).await;
        let reader = self.client.read().await?;
        let unread = self.newest_unread();
        if self.newest.peek().map(|(id, _)| *id) <= unread {
            if unread.is_none() {
                return Ok(None);
            }
            self.read_on(&reader).await?;
        }
        let client = self.client.clone();
        let amended = async |mut message: Message| {
            if client.chats.borrow().get(&message.chat).is_none_or(|chat| chat.may_be_amended(message.key)) {
                message.amend(reader.timeline(message.chat).links(message.reference()).await?);
            }
            Ok(message)
        };
        let mut results = together(self.scan(&reader).await?.into_iter().map(amended)).await?;
        results.retain(|message| self.query.is_in(message));
        Ok(Some(results))
    }

    async fn read_on(&mut self, reader: &Reader) -> Result<()> {
        // The ends of chats come apart from the rest, since the first results mostly need nothing else.
        let is_at_an_end = |unread: &Ranked<_, Stretch>| unread.highest().is_some_and(|(_, next)| next.is_whole_chat());
        let (ends_only, mut requests) = (is_at_an_end(&self.unread), Vec::new());
        while requests.len() < self.runs.len().clamp(READ_AT_ONCE.0, READ_AT_ONCE.1)
            && (!ends_only || is_at_an_end(&self.unread))
            && let Some(stretch) = self.unread.next()
        {
            requests.push((stretch.chat, reader.read_stretch(stretch, self.runs.len() >= PAGES_FOLLOWED)));
        }
        for (chat, request) in requests {
            let (pages, rest) = request.await?;
            pages.into_iter().for_each(|page| self.add(Run { chat, page, is_edited: false }));
            self.add_unread(rest);
        }
        Ok(())
    }

    fn add_unread(&mut self, stretches: Vec<Stretch>) {
        for stretch in stretches {
            self.unread.push(stretch.newest, stretch);
        }
    }

    fn newest_unread(&self) -> Option<MessageId> {
        self.unread.highest().map(|(newest, _)| newest)
    }

    /// Goes through all runs together, newest first, until an unread stretch could hold something newer.
    async fn scan(&mut self, reader: &Reader) -> Result<Vec<Message>> {
        let (unread, mut found) = (self.newest_unread(), Vec::new());
        for _ in 0..ENTRIES_PER_ROUND {
            let next = self.newest.peek().filter(|(id, _)| Some(*id) > unread && found.len() < RESULTS_PER_ROUND);
            let Some(&(id, place)) = next else { break };
            let Run { chat, is_edited, .. } = self.runs[place];
            let entry = self.take(place, reader);
            let Some(entry) = entry.filter(|entry| is_edited || self.query.may_be_in(entry)) else { continue };
            if entry.is_shown() {
                let message = Message::stored(chat, id, &entry);
                // A message comes once more for each edit that matches.
                if (is_edited || self.query.is_in(&message)) && self.found.insert(id) {
                    found.push(message);
                }
            } else if let Some(Link { about, bearing: Bearing::Edit(_), .. }) = Link::of(id, &entry)
                && let Some((id, entry)) = reader.timeline(chat).find(about).await?
            {
                let (mut page, mut bytes) = (Page::default(), Vec::new());
                record::append(&entry, &mut bytes);
                page.set(id, &bytes);
                self.add(Run { chat, page, is_edited: true });
            }
        }
        Ok(found)
    }

    fn add(&mut self, run: Run) {
        if let Some(id) = run.page.last_id() {
            self.newest.push((id, self.runs.len()));
        }
        self.runs.push(run);
    }

    /// The newest entry of all, which ends the run at `place`.
    fn take(&mut self, place: usize, reader: &Reader) -> Option<Entry> {
        let page = &mut self.runs[place].page;
        let entry = page.pop().and_then(|bytes| reader.decode_entry(bytes));
        self.newest.pop();
        match page.last_id() {
            Some(id) => self.newest.push((id, place)),
            None => *page = Page::default(),
        }
        entry
    }
}

impl Query {
    /// Rules out most messages without parsing them. An escape could hide a word.
    fn may_be_in(&mut self, entry: &Entry) -> bool {
        let (Body::Shown(json) | Body::Hidden(json)) = &entry.body else { return false };
        json.contains('\\') || self.folder.finds(&self.words, json)
    }

    fn is_in(&mut self, message: &Message) -> bool {
        let name = message.file.as_ref().map_or("", |file| &file.name);
        self.folder.finds(&self.words, &[message.text.as_deref().unwrap_or_default(), " ", name].concat())
    }
}
