//! The numbers that both sides rely on. Times are milliseconds.

/// Unicode scalar values in a message's text. Only the sending client can check it.
pub const MESSAGE_CHARS: usize = 4000;
/// The least number of code points in a password. Only the client can check it.
pub const PASSWORD_CHARS: usize = 12;
/// Bytes in a request body.
pub const BODY_BYTES: usize = 32 * 1024;
/// Bytes in a key blob.
pub const BLOB_BYTES: usize = 8192;
/// Ids in one ack: what fits a body.
pub const ACK_IDS: usize = 1000;
/// The least wait between a device's acks, for each open stream of its account.
pub const ACK_INTERVAL: u64 = 2000;
/// How far a message id's time may be from the server's clock, either way.
pub const CLOCK_SKEW: u64 = 300_000;
/// Between pings on a stream.
pub const PING_INTERVAL: u64 = 20_000;
/// How long an unacknowledged envelope is kept.
pub const QUEUE_LIFETIME: u64 = 30 * 24 * 60 * 60 * 1000;
/// Devices of one account.
pub const DEVICES: usize = 20;
/// Members of one room.
pub const ROOM_MEMBERS: usize = 200;
/// Members added by one request.
pub const MEMBERS_PER_CALL: usize = 50;
/// Rooms owned by one account.
pub const OWNED_ROOMS: usize = 500;
/// Bytes in a wrapped room key: the key and its tag.
pub const WRAPPED_KEY_BYTES: usize = 48;
/// Keys of one room held for its owner, and so its changes of members in 31 days.
pub const HELD_KEYS: usize = 1000;
/// Levels of nesting in a message's application data. Browsers overflow their stack on thousands.
pub const DATA_DEPTH: usize = 64;
/// Bytes in a file, before it is sealed.
pub const MAX_FILE_BYTES: usize = 25 << 20;
/// Bytes in an uploaded file: the largest one and its tag.
pub const MAX_UPLOAD_BYTES: usize = MAX_FILE_BYTES + 16;
/// Bytes in one part of a history transfer. A part can hold the largest file.
pub const MAX_PART_BYTES: usize = 26 << 20;
/// Parts of one history transfer.
pub const MAX_TRANSFER_PARTS: u32 = 20_000;
/// Bytes in all parts of one history transfer.
pub const MAX_TRANSFER_BYTES: u64 = 1 << 30;
/// Unicode scalar values in a reaction. The longest emoji have ten.
pub const REACTION_CHARS: usize = 16;
