//! What a person does beyond plain text: replies, reactions, edits, files, and moving history.

use std::{future::ready, rc::Rc};

use bare_client::{
    Code,
    client::{
        Import, NewFile,
        view::{Message, Transfer},
    },
    crypto::sha256,
};
use bare_protocol::{ChatId, Content};

use super::{Tab, runtime::note, tab::Outcome};

/// Its text before any edit.
pub fn written(message: &Message) -> Option<&String> {
    message.versions.first().map(|version| &version.text).or(message.text.as_ref())
}

/// The file that goes with a caption: up to 8 KiB, of which a piece is easy to spot.
pub fn bytes_for(caption: &str) -> Vec<u8> {
    let hash = sha256(caption.as_bytes());
    hash.repeat(hash[0].into())
}

impl Tab {
    pub fn start_replying(&self, to: &Message, text: &str) -> Outcome<Message> {
        let (chat, content) =
            (to.chat, Content { text: text.into(), refers_to: Some(to.reference()), ..Content::default() });
        self.start_typing(chat, text, async move |client| client.send(chat, content).await)
    }

    #[track_caller]
    pub fn reply(&self, to: &Message, text: &str) -> Message {
        self.start_replying(to, text).wait().unwrap()
    }

    pub fn start_reacting(&self, to: &Message, emoji: &'static str) -> Outcome<()> {
        let (chat, target) = (to.chat, to.reference());
        note(format_args!("{} reacts with {emoji:?} to {target:?}", self.page.name));
        self.start(async move |client| client.react(chat, target, emoji).await)
    }

    #[track_caller]
    pub fn react(&self, to: &Message, emoji: &'static str) {
        self.start_reacting(to, emoji).wait().unwrap();
    }

    pub fn start_editing(&self, message: &Message, text: &str) -> Outcome<()> {
        let (chat, target, text) = (message.chat, message.reference(), text.to_owned());
        note(format_args!("{} edits {target:?} to {text:?}", self.page.name));
        self.start(async move |client| client.edit_message(chat, target, text).await)
    }

    #[track_caller]
    pub fn edit(&self, message: &Message, text: &str) {
        self.start_editing(message, text).wait().unwrap();
    }

    #[track_caller]
    pub fn retry(&self, message: &Message) {
        let (chat, key) = (message.chat, message.key);
        self.call(async move |client| client.retry(chat, key).await).unwrap();
    }

    /// The message that was written with this text.
    #[track_caller]
    pub fn find(&self, chat: ChatId, text: &str) -> Message {
        let found = self.messages(chat).into_iter().find(|message| written(message).is_some_and(|it| it == text));
        found.expect("the chat has the message")
    }

    /// Each message in full, as in `re(question) first → second [👍 alice bob] (pending)`.
    #[track_caller]
    pub fn lines(&self, chat: ChatId) -> Vec<String> {
        let line = |message: Message| {
            let quote = message.reply_to.map(|_| message.quoted.and_then(|it| it.text).unwrap_or("?".into()));
            let mut words = Vec::from_iter(quote.map(|text| format!("re({text})")));
            words.extend(message.versions.iter().rev().skip(1).rev().map(|version| format!("{} →", version.text)));
            words.extend(message.text);
            for reaction in message.reactions {
                let nicks: Vec<_> = reaction.from.iter().map(|nick| nick.as_str()).collect();
                words.push(format!("[{} {}]", reaction.emoji, nicks.join(" ")));
            }
            words.extend((message.state != "sent").then(|| format!("({})", message.state)));
            words.join(" ")
        };
        self.messages(chat).into_iter().map(line).collect()
    }

    /// The text of every result.
    #[track_caller]
    pub fn search(&self, query: &str) -> Vec<String> {
        let query = query.to_owned();
        let all = self.call(async move |client| {
            let (mut search, mut texts) = (client.search(&query, None), Vec::new());
            while let Some(results) = search.next().await? {
                texts.extend(results.into_iter().flat_map(|message| message.text));
            }
            Ok(texts)
        });
        all.unwrap()
    }

    pub fn start_sending_file(&self, chat: ChatId, caption: &str, bytes: Vec<u8>) -> Outcome<Message> {
        let file = NewFile { name: "plans.pdf".into(), media_type: "application/pdf".into(), picture: None, bytes };
        let text = caption.to_owned();
        self.start_typing(chat, caption, async move |client| client.send_file(chat, file, text, None).await)
    }

    /// With the bytes that [`bytes_for`] gives.
    #[track_caller]
    pub fn send_file(&self, chat: ChatId, caption: &str) -> Message {
        self.start_sending_file(chat, caption, bytes_for(caption)).wait().unwrap()
    }

    pub fn start_fetching(&self, message: &Message) -> Outcome<Vec<u8>> {
        let (chat, message) = (message.chat, message.reference());
        self.start(async move |client| Ok(client.file(chat, message, Some(&|_| true)).await?.unwrap().0))
    }

    #[track_caller]
    pub fn fetch_file(&self, message: &Message) -> Result<Vec<u8>, Code> {
        self.start_fetching(message).wait().map_err(|error| error.code)
    }

    #[track_caller]
    pub fn stored_file(&self, message: &Message) -> Option<Vec<u8>> {
        let (chat, message) = (message.chat, message.reference());
        self.call(async move |client| client.file(chat, message, None).await).unwrap().map(|(bytes, _)| bytes)
    }

    pub fn transfer(&self) -> Option<Transfer> {
        self.screen.transfer.borrow().clone()
    }

    pub fn transfer_state(&self) -> &'static str {
        self.transfer().map_or("none", |transfer| transfer.state)
    }

    pub fn start_approving(&self, code: &str) -> Outcome<()> {
        let code = code.to_owned();
        note(format_args!("{} approves with {code}", self.page.name));
        self.start(async move |client| client.approve_history(&code).await)
    }

    pub fn export(&self) -> Vec<u8> {
        let read_all = self.call(async |client| {
            let (mut export, mut file) = (client.export().await?, Vec::new());
            while let Some(chunk) = export.next().await? {
                file.extend(chunk);
            }
            Ok(file)
        });
        read_all.unwrap()
    }

    pub fn import(&self, file: &[u8]) -> Result<u32, Code> {
        let (file, size) = (Rc::<[u8]>::from(file), file.len() as u64);
        let slice = move |from: u64, to: u64| file[from.min(size) as usize..to.min(size) as usize].to_vec();
        let read = Box::new(move |from, to| Box::pin(ready(Ok(slice(from, to)))) as _);
        self.disk.audit.importing.set(true);
        let file = Import { size, read, on_progress: Box::new(drop) };
        let added = self.call(async move |client| client.import(file).await);
        self.disk.audit.importing.set(false);
        added.map_err(|error| error.code)
    }
}
