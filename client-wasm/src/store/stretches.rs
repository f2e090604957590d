//! All of history as stretches that can be read many at once, for search. Following one page to the next would cost a
//! round trip each, and listing every page takes Chromium about as long as reading them.

use bare_protocol::{ChatId, MessageId};

use super::{Page, Pending, Reader, Span, Table};
use crate::model::Chat;

/// Part of one chat.
pub struct Stretch {
    pub chat: ChatId,
    /// None of its entries had a greater id.
    pub newest: MessageId,
    extent: Extent,
}

enum Extent {
    /// Reading it gives the last page, and the rest as one stretch.
    Whole,
    /// Reading it gives a stretch for each page with a bound below this.
    Below(MessageId),
    /// One page when it was listed. It may have split since.
    Page(Span),
}

impl Stretch {
    pub fn whole(chat: &Chat) -> Self {
        Self { chat: chat.id, newest: chat.newest, extent: Extent::Whole }
    }

    pub fn is_whole_chat(&self) -> bool {
        matches!(self.extent, Extent::Whole)
    }
}

impl Reader {
    /// Its pages, and the stretches that cover the rest of it. The request is made at once.
    pub fn read_stretch(&self, Stretch { chat, newest, extent }: Stretch) -> Pending<(Vec<Page>, Vec<Stretch>)> {
        let (reader, key) = (self.clone(), move |bound: MessageId| format!("{chat}|{bound}"));
        let decode = move |bytes| Page::decode(bytes).inspect_err(|_| reader.report_damage()).ok();
        match extent {
            Extent::Whole => {
                let bytes = self.transaction.get(Table::Timelines, &key(MessageId::MAX));
                Box::pin(async move {
                    let page = bytes.await?.and_then(decode);
                    let first = page.as_ref().and_then(|page| page.iter().next()).map_or(MessageId::MAX, |(id, _)| id);
                    let rest = Stretch { chat, newest: newest.min(first), extent: Extent::Below(first) };
                    Ok((Vec::from_iter(page), vec![rest]))
                })
            }
            Extent::Below(end) => {
                let mut start = key(MessageId::MIN);
                let keys = self.transaction.keys(Table::Timelines, Span { start: start.clone(), end: key(end) });
                let stretch = move |key: String| {
                    let end = format!("{key}!");
                    let span = Span { start: std::mem::replace(&mut start, end.clone()), end };
                    Some(Stretch { chat, newest: key.split_once('|')?.1.parse().ok()?, extent: Extent::Page(span) })
                };
                Box::pin(async move { Ok((Vec::new(), keys.await?.into_iter().filter_map(stretch).collect())) })
            }
            Extent::Page(span) => {
                let values = self.transaction.values(Table::Timelines, span, u32::MAX);
                Box::pin(async move { Ok((values.await?.into_iter().filter_map(decode).collect(), Vec::new())) })
            }
        }
    }
}
