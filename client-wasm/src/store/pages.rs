//! A map from ids to bytes, kept in [`Page`]s, as one transaction sees it.
//!
//! A page's key ends in its *bound*: it holds the ids up to that, and above the bound before it. So the page for an id
//! is the first at or after it, which one seek finds. The last page's bound is the greatest possible id.

use bare_protocol::MessageId;

use super::{End, Page, Pending, Reader, Row, Span, Table, Write};
use crate::Result;

pub struct Pages {
    reader: Reader,
    table: Table,
    prefix: String,
    /// In order of their bounds.
    loaded: Vec<Loaded>,
}

struct Loaded {
    bound: MessageId,
    /// The lowest id known to belong here.
    reach: MessageId,
    page: Page,
    changed: bool,
    /// The stored bytes, if they could not be read.
    damaged: Option<Vec<u8>>,
}

impl Pages {
    pub fn new(reader: &Reader, table: Table, prefix: String) -> Self {
        Self { reader: reader.clone(), table, prefix, loaded: Vec::new() }
    }

    /// Must come before [`get`](Self::get), [`set`](Self::set) or [`remove`](Self::remove) of that id.
    pub async fn load(&mut self, id: MessageId) -> Result<()> {
        if !self.is_loaded(id) {
            let row = self.request(id).await?;
            self.receive(id, row);
        }
        Ok(())
    }

    pub fn is_loaded(&self, id: MessageId) -> bool {
        self.place(id).is_some()
    }

    /// The first half of [`load`](Self::load), for making many requests before waiting for any.
    pub fn request(&self, id: MessageId) -> Pending<Row> {
        if id < MessageId::MAX {
            return self.reader.row_at(self.table, Span::under(&self.prefix, &id.to_string()), End::First);
        }
        // The last page, where new messages mostly go, has a known key.
        self.reader.row(self.table, self.key(id))
    }

    pub fn receive(&mut self, id: MessageId, row: Row) {
        let at = self.adopt(row);
        self.loaded[at].reach = self.loaded[at].reach.min(id);
    }

    pub fn get(&self, id: MessageId) -> Option<&[u8]> {
        self.loaded[self.loaded_place(id)].page.get(id)
    }

    pub fn set(&mut self, id: MessageId, value: &[u8]) {
        self.change(id).set(id, value);
    }

    pub fn remove(&mut self, id: MessageId) {
        self.change(id).remove(id);
    }

    /// Visits the entries at or below `from`, newest first, until `visit` returns false.
    pub async fn walk_back(
        &mut self,
        mut from: MessageId,
        visit: &mut dyn FnMut(MessageId, &[u8]) -> bool,
    ) -> Result<()> {
        self.load(from).await?;
        loop {
            let page = &self.loaded[self.loaded_place(from)].page;
            if !page.iter().rev().filter(|(id, _)| *id <= from).all(|(id, value)| visit(id, value)) {
                return Ok(());
            }
            let earlier = Span { start: self.prefix.clone(), end: self.key(from) };
            let Some(row) = self.reader.row_at(self.table, earlier, End::Last).await? else { return Ok(()) };
            let at = self.adopt(Some(row));
            // Only a damaged key leads anywhere but back.
            if self.loaded[at].bound >= from {
                return Ok(());
            }
            from = self.loaded[at].bound;
        }
    }

    /// Visits the entries from `first` to `last`, oldest first, until `visit` returns false.
    pub async fn walk(
        &mut self,
        first: MessageId,
        last: MessageId,
        visit: &mut dyn FnMut(MessageId, &[u8]) -> bool,
    ) -> Result<()> {
        let mut next = Some(first);
        while let Some(from) = next.filter(|from| *from <= last) {
            let (page, after) = self.page_for(from).await?;
            let goes_on = page.from(from).all(|(id, value)| id <= last && visit(id, value));
            next = after.filter(|_| goes_on);
        }
        Ok(())
    }

    /// The page for `id`, and the id that leads to the page after it.
    pub async fn page_for(&mut self, id: MessageId) -> Result<(&Page, Option<MessageId>)> {
        self.load(id).await?;
        let loaded = &self.loaded[self.loaded_place(id)];
        let next = u128::from_be_bytes(loaded.bound.to_bytes()).checked_add(1);
        Ok((&loaded.page, next.map(|bits| MessageId::from_bytes(bits.to_be_bytes()))))
    }

    pub fn flush(&self, writes: &mut Vec<Write>) {
        for loaded in self.loaded.iter().filter(|loaded| loaded.changed) {
            let key = self.key(loaded.bound);
            writes.extend(loaded.damaged.clone().map(|bytes| Write::set_aside(self.table, &key, bytes)));
            let mut values = loaded.page.encode(loaded.bound == MessageId::MAX);
            // The last part keeps the old bound, so the ids above its own still belong somewhere.
            writes.push(match values.pop() {
                Some((_, bytes)) => Write::Put(self.table, key, bytes),
                None => Write::Delete(self.table, key),
            });
            writes.extend(values.into_iter().map(|(bound, bytes)| Write::Put(self.table, self.key(bound), bytes)));
        }
    }

    /// A damaged page counts as empty, so the rest of history stays readable and new messages still fit in.
    fn adopt(&mut self, row: Row) -> usize {
        let bound =
            row.as_ref().and_then(|(key, _)| key.strip_prefix(&self.prefix)?.parse().ok()).unwrap_or(MessageId::MAX);
        self.loaded.binary_search_by_key(&bound, |loaded| loaded.bound).unwrap_or_else(|at| {
            let (page, damaged) = match row.map(|(_, bytes)| Page::decode(bytes)) {
                None => (Page::default(), None),
                Some(Ok(page)) => (page, None),
                Some(Err(bytes)) => {
                    self.reader.report_damage();
                    (Page::default(), Some(bytes))
                }
            };
            let reach = page.iter().next().map_or(bound, |(first, _)| first.min(bound));
            self.loaded.insert(at, Loaded { bound, reach, page, changed: false, damaged });
            at
        })
    }

    fn change(&mut self, id: MessageId) -> &mut Page {
        let at = self.loaded_place(id);
        self.loaded[at].changed = true;
        &mut self.loaded[at].page
    }

    fn place(&self, id: MessageId) -> Option<usize> {
        let at = self.loaded.partition_point(|loaded| loaded.bound < id);
        self.loaded.get(at).filter(|loaded| loaded.reach <= id).map(|_| at)
    }

    fn loaded_place(&self, id: MessageId) -> usize {
        self.place(id).expect("an id's page is loaded before it is used")
    }

    fn key(&self, bound: MessageId) -> String {
        format!("{}{bound}", self.prefix)
    }
}
