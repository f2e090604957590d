//! Searching history by reading it, newest first. An index would cost every message that is stored, and a scan of
//! 200,000 takes well under a second.

use std::collections::BinaryHeap;

use bare_protocol::{ChatId, MessageId};

use super::{Client, view::Message};
use crate::{
    Result,
    model::{Bearing, Body, Entry, Link},
    store::Stretch,
    text::Folder,
    together,
};

/// Stretches read at once. It starts low, so that a common word is found soon, and doubles up to this.
const WIDEST_ROUND: usize = 64;
const RESULTS_PER_ROUND: usize = 25;

pub struct Search {
    client: Client,
    only: Option<ChatId>,
    query: Query,
    /// Listed by the first round.
    unread: Option<Vec<Stretch>>,
    width: usize,
    /// Ids, each with its place in `candidates`. One is given out when no unread stretch can hold a newer one.
    waiting: BinaryHeap<(MessageId, usize)>,
    candidates: Vec<Option<(ChatId, Entry)>>,
    last_given: Option<MessageId>,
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
            width: 4,
            waiting: BinaryHeap::new(),
            candidates: Vec::new(),
            last_given: None,
        }
    }
}

impl Search {
    /// A few milliseconds of work and the results, if any, that it settles. `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<Message>>> {
        let reader = self.client.read().await?;
        let unread = match &mut self.unread {
            Some(unread) => unread,
            None => self.unread.insert(reader.stretches(self.only).await?),
        };
        let is_settled = |id: MessageId, unread: &[Stretch]| unread.last().is_none_or(|next| next.newest < id);
        if !self.waiting.peek().is_some_and(|(id, _)| is_settled(*id, unread)) {
            if unread.is_empty() {
                return Ok(None);
            }
            let round = unread.drain(unread.len().saturating_sub(self.width)..);
            let requests: Vec<_> = round.map(|stretch| (stretch.chat, reader.read_stretch(stretch))).collect();
            self.width = (self.width * 2).min(WIDEST_ROUND);
            for (chat, entries) in requests {
                for (id, entry) in entries.await? {
                    let found = match &entry.body {
                        Body::Shown(json) | Body::Hidden(json) if !self.query.may_be_in(json) => None,
                        Body::Shown(_) => self.query.is_in(&Message::stored(chat, id, &entry)).then_some((id, entry)),
                        _ => match Link::of(id, &entry) {
                            Some(Link { about, bearing: Bearing::Edit(_), .. }) => {
                                reader.timeline(chat).find(about).await?
                            }
                            _ => None,
                        },
                    };
                    if let Some((id, entry)) = found {
                        self.waiting.push((id, self.candidates.len()));
                        self.candidates.push(Some((chat, entry)));
                    }
                }
            }
        }

        let mut settled = Vec::new();
        while settled.len() < RESULTS_PER_ROUND
            && let Some(&(id, place)) = self.waiting.peek().filter(|(id, _)| is_settled(*id, unread))
        {
            self.waiting.pop();
            // A message is found once more for each edit that matches.
            let candidate = self.candidates[place].take().filter(|_| self.last_given.is_none_or(|last| id < last));
            if let Some((chat, entry)) = candidate {
                self.last_given = Some(id);
                settled.push(Message::stored(chat, id, &entry));
            }
        }
        let amended = async |mut message: Message| {
            message.amend(reader.timeline(message.chat).links(message.reference()).await?);
            Ok(message)
        };
        let mut results = together(settled.into_iter().map(amended)).await?;
        results.retain(|message| self.query.is_in(message));
        Ok(Some(results))
    }
}

impl Query {
    /// Rules out most messages without parsing them. An escape could hide a word.
    fn may_be_in(&mut self, json: &str) -> bool {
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
