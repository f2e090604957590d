//! Who leads.

use bare_client::{
    Code,
    engine::{Connection, Effect, Input, Status},
};

use crate::{case, rig::Tab};

impl Tab {
    fn steals(&mut self) -> Vec<u64> {
        self.times(|effect| matches!(effect, Effect::Lock { steal: true }))
    }
}

#[case]
async fn a_follower_mirrors_the_leader_and_opens_no_stream() {
    let mut tab = Tab::following();
    for _ in 0..10 {
        tab.wait(2500);
        tab.handle(Input::LeaderSaid(Status { connection: Connection::Online, ..Status::default() }));
    }
    assert_eq!((tab.connection(), tab.steals(), tab.connects()), (Connection::Online, vec![], vec![]));
}

#[case]
async fn only_a_visible_follower_steals_and_only_after_an_unanswered_ping() {
    let mut tab = Tab::following();
    tab.handle(Input::Visible(false));
    tab.wait(60_000);
    tab.handle(Input::Visible(true));
    tab.wait(60_000);
    assert_eq!(tab.steals(), [64_000]);
}

#[case]
async fn a_follower_that_stood_still_itself_asks_again() {
    let mut tab = Tab::following();
    tab.wait(1000);
    tab.now += 60_000;
    tab.handle(Input::Tick);
    tab.wait(5000);
    assert_eq!(tab.steals(), [64_000]);
}

#[case]
async fn a_leader_answers_pings() {
    let mut tab = Tab::online();
    tab.handle(Input::Pinged);
    assert_eq!(tab.times(|effect| matches!(effect, Effect::TellFollowers(_))), [0]);
}

#[case]
async fn a_leader_lets_go_when_robbed_frozen_or_outdated() {
    for (input, queues_again) in
        [(Input::LockLost, 1), (Input::Frozen(true), 0), (Input::Fault(Code::ReloadRequired.into()), 0)]
    {
        let mut tab = Tab::online();
        let term = tab.engine.term();
        tab.handle(input);
        assert!(!tab.engine.is_leading() && tab.engine.term() != term);
        assert_eq!(tab.times(|effect| matches!(effect, Effect::Disconnect | Effect::Unlock)).len(), 2);
        assert_eq!(tab.times(|effect| matches!(effect, Effect::Lock { steal: false })).len(), queues_again);
    }
}
