//! ADR-063.

use bare_client::{
    Code,
    engine::{Effect, Input, Report},
};
use bare_protocol::{Event, api::Ack, limits::BODY_BYTES};

use crate::{
    case,
    rig::{Tab, envelope, id, nick, text},
};

fn store(tab: &mut Tab, number: u64) {
    tab.store(envelope(id(number), "bob", &text("hi")));
}

fn spelt(numbers: impl IntoIterator<Item = u64>) -> Vec<String> {
    numbers.into_iter().map(|number| id(number).to_string()).collect()
}

#[case]
async fn rule_63_1_one_ack_in_two_seconds_carries_all_that_has_gathered() {
    let mut tab = Tab::online();
    for number in [1, 3, 1, 2] {
        store(&mut tab, number);
        tab.wait(500);
    }
    assert_eq!(tab.acks(), [(2000, spelt([1, 2, 3]))]);

    store(&mut tab, 4);
    tab.wait(3000);
    assert_eq!(tab.acks(), [], "the first has not been answered");
    tab.report(Report::Acked(Ok(Some(2000))));
    tab.wait(10_000);
    assert_eq!(tab.acks(), [(7000, spelt([4]))]);
}

#[case]
async fn rule_63_1_what_does_not_fit_a_body_rides_the_next() {
    let mut tab = Tab::online();
    (0..1500).for_each(|number| store(&mut tab, number));
    tab.wait(2000);
    tab.report(Report::Acked(Ok(None)));
    tab.wait(2000);
    assert_eq!(tab.acks(), [(2000, spelt(0..1000)), (4000, spelt(1000..1500))]);
}

#[case]
async fn rule_63_2_nothing_is_acknowledged_before_its_commit() {
    let mut tab = Tab::online();
    tab.hear(&Event::Msg(envelope(id(1), "bob", &text("hi"))));
    tab.hear(&Event::Msg(envelope(id(2), "bob", &text("behind it"))));
    tab.wait(10_000);
    assert_eq!(tab.acks(), []);
    tab.report(Report::Stored(Ok(())));
    tab.wait(2000);
    assert_eq!(tab.acks(), [(12_000, spelt([1]))]);
}

#[case]
async fn rule_63_2_a_failed_write_is_acknowledged_by_nothing() {
    let mut tab = Tab::online();
    tab.hear(&Event::Msg(envelope(id(1), "bob", &text("hi"))));
    tab.report(Report::Stored(Err(Code::StorageFull.into())));
    assert_eq!(tab.engine.status().problem.as_ref().unwrap().code, "storage_full");
    tab.wait(10_000);
    assert_eq!(tab.acks(), []);
    assert_eq!(tab.connects().len(), 1, "a new stream brings it again");

    tab.report(Report::StreamOpened { backlog: 1 });
    tab.hear(&Event::Msg(envelope(id(1), "bob", &text("hi"))));
    tab.wait(3000);
    tab.report(Report::Stored(Ok(())));
    tab.wait(2000);
    assert_eq!((tab.acks().len(), &tab.engine.status().problem), (1, &None));
}

#[case]
async fn rule_63_2_a_malformed_envelope_is_acknowledged_and_not_stored() {
    let mut tab = Tab::online();
    let mut for_someone_else = envelope(id(1), "bob", &text("hi"));
    for_someone_else.to.0 = crate::rig::dm("carol");
    tab.hear(&Event::Msg(for_someone_else));
    tab.hear(&Event::Msg(envelope(id(2), "bob", &text(&"x".repeat(70_000)))));
    for data in [r#"{"id":"odd"}"#, r#"{"id":"odd"}"#, r#"{"id":7}"#, "[", ""] {
        tab.report(Report::StreamBytes(format!("event: msg\ndata: {data}\n\n").as_bytes()));
    }
    tab.wait(2000);
    assert_eq!(tab.acks(), [(2000, vec!["odd".into(), id(2).to_string(), id(1).to_string()])]);
    assert!(tab.times(|effect| matches!(effect, Effect::Store(_))).is_empty());
}

#[case]
async fn long_malformed_ids_never_make_an_ack_too_large() {
    let mut tab = Tab::online();
    for (number, length) in [20_000, 20_000, 40_000, 3].into_iter().enumerate() {
        let frame = format!("event: msg\ndata: {{\"id\":\"{number}{}\"}}\n\n", "x".repeat(length));
        tab.report(Report::StreamBytes(frame.as_bytes()));
    }
    (0..1000).for_each(|number| store(&mut tab, number));
    let mut acknowledged = 0;
    for _ in 0..4 {
        tab.wait(2000);
        for (_, ids) in tab.acks() {
            acknowledged += ids.len();
            assert!(serde_json::to_string(&Ack { ids }).unwrap().len() <= BODY_BYTES);
        }
        tab.report(Report::Acked(Ok(None)));
    }
    assert_eq!(acknowledged, 1003, "all but the one that fits no body");
}

#[case]
async fn a_flood_of_malformed_ids_is_held_only_up_to_a_thousand() {
    let mut tab = Tab::online();
    // One character more than a real id, so each takes two places in a body.
    for number in 0..1100 {
        tab.report(Report::StreamBytes(format!("event: msg\ndata: {{\"id\":\"{number:027}\"}}\n\n").as_bytes()));
    }
    for _ in 0..3 {
        tab.wait(2000);
        tab.report(Report::Acked(Ok(None)));
    }
    assert_eq!(Vec::from_iter(tab.acks().iter().map(|(_, ids)| ids.len())), [500, 500]);
}

#[case]
async fn rule_63_3_a_failed_ack_is_dropped_and_the_stream_reopened_once() {
    let mut tab = Tab::online();
    store(&mut tab, 1);
    tab.wait(2000);
    assert_eq!(tab.acks().len(), 1);
    tab.report(Report::Acked(Err(Code::Network.into())));
    tab.wait_pinged(61_000);
    assert_eq!((tab.acks(), tab.connects()), (vec![], vec![62_000]));

    tab.report(Report::StreamOpened { backlog: 0 });
    tab.wait_pinged(200_000);
    assert!(tab.connects().is_empty());
}

#[case]
async fn rule_63_4_signing_out_stops_the_timer_and_clears_the_set() {
    let mut tab = Tab::online();
    store(&mut tab, 1);
    tab.handle(Input::Login(None));
    assert_eq!(tab.engine.deadline(), None);

    tab.handle(Input::Login(Some(nick("alice"))));
    tab.handle(Input::LockGained);
    tab.wait(10_000);
    assert_eq!(tab.acks(), []);
}

#[case]
async fn rule_63_5_acks_keep_the_interval_that_the_server_asks_for_within_reason() {
    let mut tab = Tab::online();
    tab.hear(&Event::Ready { ack_interval: 6000 });
    for (asked_next, kept) in [(1, 6000), (u64::MAX, 2000), (0, 40_000)] {
        let start = tab.now;
        store(&mut tab, start);
        tab.wait_pinged(41_000);
        assert_eq!(tab.acks(), [(start + kept, spelt([start]))]);
        tab.report(Report::Acked(Ok(Some(asked_next))));
    }
}

#[case]
async fn rule_63_6_acks_do_not_show_in_the_status() {
    let mut tab = Tab::online();
    store(&mut tab, 1);
    tab.wait(2000);
    tab.report(Report::Acked(Err(Code::Network.into())));
    assert_eq!(tab.acks().len(), 1);
    assert!(tab.times(|effect| matches!(effect, Effect::Show(_))).is_empty());
}
