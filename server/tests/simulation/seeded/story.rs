//! A small world in which people talk while things go wrong. Then the faults stop, and every promise is checked.

use std::rc::Rc;

use bare_client::{engine::Connection, host::Signal, model::Chat};
use bare_protocol::{ChatId, Nick};

use super::{conversation, faults::Faults, hostile, transfers::Transfers};
use crate::{
    checks::{check_conversations, check_files, check_screen},
    rig::{
        Device, MINUTE, Peer, SECOND, Tab, URL, World, bytes_for, nick,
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
    transfers: Transfers,
}

pub struct Tally {
    /// Envelopes of honest people.
    pub accepted: usize,
    /// Those that were received, and found whole.
    pub transfers: usize,
}

pub fn tell() -> Tally {
    let mut story = Story::begin();
    let faults = Faults::choose(&story);
    // Only a long and busy story can press on the rate limits.
    let (steps, pause) =
        if between(1..=200) == 1 { (between(150..=250), 600) } else { (between(8..=36), between(10..=4000)) };
    for _ in 0..steps {
        if chance(40) {
            faults.strike(&mut story);
        }
        story.act(&faults);
        story.transfers.attend(&story.tabs);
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
        let (tabs, locked_out, typed, transfers) = Default::default();
        let mut story = Self { world, tabs, locked_out, people, hostile, typed, transfers };
        for name in names.iter().chain(names.iter().filter(|_| chance(35))) {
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
        let is_new = tab.connection() == Connection::Online && tab.transfer().is_none() && self.is_locked_out(&tab);
        if is_new && chance(50) {
            return Transfers::request(&tab);
        }
        let known = pick(&device.chats());
        let chat = match &known {
            Some(known) if chance(70) => known.id,
            _ => ChatId::Dm(pick(&self.people).unwrap()),
        };
        if faults.crashes_in_mid_call && chance(10) {
            tab.crash_after(between(0..=4));
        }
        match (between(0..=99), &self.hostile) {
            (0..=17, Some(peer)) => hostile::strike(peer, &self.world, device.nick, chat),
            (18..=26, _) => drop(tab.start(async move |client| client.mark_read(chat).await)),
            (27..=32, _) => drop(tab.watch(chat)),
            (33..=40, _) => self.change_room(&tab, known),
            (41..=43, _) if self.tabs.iter().any(|it| it.nick == tab.nick && it.name != tab.name) => {
                Transfers::request(&tab)
            }
            (41..=48, _) => {
                let caption = self.fresh_text();
                tab.start_sending_file(chat, &caption, bytes_for(&caption));
            }
            (49..=74, _) => {
                for _ in 0..between(1..=2) {
                    conversation::act(&tab, chat, &self.fresh_text());
                }
            }
            (75 | 76, _) if self.world.devices.borrow().len() < 6 => {
                let device = self.world.device(device.nick.as_str());
                self.open_tab(&device);
                self.locked_out.push(device);
            }
            _ => {
                for _ in 0..if chance(20) { between(2..=4) } else { 1 } {
                    tab.start_saying(chat, &self.fresh_text());
                }
            }
        }
    }

    fn fresh_text(&mut self) -> String {
        self.typed += 1;
        format!("m{}", self.typed)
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

    fn is_locked_out(&self, tab: &Tab) -> bool {
        self.locked_out.iter().any(|device| Rc::ptr_eq(device, &tab.device))
    }

    fn sign_in_if_asked(&self, tab: &Tab) {
        if self.is_locked_out(tab) && tab.connection() == Connection::SignedOut {
            tab.start_signing_in();
        }
    }

    fn end(mut self) -> Tally {
        // Requests that were held up arrive within this, and the leader finds a commit that a dying tab never announced.
        self.world.run(10 * SECOND);
        self.transfers.attend(&self.tabs);
        self.world.run(70 * SECOND);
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
            if now() + 5 * MINUTE > deadline {
                self.transfers.cancel_orphans(&self.tabs);
            }
            let offline = self.tabs.iter().find(|tab| tab.connection() != Connection::Online);
            offline.inspect(|tab| self.sign_in_if_asked(tab));
            let offline = offline.map(|tab| format!("{} stays {:?}", tab.page.name, tab.connection()));
            let unfinished = offline.or_else(|| self.world.unfinished());
            assert!(now() < deadline || unfinished.is_none(), "check 6: {}", unfinished.unwrap());
            calm = if unfinished.is_none() { calm + 1 } else { 0 };
        }
        self.check()
    }

    fn check(&self) -> Tally {
        let tabs: Vec<_> = self.world.devices.borrow().iter().map(|device| self.tabs_of(device).remove(0)).collect();
        let (ledger, mut transfers) = (&self.world.relay.ledger, 0);
        for tab in &tabs {
            ledger.check(tab, nick(HOSTILE));
            check_files(tab, nick(HOSTILE));
            transfers += self.transfers.check(tab);
            let enrolments = tab.network.calls("POST devices");
            let known_since = enrolments.iter().rfind(|call| call.status.get() == Some(201)).map(|call| call.at);
            for other in tabs.iter().filter(|other| other.nick == tab.nick && other.name != tab.name) {
                tab.disk.audit.check_reads_of(&other.disk.audit, &tab.name, known_since);
            }
        }
        check_conversations(&Vec::from_iter(&tabs));
        self.tabs.iter().for_each(check_screen);
        Tally { accepted: ledger.accepted_ids().len(), transfers }
    }
}
