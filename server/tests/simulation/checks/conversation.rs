//! Check 8: messages read as a plain model says, which has only the plaintexts and none of the client's links.

use std::collections::BTreeMap;

use bare_client::{client::view::Message, model::Body};
use bare_protocol::{ChatId, Nick};
use serde_json::Value;

use crate::rig::{Tab, at_once};

/// A sender and a key.
type Name = (String, String);

/// In the order in which amendments take effect.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Amendment {
    n: u64,
    key: String,
    from: String,
    is_edit: bool,
    text: String,
}

#[derive(Default)]
struct Model {
    /// The text as written, and the message that it answers.
    originals: BTreeMap<Name, (String, Option<Name>)>,
    amendments: BTreeMap<Name, Vec<Amendment>>,
}

#[derive(Debug, Default, PartialEq)]
struct Reads {
    text: String,
    versions: Vec<String>,
    reactions: BTreeMap<String, String>,
}

/// Also demands that devices with the same amendments of a message show them alike, down to the order of reactions.
#[track_caller]
pub fn check_conversations(tabs: &[&Tab]) {
    let mut agreed = BTreeMap::new();
    for (tab, chat) in tabs.iter().flat_map(|tab| tab.chats().into_iter().map(move |chat| (tab, chat.id))) {
        let (model, device) = (Model::of(tab, chat), &tab.name);
        let mut messages = tab.messages(chat);
        messages.retain(|message| message.text.is_some() && message.amends.is_none());
        assert_eq!(messages.len(), model.originals.len(), "check 8: {device} shows {messages:?}");
        for message in messages {
            let name = (message.from.to_string(), message.key.to_string());
            assert_eq!(Some(Reads::of(&message)), model.reads(&name), "check 8: {device} is wrong about {name:?}");
            let quote = model.originals[&name].1.as_ref().and_then(|answered| model.reads(answered));
            assert_eq!(message.quoted.as_deref().map(Reads::of), quote, "check 8: {device} misquotes in {name:?}");

            let known = (model.amendments.get(&name).cloned(), name);
            let first = agreed.entry(known).or_insert_with(|| message.reactions.clone());
            assert_eq!(*first, message.reactions, "check 8: {device} differs from another device");
        }
    }
}

impl Model {
    fn of(tab: &Tab, chat: ChatId) -> Self {
        let mut model = Self::default();
        for (_, id, entry) in tab.disk.audit.entries().into_iter().filter(|(other, ..)| *other == chat) {
            if let Body::Shown(json) | Body::Hidden(json) = &entry.body {
                model.add(entry.from, id.to_string(), json, true);
            }
        }
        for unsent in at_once(tab.disk.inspect().unwrap().unsent(chat)).unwrap() {
            model.add(tab.nick, unsent.key.to_string(), &unsent.content, unsent.failure.is_none());
        }
        model.amendments.values_mut().for_each(|amendments| amendments.sort());
        model
    }

    fn add(&mut self, from: Nick, id: String, json: &str, may_amend: bool) {
        let content: Value = serde_json::from_str(json).unwrap();
        let string = |value: &Value| value.as_str().map(String::from);
        let (from, key, text) = (from.to_string(), string(&content["o"]).unwrap_or(id), string(&content["t"]).unwrap());
        let target = string(&content["re"]["from"]).zip(string(&content["re"]["key"]));
        let (kind, particulars) = (content["k"].as_str(), &content["x"]);
        if kind.is_none() || !text.is_empty() {
            let is_caption = kind != Some("file") || particulars["name"] != text;
            self.originals.insert((from, key), (if is_caption { text } else { String::new() }, target));
        } else if let (Some(target), Some(n), Some(text)) =
            (target, particulars["n"].as_u64(), string(&particulars["text"]))
        {
            let is_edit = kind == Some("edit") && target.0 == from;
            let is_reaction = kind == Some("reaction") && text.chars().count() <= 16;
            if may_amend && n < 1 << 32 && (is_edit || is_reaction) {
                self.amendments.entry(target).or_default().push(Amendment { n, key, from, is_edit, text });
            }
        }
    }

    fn reads(&self, name: &Name) -> Option<Reads> {
        let (mut texts, mut reactions) = (vec![self.originals.get(name)?.0.clone()], BTreeMap::new());
        for Amendment { from, is_edit, text, .. } in self.amendments.get(name).into_iter().flatten().cloned() {
            if is_edit { texts.push(text) } else { drop(reactions.insert(from, text)) }
        }
        reactions.retain(|_, emoji| !emoji.is_empty());
        let text = texts.last()?.clone();
        Some(Reads { text, versions: if texts.len() > 1 { texts } else { Vec::new() }, reactions })
    }
}

impl Reads {
    fn of(message: &Message) -> Self {
        let mut reads = Self { text: message.text.clone().unwrap(), ..Self::default() };
        reads.versions.extend(message.versions.iter().map(|version| version.text.clone()));
        for reaction in &message.reactions {
            for nick in &reaction.from {
                let other = reads.reactions.insert(nick.to_string(), reaction.emoji.clone());
                assert!(other.is_none(), "check 8: {nick} has two reactions in {message:?}");
            }
        }
        reads
    }
}
