//! What goes wrong in a story. Each story has only some of the faults, so that no one of them hides the others.

use bare_client::host::Signal;

use super::story::Story;
use crate::rig::{
    DAY, MINUTE, SECOND, Tab,
    runtime::{between, chance, note, pick, sleep, spawn},
};

type Fault = fn(&mut Story, Tab);

const SUDDEN: [Fault; 14] = [
    |_, tab| tab.network.cut_streams(),
    |_, tab| tab.network.silence_streams(),
    |_, tab| tab.crash_after(between(0..=12)),
    reload,
    go_offline,
    fill_the_disk,
    restart_the_server,
    fill_the_servers_disk,
    |_, tab| set_the_clock_wrong(&tab),
    make_two_leaders,
    freeze_with_warning,
    revoke_the_login,
    sign_out,
    let_minutes_pass,
];

pub struct Faults {
    sudden: Vec<Fault>,
    /// Tabs die within a few effects of what a person does.
    pub crashes_in_mid_call: bool,
}

impl Faults {
    /// Also starts those that last all through the story.
    pub fn choose(story: &Story) -> Self {
        let rate = |percent, most| if chance(percent) { between(1..=most) } else { 0 };
        for tab in &story.tabs {
            tab.network.faults.set(rate(60, 40));
            tab.network.latency.set(20 + rate(30, 600));
            tab.disk.aborts.set(rate(30, 25));
            tab.disk.refusals.set(rate(15, 10));
            tab.disk.slowness.set(rate(50, 60));
            if chance(15) {
                set_the_clock_wrong(tab);
            }
        }
        Self { sudden: SUDDEN.into_iter().filter(|_| chance(40)).collect(), crashes_in_mid_call: chance(30) }
    }

    pub fn strike(&self, story: &mut Story) {
        if let Some((fault, tab)) = pick(&self.sudden).zip(pick(&story.tabs)) {
            fault(story, tab);
        }
    }

    /// Clocks stay wrong.
    pub fn stop(story: &Story) {
        note(format_args!("the faults stop"));
        story.tabs.iter().for_each(|tab| tab.page.fuse.set(None));
        for device in story.world.devices.borrow().iter() {
            device.network.mend();
            device.disk.aborts.set(0);
            device.disk.refusals.set(0);
        }
    }
}

fn later(most: u64, action: impl FnOnce() + 'static) {
    let wait = between(0..=most);
    spawn(async move {
        sleep(wait).await;
        action();
    });
}

fn reload(story: &mut Story, tab: Tab) {
    tab.crash();
    story.open_tab(&tab.device);
}

fn go_offline(_: &mut Story, tab: Tab) {
    note(format_args!("{} goes offline", tab.name));
    tab.go_offline();
    later(30 * SECOND, move || tab.go_online());
}

fn fill_the_disk(_: &mut Story, tab: Tab) {
    tab.disk.aborts.set(100);
    later(10 * SECOND, move || tab.disk.aborts.set(0));
}

fn restart_the_server(story: &mut Story, _: Tab) {
    let relay = story.world.relay.clone();
    relay.kill();
    later(5 * SECOND, move || relay.start());
}

fn fill_the_servers_disk(story: &mut Story, _: Tab) {
    let disk = story.world.relay.disk.clone();
    disk.refuse_writes(true);
    later(5 * SECOND, move || disk.refuse_writes(false));
}

fn set_the_clock_wrong(tab: &Tab) {
    let most = pick(&[SECOND, 4 * MINUTE, 10 * MINUTE, 400 * DAY]).unwrap();
    let error = between(0..=2 * most) as i64 - most as i64;
    note(format_args!("{}'s clock is now {error} ms out", tab.name));
    tab.clock_error.set(error);
}

/// The leader freezes until a visible tab has stolen its lock, and goes on for a while before it hears of that.
fn make_two_leaders(story: &mut Story, tab: Tab) {
    let Some(leader) = story.tabs_of(&tab.device).into_iter().find(|tab| tab.page.holds_lock()) else { return };
    let thief = if tab.page.holds_lock() { story.open_tab(&tab.device) } else { tab };
    leader.page.oblivion.set(between(0..=8 * SECOND));
    leader.set_frozen(true);
    thief.signal(Signal::Visible(true));
    spawn(async move {
        sleep(between(3 * SECOND..=8 * SECOND)).await;
        leader.set_frozen(false);
        thief.signal(Signal::Visible(false));
    });
}

/// The tab gives up any lead, while what it had begun goes on.
fn freeze_with_warning(_: &mut Story, tab: Tab) {
    note(format_args!("{} is told that it freezes", tab.page.name));
    tab.signal(Signal::Frozen(true));
    later(8 * SECOND, move || tab.signal(Signal::Frozen(false)));
}

fn revoke_the_login(story: &mut Story, tab: Tab) {
    story.world.revoke(&tab);
    story.locked_out.push(tab.device);
}

/// By force, so whatever is under way in any tab meets an erased database.
fn sign_out(story: &mut Story, tab: Tab) {
    if chance(40) {
        note(format_args!("{} signs out", tab.page.name));
        tab.start(async |client| client.sign_out(true).await);
        story.locked_out.push(tab.device);
    }
}

/// Long enough for an attempt's id to grow stale while its tab is closed.
fn let_minutes_pass(story: &mut Story, tab: Tab) {
    if chance(40) {
        story.tabs_of(&tab.device).iter().for_each(Tab::crash);
        story.world.run(between(3 * MINUTE..=6 * MINUTE));
    }
}
