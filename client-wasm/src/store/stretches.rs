//! All of history as stretches that can be read many at once, for search.

use bare_protocol::{ChatId, MessageId};

use super::{End, Page, Pending, Reader, Span, Table};
use crate::model::Chat;

/// Part of one chat.
pub struct Stretch {
    pub chat: ChatId,
    /// None of its entries had a greater id.
    pub newest: MessageId,
    extent: Extent,
}

enum Extent {
    Whole,
    /// The pages with a bound below this.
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
    /// Its last page or pages, and the stretches that cover the rest of it. The first request is made at once.
    ///
    /// With `lists`, what is below a chat's last page gives a stretch for each of its pages, and no page yet.
    pub fn read_stretch(
        &self,
        Stretch { chat, newest, extent }: Stretch,
        lists: bool,
    ) -> Pending<(Vec<Page>, Vec<Stretch>)> {
        let (reader, key) = (self.clone(), move |bound: MessageId| format!("{chat}|{bound}"));
        let decode = move |bytes| Page::decode(bytes).inspect_err(|_| reader.report_damage()).ok();
        let mut start = key(MessageId::MIN);
        let (row, bound_if_none) = match extent {
            // Deleting all that the last page held leaves none.
            Extent::Whole => (self.row(Table::Timelines, key(MessageId::MAX)), Some(MessageId::MAX)),
            Extent::Below(end) if !lists => {
                (self.row_at(Table::Timelines, Span { start, end: key(end) }, End::Last), None)
            }
            Extent::Below(end) => {
                let keys = self.transaction.keys(Table::Timelines, Span { start: start.clone(), end: key(end) });
                let stretch = move |key: String| {
                    let end = format!("{key}!");
                    let span = Span { start: std::mem::replace(&mut start, end.clone()), end };
                    Some(Stretch { chat, newest: bound_in(&key)?, extent: Extent::Page(span) })
                };
                return Box::pin(
                    async move { Ok((Vec::new(), keys.await?.into_iter().filter_map(stretch).collect())) },
                );
            }
            Extent::Page(span) => {
                let values = self.transaction.values(Table::Timelines, span, u32::MAX);
                return Box::pin(
                    async move { Ok((values.await?.into_iter().filter_map(decode).collect(), Vec::new())) },
                );
            }
        };
        Box::pin(async move {
            let (bound, page) =
                row.await?.map_or((bound_if_none, None), |(key, bytes)| (bound_in(&key), decode(bytes)));
            let end = page.as_ref().and_then(|page| page.iter().next()).map(|(first, _)| first).or(bound);
            let rest = end.map(|end| Stretch { chat, newest: newest.min(end), extent: Extent::Below(end) });
            Ok((Vec::from_iter(page), Vec::from_iter(rest)))
        })
    }
}

fn bound_in(key: &str) -> Option<MessageId> {
    key.split_once('|')?.1.parse().ok()
}
