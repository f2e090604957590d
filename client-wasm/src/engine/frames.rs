//! From the stream's bytes to its events. The only file that names the SSE parser.

use bare_protocol::{Event, limits::BODY_BYTES, read_json};
use serde::Deserialize;
use sse_core::{SseDecoder, SseEvent};

#[derive(Debug, PartialEq)]
pub enum Frame {
    Event(Event),
    /// An envelope that cannot be stored, with the id to acknowledge it by.
    Malformed(String),
}

#[derive(Default)]
pub struct Frames(SseDecoder);

impl Frames {
    /// Consumes `bytes` up to the end of the next frame. Unknown, broken and oversized events are passed over.
    pub fn next(&mut self, bytes: &mut &[u8]) -> Option<Frame> {
        #[derive(Deserialize)]
        struct OnlyId {
            id: String,
        }

        loop {
            let Ok(SseEvent::Message(message)) = self.0.next(bytes)? else { continue };
            match Event::parse(&message.event, &message.data) {
                Ok(Some(Event::Msg(envelope))) if envelope.ct.as_bytes().len() > BODY_BYTES => {
                    return Some(Frame::Malformed(envelope.id.to_string()));
                }
                Ok(Some(event)) => return Some(Frame::Event(event)),
                Err(_) if message.event == Event::MSG => {
                    if let Some(OnlyId { id }) = read_json(&message.data) {
                        return Some(Frame::Malformed(id));
                    }
                }
                _ => {}
            }
        }
    }
}
