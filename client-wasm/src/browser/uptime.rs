//! A clock that never goes back and does not stop while the machine sleeps.

use std::cell::Cell;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn performance_now() -> f64;
}

/// The two clocks drift apart by less than this between readings.
const DRIFT: f64 = 5000.0;

pub struct Uptime {
    /// The wall clock less `performance.now()`, at the last reading.
    gap: Cell<f64>,
    slept: Cell<f64>,
}

impl Uptime {
    pub fn new() -> Self {
        Self { gap: Cell::new(js_sys::Date::now() - performance_now()), slept: Cell::new(0.0) }
    }

    /// `performance.now()` may stand still during sleep, after which a dead stream must look as old as it is.
    pub fn now(&self) -> u64 {
        let running = performance_now();
        let gap = js_sys::Date::now() - running;
        let jump = gap - self.gap.replace(gap);
        if jump > DRIFT {
            self.slept.set(self.slept.get() + jump);
        }
        (running + self.slept.get()) as u64
    }
}
