/// Waits that double from 1 s to 30 s, jittered so that clients do not return in step.
#[derive(Clone, Copy, Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    /// Counts a failure, and gives the wait after it.
    pub fn next(&mut self, jitter: &mut fastrand::Rng) -> u64 {
        let longest = (1500 << self.failures.min(5)).min(30_000);
        self.failures = self.failures.saturating_add(1);
        jitter.u32(longest * 2 / 3..=longest).into()
    }

    pub fn has_failed(self) -> bool {
        self.failures > 0
    }
}

/// When something that failed may be tried again.
#[derive(Clone, Copy)]
pub struct Retry {
    pub at: u64,
    /// What `Retry-After` demands, however keen we are.
    not_before: u64,
}

impl Retry {
    pub const NOW: Self = Self { at: 0, not_before: 0 };

    pub fn new(now: u64, wait: u64, demanded: Option<u64>) -> Self {
        let not_before = now + demanded.unwrap_or(0);
        Self { at: not_before.max(now + wait), not_before }
    }

    pub fn hurry(&mut self) {
        self.at = self.not_before;
    }
}
