//! What people do to the messages that they already have.

use bare_client::client::view::Message;
use bare_protocol::{ChatId, MessageId};

use crate::rig::{
    Tab, at_once,
    runtime::{between, chance, pick},
};

/// The empty one withdraws a reaction.
const EMOJI: [&str; 4] = ["👍", "🍜", "👨‍👩‍👧", ""];

/// `text` is new to the world.
pub fn act(tab: &Tab, chat: ChatId, text: &str) {
    let recent = recent(tab, chat);
    let own: Vec<_> = recent.iter().filter(|message| message.from == tab.nick).cloned().collect();
    let files: Vec<_> = recent.iter().filter(|message| message.file.is_some()).cloned().collect();
    let Some(message) = pick(&recent) else { return drop(tab.start_saying(chat, text)) };
    match between(0..=19) {
        0..=3 => drop(tab.start_replying(&message, text)),
        4..=9 => drop(tab.start_reacting(&message, pick(&EMOJI).unwrap())),
        10..=15 => drop(tab.start_editing(&pick(&own).filter(|_| chance(95)).unwrap_or(message), text)),
        16 | 17 => drop(tab.start_deleting(&message)),
        18 => drop(tab.start_fetching(&pick(&files).unwrap_or(message))),
        _ => drop(tab.watch_around(chat, Some(message.id))),
    }
}

/// So few that amendments often meet, and unsent ones too.
fn recent(tab: &Tab, chat: ChatId) -> Vec<Message> {
    let Some(stored) = tab.disk.inspect() else { return Vec::new() };
    let entries = at_once(stored.timeline(chat).newest(MessageId::MIN, None, 3)).unwrap();
    let unsent = at_once(stored.unsent(chat)).unwrap();
    let sent = entries.iter().map(|(id, entry)| Message::stored(chat, *id, entry));
    sent.chain(unsent.iter().filter_map(|message| Message::unsent(chat, tab.nick, message))).collect()
}
