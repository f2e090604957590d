//! Check 7: what a tab shows, having heard only of changes, equals what is stored.

use serde_json::to_string;

use crate::rig::{Tab, Timeline};

#[track_caller]
pub fn check_screen(tab: &Tab) {
    for chat in tab.chats() {
        assert_eq!(tab.unread(chat.id), chat.unread, "check 7: {} shows an old count for {}", tab.page.name, chat.id);
    }
    tab.relay.ledger.check_rooms(tab);
    let timelines = tab.screen.timelines.borrow().clone();
    timelines.iter().for_each(|timeline| check_timeline(tab, timeline));
}

/// A timeline is the end of the history: all of it, or at least the 50 messages that it opens with.
#[track_caller]
pub fn check_timeline(tab: &Tab, timeline: &Timeline) {
    let (history, name) = (tab.history(timeline.chat), &tab.page.name);
    let live = timeline.messages.borrow();
    let end = &history[history.len().saturating_sub(live.len().max(50))..];
    let (live, end) = (to_string(&*live).unwrap(), to_string(end).unwrap());
    assert!(live == end, "check 7: {name}'s timeline is not its history\n{live}\n{end}");
}
