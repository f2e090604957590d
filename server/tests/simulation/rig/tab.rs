//! One real client, and what a person does with it. Methods that return something run the world until it is there.

use std::{cell::Cell, ops::Deref, rc::Rc};

use bare_client::{
    Result,
    client::{
        Client,
        view::{Message, Status},
    },
    engine::Connection,
    host::Signal,
};
use bare_protocol::{ChatId, Content, MessageId, RoomId};
use tokio::sync::mpsc::unbounded_channel;

use super::{
    Device, MINUTE, Peer, disk, keys_of, nick,
    page::Page,
    runtime::{between, note, run, sleep},
    screen::{Screen, Timeline},
};

/// Dereferences to its device.
#[derive(Clone)]
pub struct Tab {
    pub device: Rc<Device>,
    pub screen: Rc<Screen>,
    pub page: Rc<Page>,
    client: Client,
}

impl Deref for Tab {
    type Target = Rc<Device>;

    fn deref(&self) -> &Rc<Device> {
        &self.device
    }
}

impl Tab {
    /// Its client is not yet opened.
    pub fn new(device: &Rc<Device>, server: &str) -> Self {
        let (signals, mut signalled) = unbounded_channel();
        let name = format!("{}{}", device.name, char::from(b'a' + (device.pages.borrow().len() % 26) as u8));
        let (process, fuse, oblivion, claim, pace) = Default::default();
        let page = Rc::new(Page { name, device: device.clone(), signals, process, fuse, oblivion, claim, pace });
        device.pages.borrow_mut().push(Rc::downgrade(&page));

        let screen = Rc::<Screen>::default();
        let (database, shown) = (Box::new(disk::Connection(page.clone())), screen.clone());
        let client = Client::new(server.into(), page.clone(), database, Rc::new(move |update| shown.show(update)));
        client.report_messages(true);
        let tab = Self { device: device.clone(), screen, page, client };
        let screen = Unwatch(tab.screen.clone());
        tab.start(async move |client| {
            let _until_the_page_ends = screen;
            while let Some(signal) = signalled.recv().await {
                sleep(between(0..=3)).await;
                client.signal(signal);
            }
            Ok(())
        });
        tab
    }

