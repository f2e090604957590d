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
