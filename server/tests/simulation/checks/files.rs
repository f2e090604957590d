//! Check 9: each file can be had as it was sent, and a device keeps none without its message.

use bare_client::store::{Span, Table};
use bare_protocol::Nick;

use crate::rig::{Tab, at_once, bytes_for, written};

/// For files from [`Tab::start_sending_file`]. What `hostile` sent need not open.
pub fn check_files(tab: &Tab, hostile: Nick) {
    let mut rows = at_once(tab.disk.rows().unwrap().keys(Table::Files, Span::under("", ""))).unwrap();
    for message in tab.chats().iter().flat_map(|chat| tab.messages(chat.id)).filter(|it| it.file.is_some()) {
        rows.retain(|row| !row.starts_with(&format!("{}|{}|{}|", message.chat, message.from, message.key)));
        let bytes = tab.fetch_file(&message);
        let (name, caption) = (&tab.name, written(&message).unwrap());
        let is_whole = bytes.as_ref().is_ok_and(|bytes| *bytes == bytes_for(caption));
        assert!(is_whole || message.from == hostile, "check 9: {name} cannot have {caption:?}: {:?}", bytes.err());
    }
    assert!(rows.is_empty(), "check 9: {} keeps files without their messages: {rows:?}", tab.name);
}