    /// Begins a call without waiting for it.
    pub fn start<T: 'static>(&self, call: impl AsyncFnOnce(&Client) -> Result<T> + 'static) -> Outcome<T> {
        let (client, outcome) = (self.client.clone(), Rc::new(Cell::new(None)));
        let filled = outcome.clone();
        self.page.process.spawn(Box::pin(async move { filled.set(Some(client.heeding(call(&client).await).await)) }));
        Outcome(outcome)
    }

    #[track_caller]
    pub fn call<T: 'static>(&self, call: impl AsyncFnOnce(&Client) -> Result<T> + 'static) -> Result<T> {
        self.start(call).wait()
    }

    /// The last step of signing in, with a login that skips the slow derivation.
    pub fn start_signing_in(&self) -> Outcome<()> {
        let (nick, token) = (self.nick, Peer::log_in(&self.relay, self.nick));
        self.start(async move |client| {
            client.enter(nick, &keys_of(nick), token.ok_or(bare_client::Code::Network)?, false).await
        })
    }

    #[track_caller]
    pub fn sign_in(&self) {
        self.start_signing_in().wait().unwrap();
        self.await_connection(Connection::Online);
    }

    #[track_caller]
    pub fn await_connection(&self, wanted: Connection) {
        assert!(run(MINUTE, || self.connection() == wanted), "{} is {:?}", self.page.name, self.connection());
    }

    pub fn start_saying(&self, chat: ChatId, text: &str) -> Outcome<Message> {
        let content = Content { text: text.into(), ..Content::default() };
        self.start_typing(chat, text, async move |client| client.send(chat, content).await)
    }

    /// Enters in the ledger the message that `send` stores.
    pub(super) fn start_typing(
        &self,
        chat: ChatId,
        text: &str,
        send: impl AsyncFnOnce(&Client) -> Result<Message> + 'static,
    ) -> Outcome<Message> {
        let (tab, text) = (self.clone(), text.to_owned());
        self.start(async move |client| {
            note(format_args!("{} types {text:?} in {chat}", tab.page.name));
            tab.relay.ledger.typed(tab.nick, tab.screen.device.get(), &text);
            send(client).await.inspect(|message| tab.relay.ledger.stored(&text, message.key))
        })
    }

    /// Returns once it is stored as pending. No two texts in a world may be the same.
    #[track_caller]
    pub fn say(&self, chat: ChatId, text: &str) -> Message {
        self.start_saying(chat, text).wait().unwrap()
    }

    pub fn start_deleting(&self, message: &Message) -> Outcome<()> {
        let (chat, id, key) = (message.chat, message.id, message.key);
        note(format_args!("{} deletes {id}", self.page.name));
        self.disk.audit.permit_deletion(id, key);
        self.start(async move |client| client.delete_message(chat, id, key).await)
    }

    pub fn mark_read(&self, chat: ChatId) {
        self.call(async move |client| client.mark_read(chat).await).unwrap();
    }

    #[track_caller]
    pub fn create_room(&self, members: &[&str]) -> Room {
        let members: Vec<_> = members.iter().map(|name| nick(name)).collect();
        let id = self.call(async move |client| client.create_room("Room".parse().unwrap(), &members).await).unwrap();
        Room { id, chat: ChatId::Room(id) }
    }

    pub fn change_members(&self, room: Room, add: &[&str], remove: &[&str]) -> Result<()> {
        let [add, remove] = [add, remove].map(|names| names.iter().map(|name| nick(name)).collect::<Vec<_>>());
        self.call(async move |client| client.change_members(room.id, &add, &remove).await)
    }

    pub fn leave(&self, room: Room) -> Result<()> {
        self.call(async move |client| client.leave_room(room.id).await)
    }

    /// Keeps a live view of the chat, as an application does.
    pub fn watch(&self, chat: ChatId) -> Rc<Timeline> {
        self.watch_around(chat, None)
    }

    pub fn watch_around(&self, chat: ChatId, id: Option<MessageId>) -> Rc<Timeline> {
        let timeline = Rc::new(Timeline::new(chat, self.client.window(chat, id)));
        self.screen.timelines.borrow_mut().push(timeline.clone());
        self.page.process.spawn(Box::pin(timeline.clone().follow()));
        timeline
    }

    pub fn load_older(&self, timeline: &Rc<Timeline>) {
        let timeline = timeline.clone();
        self.call(async move |_| timeline.window.load_older().await.map(|splice| timeline.apply(splice))).unwrap();
    }

    pub fn load_newer(&self, timeline: &Rc<Timeline>) {
        let timeline = timeline.clone();
        self.call(async move |_| timeline.window.refresh(true).await.map(|splice| timeline.apply(splice))).unwrap();
    }

    /// All of it, with notices.
    #[track_caller]
    pub fn history(&self, chat: ChatId) -> Vec<Message> {
        self.call(async move |client| client.history(chat, None, usize::MAX).await).unwrap()
    }

    /// Without notices.
    #[track_caller]
    pub fn messages(&self, chat: ChatId) -> Vec<Message> {
        self.history(chat).into_iter().filter(|message| message.notice.is_none()).collect()
    }

    /// A message that is not simply sent has its state, as in `hello (pending)` or `(unreadable)`.
    #[track_caller]
    pub fn texts(&self, chat: ChatId) -> Vec<String> {
        let describe = |message: Message| match (message.text, message.state) {
            (Some(text), "sent") => text,
            (Some(text), state) => format!("{text} ({state})"),
            (None, state) => format!("({state})"),
        };
        self.messages(chat).into_iter().map(describe).collect()
    }

    pub fn notices(&self, chat: ChatId) -> Vec<String> {
        self.history(chat).into_iter().filter(|message| message.notice.is_some()).flat_map(|it| it.text).collect()
    }

    pub fn unread(&self, chat: ChatId) -> u32 {
        self.screen.chats.borrow().get(&chat).map_or(0, |chat| chat.unread)
    }

    /// As the list of chats shows it.
    pub fn last(&self, chat: ChatId) -> Option<Message> {
        self.screen.chats.borrow().get(&chat)?.last.clone()
    }

    pub fn status(&self) -> Rc<Status> {
        let last = self.screen.statuses.borrow().last().cloned();
        last.unwrap_or_else(|| Rc::new(bare_client::engine::Status::default().into()))
    }

    pub fn connection(&self) -> Connection {
        self.status().connection
    }

    pub fn signal(&self, signal: Signal) {
        _ = self.page.signals.send(signal);
    }

    /// Stops or resumes its script without warning. It keeps its lock.
    pub fn set_frozen(&self, frozen: bool) {
        note(format_args!("{} {}", self.page.name, if frozen { "freezes" } else { "thaws" }));
        self.page.process.set_paused(frozen);
    }

    pub fn crash(&self) {
        self.page.crash();
    }

    pub fn crash_after(&self, effects: u64) {
        self.page.fuse.set(Some(effects));
    }

    pub fn is_dead(&self) -> bool {
        self.page.process.is_dead()
    }

    #[must_use]
    pub fn reload(&self) -> Self {
        self.crash();
        self.device.open_tab()
    }
}

#[derive(Clone, Copy)]
pub struct Room {
    pub id: RoomId,
    pub chat: ChatId,
}

/// What a call that has begun will give.
pub struct Outcome<T>(Rc<Cell<Option<Result<T>>>>);

impl<T> Outcome<T> {
    #[track_caller]
    pub fn wait(self) -> Result<T> {
        run(10 * MINUTE, || Rc::strong_count(&self.0) == 1);
        self.0.take().expect("the call ends")
    }
}

/// A timeline holds its client, which holds the screen, so someone must part them.
struct Unwatch(Rc<Screen>);

impl Drop for Unwatch {
    fn drop(&mut self) {
        self.0.timelines.take();
    }
}
