//! When background work runs, with sending as the example.

use bare_client::{
    Code, Error,
    engine::{Chore, Outcome, Report},
};
use bare_protocol::Event;

use crate::{
    case,
    rig::{Tab, dm},
};

fn send(peer: &str) -> Chore {
    Chore::Send(dm(peer))
}

fn sending() -> Tab {
    let mut tab = Tab::online();
    tab.report(Report::Wanted(send("bob")));
    assert_eq!(tab.runs(send("bob")), [0]);
    tab
}

fn finish(tab: &mut Tab, outcome: Outcome) {
    tab.report(Report::Finished(send("bob"), outcome));
}

#[case]
async fn nothing_is_attempted_offline_or_before_the_clock_has_had_its_chance() {
    let mut tab = Tab::leading();
    tab.report(Report::Wanted(send("bob")));
    tab.wait(1000);
    tab.report(Report::StreamOpened { backlog: 0 });
    tab.wait(1000);
    tab.report(Report::Finished(Chore::LearnClock, Outcome::Failed(Code::Network.into())));
    assert_eq!(tab.runs(send("bob")), [2000]);
}

#[case]
async fn a_chat_sends_one_at_a_time_and_holds_no_other() {
    let mut tab = sending();
    tab.report(Report::Wanted(send("bob")));
    tab.report(Report::Wanted(send("carol")));
    assert_eq!((tab.runs(send("bob")), tab.runs(send("carol"))), (vec![], vec![0]));
    finish(&mut tab, Outcome::Done);
    finish(&mut tab, Outcome::Done);
    assert_eq!(tab.runs(send("bob")), [0]);
}

#[case]
async fn a_failure_waits_out_its_backoff_until_the_next_ready() {
    let mut tab = sending();
    finish(&mut tab, Outcome::Failed(Code::Network.into()));
    tab.report(Report::Wanted(send("bob")));
    tab.wait(1500);
    assert!(matches!(tab.runs(send("bob"))[..], [1000..=1500]));
    finish(&mut tab, Outcome::Failed(Code::Network.into()));
    tab.hear(&Event::Ready { ack_interval: 2000 });
    assert_eq!(tab.runs(send("bob")), [1500]);
}

#[case]
async fn retry_after_is_kept_exactly() {
    let mut tab = sending();
    finish(&mut tab, Outcome::Failed(Error::refused(429, Some(7000), None)));
    tab.hear(&Event::Ready { ack_interval: 2000 });
    tab.wait(10_000);
    assert_eq!(tab.runs(send("bob")), [7000]);
}

#[case]
async fn chats_under_the_rate_limit_take_turns() {
    let (mut tab, peers) = (Tab::online(), ["bob", "carol", "dave"]);
    for peer in peers {
        tab.report(Report::Wanted(send(peer)));
        tab.report(Report::Finished(send(peer), Outcome::Failed(Error::refused(429, Some(2000), None))));
    }
    tab.wait(10_000);
    assert_eq!(peers.map(|peer| tab.runs(send(peer))), [[0, 2000], [0, 4000], [0, 6000]]);
}

#[case]
async fn rule_17_5_a_mended_cause_is_tried_at_once_but_only_once() {
    let mut tab = sending();
    finish(&mut tab, Outcome::Mended);
    finish(&mut tab, Outcome::Mended);
    tab.wait(5000);
    assert!(matches!(tab.runs(send("bob"))[..], [0, 2000..=3000]));
}

#[case]
async fn a_held_send_waits_for_trust() {
    let mut tab = sending();
    finish(&mut tab, Outcome::Held);
    tab.wait_pinged(100_000);
    tab.report(Report::Trusted);
    assert_eq!((tab.runs(send("bob")), tab.runs(Chore::ReloadRooms)), (vec![100_000], vec![100_000]));
}
