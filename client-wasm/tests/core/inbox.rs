//! From the stream to the batches that are stored.

use bare_client::{
    engine::{Backlog, Connection, Effect, Report},
    model::{Body, Unreadable},
    parcel::Parcel,
};
use bare_protocol::{Event, KeyId, MessageId};

use crate::{
    case,
    rig::{Tab, dm, envelope, id, keys, text},
};

impl Tab {
    fn deliver(&mut self, number: u64, from: &str) {
        self.hear(&Event::Msg(envelope(id(number), from, &text(from))));
    }

    fn batches(&mut self) -> Vec<Vec<(MessageId, Body)>> {
        let summary = |parcel: &Parcel| (parcel.envelope.id, parcel.clone().open().entry.body);
        self.take(
            |_, effect| {
                if let Effect::Store(batch) = effect { Some(batch.iter().map(summary).collect()) } else { None }
            },
        )
    }

    fn searches(&mut self) -> Vec<u64> {
        self.times(|effect| matches!(effect, Effect::FindKey(_)))
    }

    fn reads(&mut self) -> usize {
        self.times(|effect| matches!(effect, Effect::Read)).len()
    }
}

fn shown(number: u64, from: &str) -> (MessageId, Body) {
    (id(number), Body::Shown(text(from)))
}

#[case]
async fn a_strangers_messages_wait_for_the_key_without_holding_up_other_chats() {
    let mut tab = Tab::online();
    tab.deliver(1, "carol");
    tab.deliver(2, "carol");
    tab.deliver(3, "bob");
    assert_eq!((tab.searches().len(), tab.batches()), (1, vec![vec![shown(3, "bob")]]));
    tab.report(Report::KeysChanged(dm("carol")));
    tab.report(Report::KeyFound((dm("carol"), KeyId::Dm), keys()));
    assert!(tab.batches().is_empty(), "one write at a time");
    tab.report(Report::Stored(Ok(())));
    assert_eq!(tab.batches(), [[shown(1, "carol"), shown(2, "carol")]]);
}

#[case]
async fn rule_34_2_a_later_copy_cannot_overtake_one_that_waits_for_its_key() {
    let mut tab = Tab::online();
    tab.deliver(1, "carol");
    tab.deliver(1, "bob");
    tab.report(Report::KeyFound((dm("carol"), KeyId::Dm), keys()));
    assert_eq!(tab.batches(), [[shown(1, "carol")]]);
}

#[case]
async fn a_key_that_does_not_come_blocks_nothing_and_is_sought_again_later() {
    let mut tab = Tab::online();
    tab.deliver(1, "carol");
    tab.wait(2999);
    assert!(tab.batches().is_empty());
    tab.wait(1);
    assert_eq!(tab.batches(), [[(id(1), Body::Unreadable(Unreadable::NoKey))]]);

    tab.wait(9999);
    tab.deliver(2, "carol");
    tab.wait(1);
    tab.report(Report::Stored(Ok(())));
    tab.deliver(3, "carol");
    assert_eq!(tab.searches(), [0, 13_000]);
}

#[case]
async fn a_change_of_keys_is_looked_up_for_that_chat_alone() {
    let mut tab = Tab::online();
    tab.report(Report::KeysChanged(dm("carol")));
    tab.deliver(1, "bob");
    assert!(tab.searches().is_empty());
    tab.report(Report::KeysChanged(dm("bob")));
    tab.deliver(2, "bob");
    assert_eq!(tab.searches(), [0]);
}

/// Reads messages of a kilobyte for as long as the engine asks, and says how many that was.
fn hear_until_held(tab: &mut Tab, first: u64, from: &str) -> u64 {
    let mut heard = 0;
    while heard < 5000 && (heard == 0 || tab.reads() == 1) {
        tab.hear(&Event::Msg(envelope(id(first + heard), from, &text(&"x".repeat(1000)))));
        heard += 1;
    }
    heard
}

#[case]
async fn the_stream_is_not_read_while_a_few_megabytes_wait() {
    let mut tab = Tab::online();
    assert!((3500..3600).contains(&hear_until_held(&mut tab, 0, "bob")));
    tab.report(Report::Stored(Ok(())));
    assert_eq!(tab.reads(), 1);
}

#[case]
async fn what_waits_for_a_key_counts_towards_those_megabytes() {
    let mut tab = Tab::online();
    assert!((3500..3600).contains(&hear_until_held(&mut tab, 0, "carol")));
    tab.report(Report::KeyFound((dm("carol"), KeyId::Dm), keys()));
    assert_eq!(tab.reads(), 1);
}

#[case]
async fn one_key_found_makes_no_room_while_megabytes_wait_for_another() {
    let mut tab = Tab::online();
    tab.deliver(0, "carol");
    (1..=180).for_each(|number| tab.hear(&Event::Msg(envelope(id(number), "dave", &text(&"x".repeat(30_000))))));
    tab.reads();
    for (peer, reads) in [("carol", 0), ("dave", 1)] {
        tab.report(Report::KeyFound((dm(peer), KeyId::Dm), keys()));
        tab.report(Report::Stored(Ok(())));
        assert_eq!(tab.reads(), reads);
    }
}

#[case]
async fn holding_the_stream_back_is_not_taken_for_a_dead_link() {
    let mut tab = Tab::online();
    hear_until_held(&mut tab, 0, "bob");
    tab.wait(100_000);
    assert!(tab.connects().is_empty());
}

#[case]
async fn a_backlogs_batch_waits_for_a_quarter_second_or_its_end_or_a_full_inbox() {
    let mut tab = Tab::online();
    let sizes = |tab: &mut Tab| {
        let sizes = Vec::from_iter(tab.batches().iter().map(Vec::len));
        tab.report(Report::Stored(Ok(())));
        sizes
    };
    tab.report(Report::StreamOpened { backlog: 6 });
    (1..=2).for_each(|number| tab.deliver(number, "bob"));
    tab.wait(249);
    assert!(tab.batches().is_empty());
    tab.wait(1);
    assert_eq!(sizes(&mut tab), [2]);
    (3..=6).for_each(|number| tab.deliver(number, "bob"));
    assert_eq!(sizes(&mut tab), [4]);

    tab.report(Report::StreamOpened { backlog: 200 });
    (7..=150).for_each(|number| tab.hear(&Event::Msg(envelope(id(number), "bob", &text(&"x".repeat(30_000))))));
    assert_eq!(sizes(&mut tab), [139]);
}

#[case]
async fn rule_17_8_syncing_lasts_until_all_before_ready_is_stored() {
    let mut tab = Tab::online();
    tab.report(Report::StreamOpened { backlog: 3 });
    tab.deliver(1, "bob");
    tab.wait(500);
    (2..=3).for_each(|number| tab.deliver(number, "bob"));
    tab.hear(&Event::Ready { ack_interval: 2000 });
    tab.report(Report::Stored(Ok(())));
    tab.deliver(4, "bob");
    assert_eq!(
        (tab.connection(), tab.engine.status().backlog),
        (Connection::Syncing, Some(Backlog { done: 1, total: 3 }))
    );
    tab.report(Report::Stored(Ok(())));
    assert_eq!(
        (tab.connection(), tab.engine.status().backlog),
        (Connection::Online, None),
        "live mail does not prolong it"
    );
}
