//! The event stream, in arbitrary cuts: through the frame parser alone, and through a leading engine.

use std::collections::HashSet;

use bare_client::engine::{
    Effect, Engine, Input, Report,
    frames::{Frame, Frames},
};
use bare_protocol::{Event, PING_FRAME};

use crate::{ENVELOPE, ROOM, Target};

pub const TARGET: Target = Target { name: "stream", seeds, check };

fn seeds() -> Vec<Vec<u8>> {
    let frame = |name, data: &str| format!("event: {name}\ndata: {}\n\n", data.replace('\n', "\r\ndata:"));
    let frames = [
        frame("msg", ENVELOPE),
        frame("msg", r#"{"id":"broken"}"#),
        frame("room", ROOM),
        frame("room_left", r#"{"id":"BAQEBAQEBAQEBAQEBAQEBA"}"#),
        frame("ready", r#"{"ackInterval":2000}"#) + PING_FRAME + "id: 1\nretry: 5\n\n",
    ];
    frames.iter().chain([&frames.concat()]).map(|frames| [b"\x07\x40", frames.as_bytes()].concat()).collect()
}

/// The first two bytes are the sizes of the chunks, in turn.
fn check(input: &[u8]) {
    let Some((sizes, stream)) = input.split_first_chunk::<2>() else { return };
    let (mut rest, mut sizes) = (stream, sizes.iter().cycle().map(|size| 1 + usize::from(*size)));
    let mut chunks = Vec::new();
    while let Some(chunk) = rest.split_off(..sizes.next().unwrap()) {
        chunks.push(chunk);
    }
    chunks.push(rest);

    let mut frames = frames_in(&[stream]);
    acknowledges_only_what_it_heard(&chunks, &frames);

    // Neither the cuts nor what came before may change how the next frame reads.
    let last = Event::Ready { ack_interval: 1 };
    assert_eq!(frames_in(&chunks), frames);
    frames = frames_in(&[stream, b"\n\n\n", last.to_frame().as_bytes()]);
    assert_eq!(frames.pop(), Some(Frame::Event(last)));
}

fn frames_in(chunks: &[&[u8]]) -> Vec<Frame> {
    let (mut parser, mut frames) = (Frames::default(), Vec::new());
    for mut chunk in chunks.iter().copied() {
        frames.extend(std::iter::from_fn(|| parser.next(&mut chunk)));
        assert!(chunk.is_empty());
    }
    frames
}

/// Also, each envelope for Alice must reach the store, though no key is ever found.
fn acknowledges_only_what_it_heard(chunks: &[&[u8]], frames: &[Frame]) {
    let (alice, mut engine) = ("alice".parse().unwrap(), Engine::new(1));
    let opening = [Input::Login(Some(alice)), Input::LockGained, Input::Report(Report::StreamOpened { backlog: 1 })];
    let hearing = chunks.iter().map(|chunk| Input::Report(Report::StreamBytes(chunk)));
    let waiting = (1..4).map(|step| (step * 5000, Input::Tick));
    let (mut stored, mut acknowledged) = (HashSet::new(), Vec::new());
    for (now, input) in opening.into_iter().chain(hearing).map(|input| (0, input)).chain(waiting) {
        let mut effects = engine.handle(now, input);
        while let Some(effect) = effects.pop() {
            let report = match effect {
                Effect::Store(batch) => {
                    stored.extend(batch.iter().map(|parcel| parcel.envelope.id));
                    Report::Stored(Ok(()))
                }
                Effect::Ack(ids) => {
                    acknowledged.extend(ids);
                    Report::Acked(Ok(None))
                }
                _ => continue,
            };
            effects.extend(engine.handle(now, Input::Report(report)));
        }
    }

    let (mut for_alice, mut heard) = (HashSet::new(), HashSet::new());
    for frame in frames {
        match frame {
            Frame::Event(Event::Msg(envelope)) => {
                for_alice.extend(envelope.chat_for(alice).map(|_| envelope.id));
                heard.insert(envelope.id.to_string());
            }
            Frame::Malformed(id) => _ = heard.insert(id.clone()),
            Frame::Event(_) => {}
        }
    }
    assert_eq!(stored, for_alice);
    assert!(acknowledged.iter().all(|id| heard.contains(id)));
}
