use std::cmp::Reverse;

use bare_protocol::{
    MessageId, Reference,
    kinds::{Amendment, EDIT, REACTION},
    limits::REACTION_CHARS,
};

use super::{Body, Entry};
use crate::Ranked;

/// Why an entry must be found by a message's key.
#[derive(Clone, Debug)]
pub enum Bearing {
    /// It is that message, which went out under another id.
    Itself,
    Edit(Amendment),
    Reaction(Amendment),
}

/// An entry, with the message that it bears on.
#[derive(Clone, Debug)]
pub struct Link {
    pub about: Reference,
    pub bearing: Bearing,
    pub id: MessageId,
    pub key: MessageId,
    pub entry: Entry,
}

impl Link {
    /// `None` for most messages, and for an amendment that does not count.
    pub fn of(id: MessageId, entry: &Entry) -> Option<Self> {
        let content = entry.content()?;
        let (from, key) = (entry.from, content.key.unwrap_or(id));
        let (about, bearing) = if matches!(entry.body, Body::Shown(_)) {
            (Reference { from, key }, Some(Bearing::Itself).filter(|_| key != id)?)
        } else if let Some(reaction) = content.particulars::<Amendment>(REACTION) {
            let fits = reaction.text.chars().nth(REACTION_CHARS).is_none();
            (content.refers_to.filter(|_| fits)?, Bearing::Reaction(reaction))
        } else {
            // The envelope proves the sender, so nobody edits in another's name.
            (content.refers_to.filter(|about| about.from == from)?, Bearing::Edit(content.particulars(EDIT)?))
        };
        Some(Self { about, bearing, id, key, entry: entry.clone() })
    }

    /// The `n` of an amendment.
    pub fn number(&self) -> u32 {
        match &self.bearing {
            Bearing::Itself => 0,
            Bearing::Edit(amendment) | Bearing::Reaction(amendment) => amendment.n,
        }
    }

    /// An order that depends on nothing local, so every device ends the same.
    pub fn sort(links: &mut Vec<Self>) {
        let mut ranked = Ranked::new();
        while let Some(link) = links.pop() {
            ranked.push(Reverse((link.number(), link.key, link.entry.from)), link);
        }
        links.extend(ranked);
    }
}
