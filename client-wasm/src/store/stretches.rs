//! All of history as stretches that can be read many at once, for search. Following one page to the next would cost a
//! round trip each.

use bare_protocol::{ChatId, MessageId};

use super::{Page, Pending, Reader, Span, Table};
use crate::Result;

/// What was one page when it was listed. It may have split since.
pub struct Stretch {
    pub chat: ChatId,
    /// None of its entries had a greater id.
    pub newest: MessageId,
    span: Span,
}

impl Reader {
    /// Of one chat or of all, the newest last.
    pub async fn stretches(&self, only: Option<ChatId>) -> Result<Vec<Stretch>> {
        let prefix = only.map(|chat| format!("{chat}|")).unwrap_or_default();
        let keys = self.transaction.keys(Table::Timelines, Span::under(&prefix, ""));
        let (chats, keys) = (self.chats().await?, keys.await?);
        let (mut stretches, mut start) = (Vec::<Stretch>::new(), prefix);
        for key in keys {
            let end = format!("{key}!");
            let span = Span { start: std::mem::replace(&mut start, end.clone()), end };
            let Some((Ok(chat), Ok(bound))) = key.split_once('|').map(|(chat, bound)| (chat.parse(), bound.parse()))
            else {
                continue;
            };
            // A chat's last page has no bound of its own.
            let record = || chats.iter().find(|record| record.id == chat).map(|record| record.newest);
            let newest = if bound == MessageId::MAX { record().unwrap_or(bound) } else { bound };
            // A chat that began after the listing may lie between two others.
            let span = Span { start: span.start.max(format!("{chat}|")), ..span };
            stretches.insert(stretches.partition_point(|other| other.newest < newest), Stretch { chat, newest, span });
        }
        Ok(stretches)
    }

    /// The request is made at once.
    pub fn read_stretch(&self, stretch: Stretch) -> Pending<Vec<Page>> {
        let (reader, values) = (self.clone(), self.transaction.values(Table::Timelines, stretch.span, u32::MAX));
        let decode = move |bytes| Page::decode(bytes).inspect_err(|_| reader.report_damage()).ok();
        Box::pin(async move { Ok(values.await?.into_iter().filter_map(decode).collect()) })
    }
}
