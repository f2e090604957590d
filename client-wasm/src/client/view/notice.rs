//! A change in a room, as data and as an English sentence.

use bare_protocol::{Name, Nick};
use serde::Serialize;

use crate::model;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Notice {
    Entered { nicks: Vec<Nick> },
    Joined { nicks: Vec<Nick> },
    Left { nicks: Vec<Nick> },
    Owner { nick: Nick },
    Renamed { name: Name },
    Exited,
}

impl Notice {
    pub(super) fn worded(notice: model::Notice) -> (Self, String) {
        let list = |nicks: &[Nick]| nicks.iter().map(|nick| format!("@{nick}")).collect::<Vec<_>>().join(", ");
        let (text, notice) = match notice {
            model::Notice::Entered(nicks) => (format!("In this room: {}", list(&nicks)), Self::Entered { nicks }),
            model::Notice::Joined(nicks) => (format!("{} joined", list(&nicks)), Self::Joined { nicks }),
            model::Notice::Left(nicks) => (format!("{} left", list(&nicks)), Self::Left { nicks }),
            model::Notice::Owner(nick) => (format!("@{nick} now owns the room"), Self::Owner { nick }),
            model::Notice::Renamed(name) => (format!("The room is now called {name}"), Self::Renamed { name }),
            model::Notice::Exited => ("You are no longer in this room".into(), Self::Exited),
        };
        (notice, text)
    }
}
