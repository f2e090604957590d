//! Figures for Prometheus. Every label comes from a fixed list, so none can name a person or a device.

use std::{sync::Arc, time::Duration};

use bare_protocol::ErrorCode;
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::ConstGauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::relay::Relay;

pub const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct Metrics {
    relay: Arc<Relay>,
    sends: Histogram,
    refusals: Tally,
}

/// A counter for each value of one label.
pub struct Tally {
    label: &'static str,
    counters: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Metrics {
    pub fn new(relay: Arc<Relay>) -> Self {
        Self {
            relay,
            sends: Histogram::new(exponential_buckets(0.0005, 2.0, 14)),
            refusals: Tally::new("code", ErrorCode::ALL.iter().map(|code| code.as_str())),
        }
    }

    pub fn sent(&self, took: Duration) {
        self.sends.observe(took.as_secs_f64());
    }

    pub fn refused(&self, code: ErrorCode) {
        self.refusals.count(code.as_str());
    }

    /// What the store cannot say just now is left out.
    pub async fn to_text(&self) -> String {
        let mut registry = Registry::with_prefix("bare");
        registry.register("streams", "Streams open on this node", ConstGauge::new(self.relay.hub.streams() as i64));
        if let Ok(depth) = self.relay.store.read(|db| db.depth()).await {
            let age = depth.oldest_accepted_at.map_or(0, |time| self.relay.now().saturating_sub(time));
            registry.register(
                "queued_envelopes",
                "Envelopes that some queue holds",
                ConstGauge::new(depth.envelopes as i64),
            );
            registry.register("oldest_envelope_seconds", "The age of the oldest", ConstGauge::new(age as f64 / 1000.0));
        }
        registry.register("send_seconds", "From a message's request to its 202", self.sends.clone());
        registry.register("refusals", "Requests to the API that were refused", self.refusals.counters.clone());
        if let Some(pusher) = &self.relay.pusher {
            registry.register("pushes", "Web pushes", pusher.outcomes.counters.clone());
        }
        let mut text = String::new();
        encode(&mut text, &registry).expect("a string takes any text");
        text
    }
}

impl Tally {
    /// Each value is shown from the start, since Prometheus sees no increase in a counter that appears at 1.
    pub fn new(label: &'static str, values: impl IntoIterator<Item = &'static str>) -> Self {
        let counters = Family::default();
        values.into_iter().for_each(|value| drop(counters.get_or_create(&[(label, value)])));
        Self { label, counters }
    }

    pub fn count(&self, value: &'static str) {
        self.counters.get_or_create(&[(self.label, value)]).inc();
    }
}
