//! Check 7: what a tab shows, having heard only of changes, equals what is stored.

use bare_client::client::view::Message;
use serde_json::to_string;

use crate::rig::{Tab, Timeline};

#[track_caller]
pub fn check_screen(tab: &Tab) {
    let name = &tab.page.name;
    for chat in tab.chats() {
        assert_eq!(tab.unread(chat.id), chat.unread, "check 7: {name} shows an old count for {}", chat.id);
        // An edit reaches the list of chats only once it and its message are sent.
        let is_settled = chat.pending + chat.failed == 0;
        let brief = |message: Message| (message.id, message.state, message.text.filter(|_| is_settled));
        let last = tab.history(chat.id).pop().map(brief);
        assert_eq!(tab.last(chat.id).map(brief), last, "check 7: {name} sums up {} wrongly", chat.id);
        let is_listed = tab.screen.order.borrow().contains(&chat.id);
        assert!(chat.room.is_some() || is_listed == last.is_some(), "check 7: {name} lists {} wrongly", chat.id);
    }
    tab.relay.ledger.check_rooms(tab);
    let timelines = tab.screen.timelines.borrow().clone();
    timelines.iter().for_each(|timeline| check_timeline(tab, timeline));
}

/// A timeline is the end of the history: all of it, or at least the 50 messages that it opens with. One that says it has
/// newer messages is some stretch of it.
#[track_caller]
pub fn check_timeline(tab: &Tab, timeline: &Timeline) {
    let (history, name) = (tab.history(timeline.chat), &tab.page.name);
    let live = timeline.messages.borrow();
    let expected = if timeline.has_newer.get() {
        let start = history.iter().position(|it| Some(it.id) == live.first().map(|first| first.id)).unwrap_or(0);
        &history[start..history.len().min(start + live.len())]
    } else {
        &history[history.len().saturating_sub(live.len().max(50))..]
    };
    let (live, expected) = (spell(&live), spell(expected));
    assert!(live == expected, "check 7: {name}'s timeline is not its history\n{live}\n{expected}");
}

/// A window does not follow the quote of a reply that sorts before what it answers.
fn spell(messages: &[Message]) -> String {
    let mut messages = messages.to_vec();
    for message in messages.iter_mut().filter(|it| it.state == "sent" && it.reply_to.is_some_and(|to| to.key > it.id)) {
        message.quoted = None;
    }
    to_string(&messages).unwrap()
}
