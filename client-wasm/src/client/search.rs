//! Searching history by reading it, newest first. An index would cost every message that is stored, and a scan of
//! 200,000 takes well under a second.

use std::collections::BinaryHeap;

use bare_protocol::{ChatId, MessageId};

use super::{Client, view::Message};
use crate::{
    Result, Set,
    model::{Bearing, Body, Entry, Link},
    store::{Page, Reader, Stretch, record},
    text::Folder,
    together,
};

/// Stretches read at once. It starts low, so that a recent message is found soon, and grows up to this.
const WIDEST_READ: usize = 128;
const ENTRIES_PER_ROUND: usize = 2500;
const RESULTS_PER_ROUND: usize = 25;

pub struct Search {
    client: Client,
    only: Option<ChatId>,
    query: Query,
    /// Listed by the first round.
    unread: Option<Vec<Stretch>>,
    width: usize,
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
        let mut folder = Folder::default();
        let words: Vec<_> = folder.fold(query).split_ascii_whitespace().map(String::from).collect();
        Search {
            client: self.clone(),
            only,
            unread: words.is_empty().then(Vec::new),
            query: Query { folder, words },
            width: 8,
            runs: Vec::new(),
            newest: BinaryHeap::new(),
            found: Set::default(),
        }
    }
}

impl Search {
    /// A few milliseconds of work, and what it has found, if anything. `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<Message>>> {
        self.client.host.sleep(0).await;
        let reader = self.client.read().await?;
        let unread = match &mut self.unread {
            Some(unread) => unread,
            None => self.unread.insert(reader.stretches(self.only).await?),
        };
        if self.newest.peek().map(|(id, _)| *id) <= unread.last().map(|stretch| stretch.newest) {
            if unread.is_empty() {
                return Ok(None);
            }
            let stretches = unread.drain(unread.len().saturating_sub(self.width)..);
            let requests: Vec<_> = stretches.map(|stretch| (stretch.chat, reader.read_stretch(stretch))).collect();
            self.width = (self.width * 4).min(WIDEST_READ);
            for (chat, pages) in requests {
                pages.await?.into_iter().for_each(|page| self.add(Run { chat, page, is_edited: false }));
            }
        }
        let amended = async |mut message: Message| {
            message.amend(reader.timeline(message.chat).links(message.reference()).await?);
            Ok(message)
        };
        let mut results = together(self.scan(&reader).await?.into_iter().map(amended)).await?;
        results.retain(|message| self.query.is_in(message));
        Ok(Some(results))
    }

    /// Goes through all runs together, newest first, until an unread stretch could hold something newer.
    async fn scan(&mut self, reader: &Reader) -> Result<Vec<Message>> {
        let (unread, mut found) = (self.unread.iter().flatten().next_back().map(|stretch| stretch.newest), Vec::new());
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
        json.contains('\\') || self.is_in_text(json)
    }

    fn is_in(&mut self, message: &Message) -> bool {
        let name = message.file.as_ref().map_or("", |file| &file.name);
        self.is_in_text(&[message.text.as_deref().unwrap_or_default(), " ", name].concat())
    }

    fn is_in_text(&mut self, text: &str) -> bool {
        let text = self.folder.fold(text);
        self.words.iter().all(|word| text.contains(word.as_str()))
    }
}
