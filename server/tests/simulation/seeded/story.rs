//! A small world in which people talk while things go wrong. Then the faults stop, and every promise is checked.

use std::rc::Rc;

use bare_client::{client::view::Message, engine::Connection, host::Signal, model::Chat};
use bare_protocol::{ChatId, MessageId, Nick};

use super::{faults::Faults, hostile};
use crate::{
    checks::check_screen,
    rig::{
        Device, MINUTE, Peer, SECOND, Tab, URL, World, at_once, nick,
        runtime::{between, chance, note, now, pick},
    },
};

const HONEST: [&str; 3] = ["alice", "bob", "carol"];
const HOSTILE: &str = "mallory";

pub struct Story {
    pub world: World,
    /// The dead ones too, until they are cleared away.
    pub tabs: Vec<Tab>,
    /// Devices on which someone signs in if a tab asks for it. Any other must never be signed out.
    pub locked_out: Vec<Rc<Device>>,
    people: Vec<Nick>,
    hostile: Option<Peer>,
    typed: u32,
}

/// Returns how many envelopes of honest people the server accepted.
pub fn tell() -> usize {
    let mut story = Story::begin();
    let faults = Faults::choose(&story);
    // Only a long and busy story can press on the rate limits.
    let (steps, pause) =
        if between(1..=200) == 1 { (between(150..=250), 600) } else { (between(6..=26), between(10..=4000)) };
    for _ in 0..steps {
        if chance(40) {
            faults.strike(&mut story);
        }
        story.act(&faults);
        story.world.run(if chance(30) { between(0..=20) } else { between(0..=pause) });
    }
    Faults::stop(&story);
    story.end()
}

impl Story {
    fn begin() -> Self {
        let world = World::on_this_runtime(|_| {});
        let names = &HONEST[..if chance(35) { 3 } else { 2 }];
        let hostile = chance(40).then(|| world.peer(HOSTILE));
        let people = names.iter().map(|name| nick(name)).collect();
        let mut story = Self { world, tabs: Vec::new(), locked_out: Vec::new(), people, hostile, typed: 0 };
        for name in names.iter().chain(names.iter().filter(|_| chance(25))) {
            let tab = story.world.join(name);
            let device = story.keep(tab).device;
            if chance(20) {
                story.open_tab(&device);
            }
        }
        if chance(50) {
            let members: Vec<_> = names.iter().copied().chain(story.hostile.as_ref().map(|_| HOSTILE)).collect();
            story.tabs[0].create_room(&members);
        }
        story
    }

    /// A tab that fails to open is closed again.
    pub fn open_tab(&mut self, device: &Rc<Device>) -> Tab {
        let tab = Tab::new(device, URL);
        let page = tab.page.clone();
        note(format_args!("{} opens", page.name));
        tab.start(async move |client| client.open().await.inspect_err(|_| page.crash()));
        self.keep(tab)
    }

    pub fn tabs_of(&self, device: &Rc<Device>) -> Vec<Tab> {
        self.tabs.iter().filter(|tab| Rc::ptr_eq(&tab.device, device) && !tab.is_dead()).cloned().collect()
    }

    /// Tabs are hidden unless a fault shows one, since a visible follower's pings would be most of the work.
    fn keep(&mut self, tab: Tab) -> Tab {
        tab.signal(Signal::Visible(false));
        self.tabs.retain(|tab| !tab.is_dead());
        self.tabs.push_mut(tab).clone()
    }

