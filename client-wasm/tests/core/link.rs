//! Connecting, and connecting again.

use bare_client::engine::{Connection, Input, Report};
use bare_protocol::Event;

use crate::{case, rig::Tab};

/// Fails the stream, and returns how long the engine waits before the next.
fn wait_after_failure(tab: &mut Tab, retry_after: Option<u64>) -> u64 {
    let failed_at = tab.now;
    tab.report(Report::StreamEnded { retry_after });
    loop {
        tab.wait(100);
        if let [at] = tab.connects()[..] {
            return at - failed_at;
        }
    }
}

#[case]
async fn reconnecting_backs_off_from_one_second_to_thirty_for_ever() {
    let mut tab = Tab::online();
    let waits: Vec<_> = (0..40).map(|_| wait_after_failure(&mut tab, None)).collect();
    assert!((1000..=1500).contains(&waits[0]) && (4000..=6000).contains(&waits[2]), "{waits:?}");
    assert!(waits[5..].iter().all(|wait| (20_000..=30_000).contains(wait)) && waits[38] != waits[39], "{waits:?}");
    assert_eq!(tab.connection(), Connection::Offline);

    tab.report(Report::StreamOpened { backlog: 0 });
    assert!(wait_after_failure(&mut tab, None) >= 20_000, "a stream that ends before `ready` proves nothing");
    tab.report(Report::StreamOpened { backlog: 0 });
    tab.hear(&Event::Ready { ack_interval: 2000 });
    assert!(wait_after_failure(&mut tab, None) <= 1500);
}

#[case]
async fn a_new_network_or_waking_reconnects_at_once_but_not_before_retry_after() {
    let mut tab = Tab::online();
    tab.report(Report::NetworkChanged);
    tab.report(Report::StreamEnded { retry_after: None });
    tab.handle(Input::Visible(true));
    assert_eq!(tab.connects(), [0, 0]);

    tab.report(Report::StreamEnded { retry_after: Some(9000) });
    tab.report(Report::NetworkChanged);
    tab.wait(10_000);
    assert_eq!(tab.connects(), [9000]);
}

#[case]
async fn forty_five_seconds_without_a_byte_is_a_dead_link() {
    let mut tab = Tab::online();
    tab.wait_pinged(100_000);
    tab.wait(50_000);
    assert_eq!(tab.connects(), [145_000]);
}

#[case]
async fn coming_back_to_a_page_distrusts_a_stream_that_missed_a_ping() {
    let mut tab = Tab::online();
    tab.wait(24_000);
    tab.handle(Input::Visible(true));
    tab.wait(2000);
    tab.handle(Input::Visible(true));
    assert_eq!(tab.connects(), [26_000]);
}
