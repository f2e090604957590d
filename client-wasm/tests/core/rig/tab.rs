use bare_client::engine::{Chore, Connection, Effect, Engine, Input, Outcome, Report};
use bare_protocol::{Envelope, Event, KeyId, limits::PING_INTERVAL};

use super::{dm, keys, nick};

/// Alice's engine on a virtual clock. It keeps each effect, with its time, until a case takes it.
pub struct Tab {
    pub engine: Engine,
    pub now: u64,
    effects: Vec<(u64, Effect)>,
}

impl Tab {
    pub fn following() -> Self {
        let mut tab = Self { engine: Engine::new(1), now: 0, effects: Vec::new() };
        tab.handle(Input::Login(Some(nick("alice"))));
        tab
    }

    pub fn leading() -> Self {
        let mut tab = Self::following();
        tab.handle(Input::LockGained);
        tab
    }

    /// Leading and connected, with Bob's key at hand and nothing left to do.
    pub fn online() -> Self {
        let mut tab = Self::leading();
        tab.report(Report::StreamOpened { backlog: 0 });
        tab.report(Report::KeyFound((dm("bob"), KeyId::Dm), keys()));
        tab.hear(&Event::Ready { ack_interval: 2000 });
        tab.finish_chores();
        tab.effects.clear();
        tab
    }

    pub fn handle(&mut self, input: Input) {
        let now = self.now;
        self.effects.extend(self.engine.handle(now, input).into_iter().map(|effect| (now, effect)));
    }

    pub fn report(&mut self, report: Report) {
        self.handle(Input::Report(report));
    }

    pub fn hear(&mut self, event: &Event) {
        self.report(Report::StreamBytes(event.to_frame().as_bytes()));
    }

    /// An envelope arrives and its transaction commits.
    pub fn store(&mut self, envelope: Envelope) {
        self.hear(&Event::Msg(envelope));
        self.report(Report::Stored(Ok(())));
    }

    /// Lets time pass in silence, ticking at each deadline.
    pub fn wait(&mut self, milliseconds: u64) {
        let end = self.now + milliseconds;
        while let Some(deadline) = self.engine.deadline().filter(|deadline| *deadline <= end) {
            self.now = self.now.max(deadline);
            self.handle(Input::Tick);
            assert!(
                self.engine.deadline().is_none_or(|next| next > self.now),
                "the engine asks for a tick in the past"
            );
        }
        self.now = end;
    }

    /// The same while the server pings.
    pub fn wait_pinged(&mut self, milliseconds: u64) {
        let end = self.now + milliseconds;
        while self.now < end {
            self.wait(PING_INTERVAL.min(end - self.now));
            self.report(Report::StreamBytes(bare_protocol::PING_FRAME.as_bytes()));
        }
    }

    /// Removes the effects that `pick` recognises, and returns what it made of them.
    pub fn take<T>(&mut self, pick: impl Fn(u64, &Effect) -> Option<T>) -> Vec<T> {
        let mut picked = Vec::new();
        self.effects.retain(|(at, effect)| pick(*at, effect).map(|value| picked.push(value)).is_none());
        picked
    }

    /// When each effect that `is_meant` came.
    pub fn times(&mut self, is_meant: impl Fn(&Effect) -> bool) -> Vec<u64> {
        self.take(|at, effect| is_meant(effect).then_some(at))
    }

    pub fn connects(&mut self) -> Vec<u64> {
        self.times(|effect| matches!(effect, Effect::Connect))
    }

    pub fn runs(&mut self, chore: Chore) -> Vec<u64> {
        self.times(|effect| matches!(effect, Effect::Run(run) if *run == chore))
    }

    pub fn acks(&mut self) -> Vec<(u64, Vec<String>)> {
        self.take(|at, effect| if let Effect::Ack(ids) = effect { Some((at, ids.clone())) } else { None })
    }

    pub fn finish_chores(&mut self) {
        while let chores @ [_, ..] =
            &self.take(|_, effect| if let Effect::Run(chore) = effect { Some(*chore) } else { None })[..]
        {
            chores.iter().for_each(|chore| self.report(Report::Finished(*chore, Outcome::Done)));
        }
    }

    pub fn connection(&self) -> Connection {
        self.engine.status().connection
    }
}
