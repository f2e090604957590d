//! People moving history between their devices.

use bare_client::model::Stage;

use crate::{
    checks::Approval,
    rig::{
        Tab,
        runtime::{chance, note},
    },
};

#[derive(Default)]
pub struct Transfers(Vec<Approval>);

impl Transfers {
    pub fn request(tab: &Tab) {
        note(format_args!("{} asks for history", tab.page.name));
        tab.start(async |client| client.request_history().await);
    }

    /// Mostly approves what a tab is asked, with the code that another shows. Now and then it ends a transfer.
    pub fn attend(&mut self, tabs: &[Tab]) {
        for tab in tabs.iter().filter(|tab| !tab.is_dead()) {
            match tab.transfer_state() {
                "asked" | "waiting" | "sending" | "receiving" if chance(2) => {
                    note(format_args!("{} ends its transfer", tab.page.name));
                    tab.start(async |client| client.end_transfer().await);
                }
                "asked" if chance(80) => self.approve(tab, tabs),
                _ => {}
            }
        }
    }

    fn approve(&mut self, tab: &Tab, tabs: &[Tab]) {
        let mut transfers = tabs.iter().filter(|other| other.nick == tab.nick).filter_map(|it| it.account()?.transfer);
        if let Some(waiting) = transfers.find(|transfer| transfer.stage == Stage::Waiting) {
            // History only grows, so the first try is the least that it owes.
            if !self.0.iter().any(|earlier| earlier.id == waiting.id && earlier.from.name == tab.name) {
                self.0.push(Approval::new(waiting.id, &tab.device));
            }
            tab.start_approving(&waiting.code);
        }
    }

    /// A device that is erased may have no way to say so. The person then cancels on the other one.
    pub fn cancel_orphans(&self, tabs: &[Tab]) {
        for tab in tabs.iter().filter(|tab| tab.transfer_state() == "receiving") {
            let id = tab.account().and_then(|account| Some(account.transfer?.id));
            if self.0.iter().any(|approval| Some(approval.id) == id && approval.is_orphaned()) {
                tab.start(async |client| client.end_transfer().await);
            }
        }
    }

    /// Returns how many were checked. Of two devices that were both approved, either may be the one that finishes.
    pub fn check(&self, tab: &Tab) -> usize {
        let is_alone = |approval: &&Approval| self.0.iter().filter(|other| other.id == approval.id).count() == 1;
        self.0.iter().filter(is_alone).filter(|approval| approval.check(tab)).count()
    }
}
