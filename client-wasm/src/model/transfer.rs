use bare_protocol::{ChatId, MessageId, TransferId};
use serde::{Deserialize, Serialize};

/// This device's side of a history transfer. It is stored after each step, so either side may stop at any moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transfer {
    pub id: TransferId,
    pub stage: Stage,
    /// Empty on an old device until the person has typed it.
    pub code: String,
    /// The next to send or fetch.
    pub part: u32,
    /// In thousandths.
    pub progress: u32,
    pub added: u32,
    pub cursor: Cursor,
    /// A request that came during this device's own. Only the server knows which of the two stands.
    pub rival: Option<TransferId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    Waiting,
    Receiving,
    Received,
    /// A request has come, which may have lapsed long ago.
    Heard,
    Asked,
    Sending,
    Sent,
    Stopped,
    /// The person has ended it, and the server has yet to hear.
    Ending,
}

/// What is left of a history that is being written out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// Where each chat goes on, the earliest last.
    pub chats: Vec<(ChatId, MessageId)>,
    /// Files whose names sort below this have been written. `None` when there are no more.
    pub files_from: Option<String>,
    pub done: u32,
    pub total: u32,
}

impl Transfer {
    pub fn new(id: TransferId, stage: Stage, code: String) -> Self {
        Self { id, stage, code, part: 0, progress: 0, added: 0, cursor: Cursor::default(), rival: None }
    }

    pub fn heard(id: TransferId) -> Self {
        Self::new(id, Stage::Heard, String::new())
    }

    pub fn is_over(&self) -> bool {
        matches!(self.stage, Stage::Received | Stage::Sent | Stage::Stopped)
    }
}

impl Cursor {
    /// The progress of something that is whole.
    pub const WHOLE: u32 = 1000;

    /// Short of whole, since only the end says that nothing is missing.
    pub fn progress(&self) -> u32 {
        (u64::from(self.done) * u64::from(Self::WHOLE) / u64::from(self.total.max(self.done + 1))) as u32
    }
}
