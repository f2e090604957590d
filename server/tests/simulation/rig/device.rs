//! A browser profile: one database, one lock, one clock and one way to the server, shared by its tabs.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

use bare_client::{
    host::{Request, Signal},
    model::{Account, Chat, Stage},
};
use bare_protocol::{
    Nick,
    api::{Ack, DEVICE_HEADER, SendMessage},
    kinds::{HISTORY, READ},
};

use super::{
    Fate, Tab, URL,
    disk::Disk,
    lock::Lock,
    network::Network,
    page::Page,
    peer::open_own,
    relay::{Relay, at_once, header, route},
};
use crate::checks::AccountPace;

pub struct Device {
    pub nick: Nick,
    pub name: String,
    pub network: Rc<Network>,
    pub disk: Disk,
    /// Its clock less the true time.
    pub clock_error: Cell<i64>,
    /// How long a tab that lets other work go first waits for its next turn.
    pub busyness: Cell<u64>,
    pub relay: Rc<Relay>,
    pub(super) lock: Lock,
    pub(super) pages: RefCell<Vec<Weak<Page>>>,
    pace: Rc<AccountPace>,
}

impl Device {
    pub(super) fn new(nick: Nick, name: String, relay: Rc<Relay>, pace: Rc<AccountPace>) -> Self {
        let (disk, clock_error, busyness, lock, pages) = Default::default();
        let network = Rc::new(Network::new(relay.clone()));
        Self { nick, name, network, disk, clock_error, busyness, relay, lock, pages, pace }
    }

    /// Returns once it shows what is stored.
    pub fn open_tab(self: &Rc<Self>) -> Tab {
        self.open_tab_at(URL)
    }

    pub fn open_tab_at(self: &Rc<Self>, server: &str) -> Tab {
        let tab = Tab::new(self, server);
        tab.call(async |client| client.open().await).unwrap();
        tab
    }

    pub fn go_offline(&self) {
        self.network.every("", Fate::Lost);
        self.network.cut_streams();
        self.signal(&Signal::NetworkChanged);
    }

    pub fn go_online(&self) {
        self.network.mend();
        self.signal(&Signal::NetworkChanged);
    }

    pub fn account(&self) -> Option<Account> {
        at_once(self.disk.inspect()?.account()).unwrap()
    }

    pub fn chats(&self) -> Vec<Chat> {
        self.disk.inspect().map_or_else(Vec::new, |reader| at_once(reader.chats()).unwrap())
    }

    /// How many envelopes the server holds for it.
    pub fn queue(&self) -> usize {
        self.relay
            .queue(self.nick, Some(self.account().unwrap().device))
            .expect("the server is up and knows the device")
    }

    /// What it has yet to do, if a tab is open and signed in to do it.
    pub fn unfinished(&self) -> Option<&'static str> {
        let account = self.account().filter(|account| account.token.is_some() && !self.pages().is_empty())?;
        let is_empty = |device| self.relay.queue(self.nick, device) == Some(0);
        let owes_rekey = |chat: &Chat| chat.room.as_ref().is_some_and(|room| room.owes_rekey(self.nick));
        if !is_empty(Some(account.device)) || !is_empty(None) {
            return Some("its queue");
        }
        if account.transfer.is_some_and(|it| matches!(it.stage, Stage::Heard | Stage::Sending | Stage::Receiving)) {
            return Some("a transfer");
        }
        self.chats().iter().find_map(|chat| match chat {
            Chat { pending: 1.., .. } => Some("its outbox"),
            Chat { repair_from: Some(_), .. } => Some("a repair"),
            Chat { read_to_share: Some(_), .. } => Some("a read marker"),
            _ => owes_rekey(chat).then_some("a rekey"),
        })
    }

    pub(super) fn pages(&self) -> Vec<Rc<Page>> {
        self.pages.borrow().iter().filter_map(Weak::upgrade).filter(|page| !page.process.is_dead()).collect()
    }

    /// The checks that concern the moment at which a request leaves.
    pub(super) fn check_request(&self, page: &Page, request: &Request) {
        let body = request.body.as_deref().unwrap_or_default();
        match route(request).as_str() {
            "POST ack" => {
                let Ack { ids } = serde_json::from_str(body).unwrap();
                let named = header(request, DEVICE_HEADER).expect("check 3: an ack follows a sign-out");
                // A tab may not have heard yet that another has signed out and erased what was committed.
                if self.account().is_some_and(|account| account.device.as_str() == named) {
                    self.disk.audit.check_ack(&*self.disk.rows().unwrap(), &ids);
                }
                self.pace.check_ack(&self.name, &page.pace, page.holds_lock(), self.relay.started.get());
            }
            "POST messages" => self.check_message(page, &serde_json::from_str(body).unwrap()),
            _ => {}
        }
    }

    fn check_message(&self, page: &Page, request: &SendMessage) {
        let id = request.id.clone().valid().unwrap();
        let content = if let Some(message) = self.disk.audit.attempt(id) {
            self.relay.ledger.attempted(self.nick, self.account().map(|account| account.device), id, &message);
            message.content()
        } else {
            // Only a note to one's own devices goes past the outbox.
            let note = open_own(self.nick, request).unwrap_or_default();
            match note.kind.as_deref() {
                Some(READ) => page.pace.check_marker(),
                kind => assert_eq!(kind, Some(HISTORY), "{id} is not stored before its request"),
            }
            note
        };
        assert_eq!(request.quiet, content.text.is_empty(), "check 5: {content:?} is wrong about raising a push");
    }

    fn signal(&self, signal: &Signal) {
        self.pages().iter().for_each(|page| _ = page.signals.send(signal.clone()));
    }
}
