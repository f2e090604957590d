//! The particulars of each kind of content. Each line of the input is a plaintext, and the store takes them in turn.

use bare_client::model::{Arrival, Body, Entry};
use bare_protocol::{Content, MessageId};

use crate::{
    Target,
    history::{Device, at_once, me},
};

pub const TARGET: Target = Target { name: "content", seeds, check };

const KINDS: &str = r#"{"t":"Café","o":"01ARZ3NDEKTSV4RRFFQ69G5FAV"}
{"t":"","k":"edit","re":{"from":"alice","key":"01ARZ3NDEKTSV4RRFFQ69G5FAV"},"x":{"n":1,"text":"cafe"}}
{"t":"","k":"reaction","re":{"from":"alice","key":"01ARZ3NDEKTSV4RRFFQ69G5FAV"},"x":{"n":2,"text":"👍"}}
{"t":"a","k":"file","re":{"from":"alice","key":"01ARZ3NDEKTSV4RRFFQ69G5FAV"},"x":{"id":"BAQEBAQEBAQEBAQEBAQEBA","key":"b_A7lJJBzh2t1DUZ5pYOCoW0GmmgXDKBA6orzhWUyhY","name":"é/ü.png","type":"image/png","size":1,"picture":{"width":1,"height":1,"thumbnail":"data:image/jpeg;base64,AA=="}}}
{"t":"","k":"read","x":[{"chat":"dm:alice","ts":1469922850300}]}
{"t":"","k":"history","x":"BAQEBAQEBAQEBAQEBAQEBA"}"#;

pub fn seeds() -> Vec<Vec<u8>> {
    KINDS.lines().chain([KINDS]).map(Vec::from).collect()
}

/// As from oneself to oneself, where every kind counts.
pub fn receive(device: &Device, lines: &[u8]) {
    let arrival = |(line, at): (&[u8], u64)| {
        let (content, id) = (Content::parse(line).ok()?, MessageId::new(1_469_922_850_300 + at, [0; 10]));
        let body = Body::of(&content, String::from_utf8(line.into()).unwrap());
        let entry = Entry { from: device.account.nick, ts: id.time(), unread_in: None, body };
        Some(Arrival { chat: me(), id, key: content.key.or(Some(id)), entry, raw: None })
    };
    let arrivals = lines.split(|byte| *byte == b'\n').zip(0..).filter_map(arrival).collect();
    let mut edit = device.edit();
    at_once(edit.receive(arrivals, &mut |_, _, _| {})).unwrap();
    at_once(edit.commit()).unwrap();
}

fn check(input: &[u8]) {
    let device = Device::new();
    receive(&device, input);
    device.read_everything();
}
