use bare_protocol::limits::CLOCK_SKEW;
use serde::{Deserialize, Serialize};

use crate::Error;

/// How the device is doing. The leading tab knows, and the others mirror it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub connection: Connection,
    pub backlog: Option<Backlog>,
    /// The server's clock less the device's.
    pub clock_offset: i64,
    pub problem: Option<Problem>,
    pub long_absence: bool,
}

impl Status {
    /// The offset, if it is large enough to tell the person about (17.5).
    pub fn wrong_clock(&self) -> Option<i64> {
        Some(self.clock_offset).filter(|offset| offset.unsigned_abs() > CLOCK_SKEW)
    }

    /// Whether people would see no difference. The offset moves a little each time it is measured.
    pub(super) fn looks_like(&self, other: &Self) -> bool {
        self.wrong_clock() == other.wrong_clock() && *self == Self { clock_offset: self.clock_offset, ..other.clone() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Connection {
    #[default]
    SignedOut,
    Connecting,
    Syncing,
    Online,
    Offline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backlog {
    pub done: usize,
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub code: String,
    pub message: String,
}

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        Self { code: error.code.as_str().into(), message: error.message.to_string() }
    }
}