    fn act(&mut self, faults: &Faults) {
        let device = pick(&self.world.devices.borrow()).unwrap();
        let tabs = self.tabs_of(&device);
        let tab = match pick(&tabs) {
            Some(tab) if tabs.len() > 2 || chance(92) => tab,
            _ => return drop(self.open_tab(&device)),
        };
        self.sign_in_if_asked(&tab);
        let known = pick(&device.chats());
        let chat = match &known {
            Some(known) if chance(70) => known.id,
            _ => ChatId::Dm(pick(&self.people).unwrap()),
        };
        if faults.crashes_in_mid_call && chance(10) {
            tab.crash_after(between(0..=4));
        }
        match (between(0..=99), &self.hostile) {
            (0..=19, Some(peer)) => hostile::strike(peer, &self.world, device.nick, chat),
            (20..=27, _) => drop(tab.start(async move |client| client.mark_read(chat).await)),
            (28..=31, _) => delete_something(&tab, chat),
            (32..=37, _) => drop(tab.watch(chat)),
            (38..=49, _) => self.change_room(&tab, known),
            (50, _) if self.world.devices.borrow().len() < 6 => {
                let device = self.world.device(device.nick.as_str());
                self.open_tab(&device);
                self.locked_out.push(device);
            }
            _ => {
                for _ in 0..if chance(20) { between(2..=4) } else { 1 } {
                    self.typed += 1;
                    tab.start_saying(chat, &format!("m{}", self.typed));
                }
            }
        }
    }

    fn change_room(&self, tab: &Tab, known: Option<Chat>) {
        let someone = [pick(&self.people).unwrap()];
        let joined = known.into_iter().chain(tab.chats()).find(Chat::is_joined);
        let Some(Chat { id: ChatId::Room(id), room: Some(room), .. }) = joined.filter(|_| chance(90)) else {
            return drop(tab.start(async move |client| client.create_room("New".parse().unwrap(), &someone).await));
        };
        let (is_owner, roll) = (room.owner == tab.nick, between(0..=9));
        tab.start(async move |client| match roll {
            0 | 1 => client.leave_room(id).await,
            _ if !is_owner => Ok(()),
            2 => client.delete_room(id).await,
            3 => client.rename_room(id, "Renamed".parse().unwrap()).await,
            4..=6 => client.change_members(id, &[], &someone).await,
            _ => client.change_members(id, &someone, &[]).await,
        });
    }

    fn sign_in_if_asked(&self, tab: &Tab) {
        let is_locked_out = self.locked_out.iter().any(|device| Rc::ptr_eq(device, &tab.device));
        if is_locked_out && tab.connection() == Connection::SignedOut {
            tab.start_signing_in();
        }
    }

    fn end(mut self) -> usize {
        // Requests that were held up arrive within this, and the leader finds a commit that a dying tab never announced.
        self.world.run(80 * SECOND);
        for device in self.world.devices.clone().into_inner() {
            if self.tabs_of(&device).is_empty() {
                self.open_tab(&device);
            }
        }
        self.tabs.retain(|tab| !tab.is_dead());
        let deadline = now() + 15 * MINUTE;
        // Twice in a row, since an event may be on its way.
        let mut calm = 0;
        while calm < 2 {
            self.world.run(5 * SECOND);
            let offline = self.tabs.iter().find(|tab| tab.connection() != Connection::Online);
            offline.inspect(|tab| self.sign_in_if_asked(tab));
            let offline = offline.map(|tab| format!("{} stays {:?}", tab.page.name, tab.connection()));
            let unfinished = offline.or_else(|| self.world.unfinished());
            assert!(now() < deadline || unfinished.is_none(), "check 6: {}", unfinished.unwrap());
            calm = if unfinished.is_none() { calm + 1 } else { 0 };
        }
        for device in self.world.devices.borrow().iter() {
            self.world.relay.ledger.check(&self.tabs_of(device)[0], nick(HOSTILE));
        }
        self.tabs.iter().for_each(check_screen);
        self.world.relay.ledger.accepted_ids().len()
    }
}

fn delete_something(tab: &Tab, chat: ChatId) {
    let Some(stored) = tab.disk.inspect() else { return };
    if let Some((id, entry)) = pick(&at_once(stored.timeline(chat).newest(MessageId::MIN, None, 5)).unwrap()) {
        tab.start_deleting(&Message::stored(chat, id, &entry));
    }
}
