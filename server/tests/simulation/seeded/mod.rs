//! Random stories full of faults, each made from one seed.
//!
//! | Variable | Effect |
//! |---|---|
//! | `BARE_SEED=n` | Replays one seed, and prints all that happens in it. |
//! | `BARE_SEEDS=a..b` | Runs this range instead. |

mod conversation;
mod faults;
mod hostile;
mod story;
mod transfers;

use std::{env, ops::Range, panic::catch_unwind};

use crate::rig::runtime;

#[test]
fn every_promise_holds_through_a_few_random_stories() {
    run(0..150);
}

#[test]
#[ignore = "long"]
fn every_promise_holds_through_many_random_stories() {
    run(0..10_000);
}

#[test]
fn a_seed_tells_the_same_story_every_time() {
    for seed in 0..5 {
        let trace = traced(seed);
        assert!(trace == traced(seed), "seed {seed} does not replay");
        assert!(trace != traced(seed + 1));
    }
}

fn run(seeds: Range<u64>) {
    if let Ok(seed) = env::var("BARE_SEED") {
        return traced(seed.parse().expect("BARE_SEED is a number")).iter().for_each(|line| println!("{line}"));
    }
    let parse = |text: String| text.split_once("..").and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    let seeds = env::var("BARE_SEEDS").map_or(seeds, |text| parse(text).expect("BARE_SEEDS is a..b"));
    let (mut failed, mut accepted, mut transfers) = (Vec::new(), 0, 0);
    for (seed, done) in seeds.clone().zip(1..) {
        runtime::start(seed, false);
        match catch_unwind(story::tell) {
            Ok(tally) => (accepted, transfers) = (accepted + tally.accepted, transfers + tally.transfers),
            Err(_) => println!("seed {} failed", failed.push_mut(seed)),
        }
        if done % 1000 == 0 || seed + 1 == seeds.end {
            println!("{done} seeds, {accepted} envelopes accepted, {transfers} transfers, {} failed", failed.len());
        }
    }
    assert!(failed.is_empty(), "replay with BARE_SEED={}; these failed: {failed:?}", failed[0]);
}

fn traced(seed: u64) -> Vec<String> {
    runtime::start(seed, true);
    story::tell();
    runtime::take_trace()
}
