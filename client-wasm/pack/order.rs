//! Puts functions that look alike side by side, because gzip sees only 32 KB back.

use std::collections::BTreeMap;

use anyhow::Result;
use wasmparser::{Parser, Payload};

/// Functions are alike when they share runs of this many bytes.
const RUN_BYTES: usize = 6;
/// A run counts for half as much each time that it falls this many bytes further behind.
const HALF_LIFE: f64 = 24_000.0;

/// The new place of each function body in `file`. Each place goes to the body that most resembles those before it.
pub fn places(file: &[u8]) -> Result<Vec<usize>> {
    let mut bodies = Vec::new();
    for payload in Parser::new(0).parse_all(file) {
        if let Payload::CodeSectionEntry(body) = payload? {
            bodies.push(body.as_bytes());
        }
    }
    let mut runs = shared_runs(&bodies);
    let mut runs_in = vec![Vec::new(); bodies.len()];
    let mut full_score = vec![f64::EPSILON; bodies.len()];
    for (index, run) in runs.iter().enumerate() {
        for &body in &run.bodies {
            runs_in[body].push(index);
            full_score[body] += run.weight();
        }
    }
    // Of two bodies that match equally well, the longer has more to gain.
    full_score.iter_mut().for_each(|score| *score = score.powf(0.85));

    let fade = |bytes: f64| (-bytes / HALF_LIFE).exp2();
    let (mut places, mut scores, mut written) = (vec![0; bodies.len()], vec![0.0; bodies.len()], 0.0);
    let mut unplaced = Vec::from_iter(0..bodies.len());
    for place in 0..bodies.len() {
        let likeness = |at: &usize| scores[unplaced[*at]] / full_score[unplaced[*at]];
        let best = (0..unplaced.len()).max_by(|a, b| f64::total_cmp(&likeness(a), &likeness(b)));
        let body = unplaced.swap_remove(best.unwrap_or_default());
        places[body] = place;

        let length = bodies[body].len() as f64;
        written += length;
        let faded = fade(length);
        scores.iter_mut().for_each(|score| *score *= faded);
        for &index in &runs_in[body] {
            let run = &mut runs[index];
            let refreshed = run.weight() * (1.0 - fade(written - run.last_written));
            run.bodies.iter().for_each(|&other| scores[other] += refreshed);
            run.last_written = written;
        }
    }
    Ok(places)
}

struct Run {
    /// Those that hold it.
    bodies: Vec<usize>,
    last_written: f64,
}

impl Run {
    /// A common run is found nearby in any order.
    fn weight(&self) -> f64 {
        (self.bodies.len() as f64).sqrt().recip()
    }
}

fn shared_runs(bodies: &[&[u8]]) -> Vec<Run> {
    let mut holders = BTreeMap::<&[u8], Vec<usize>>::new();
    for (index, body) in bodies.iter().enumerate() {
        body.windows(RUN_BYTES).for_each(|run| holders.entry(run).or_default().push(index));
    }
    holders.values_mut().for_each(Vec::dedup);
    let shared = holders.into_values().filter(|bodies| bodies.len() > 1);
    shared.map(|bodies| Run { bodies, last_written: f64::NEG_INFINITY }).collect()
}
