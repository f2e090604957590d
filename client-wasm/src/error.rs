//! What can go wrong. `js/error.ts` lists the same codes for applications.

use std::{borrow::Cow, fmt, ops::Deref};

use bare_protocol::{ErrorBody, ErrorCode, Nick};

pub type Result<T> = std::result::Result<T, Error>;

macro_rules! codes {
    ($($variant:ident = $code:literal $message:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            Server(ErrorCode),
            $(#[doc = $message] $variant,)*
        }

        impl Code {
            pub const LOCAL: &[Self] = &[$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self { Self::Server(code) => code.as_str(), $(Self::$variant => $code,)* }
            }

            fn message(self) -> &'static str {
                match self { Self::Server(code) => code.message(), $(Self::$variant => $message,)* }
            }
        }
    };
}

codes! {
    Network = "network" "The server cannot be reached. Check the connection and the `server` option.",
    BadResponse = "bad_response" "The reply is not what a Bare server sends. Check the `server` option.",
    InvalidArgument = "invalid_argument" "An argument is malformed.",
    TextBlank = "text_blank" "The text is blank.",
    TextTooLong = "text_too_long" "A text has at most 4000 characters.",
    PasswordTooShort = "password_too_short" "A password has at least 12 characters.",
    OtherAccount = "other_account" "Another account's history is stored here. Pass `eraseOtherAccount` or another `name`.",
    UnsentMessages = "unsent_messages" "Some messages are unsent. Pass `force` to sign out anyway.",
    KeyChanged = "key_changed" "Someone's key has changed. Compare fingerprints, then call `trust`.",
    NoKey = "no_key" "The key has not arrived.",
    Undecryptable = "undecryptable" "No known key opens it.",
    StorageFull = "storage_full" "The browser's storage is full. Free some space.",
    StorageUnavailable = "storage_unavailable" "IndexedDB is unavailable. Allow this site to store data.",
    StorageDamaged = "storage_damaged" "Part of the stored history is damaged. The rest can be read.",
    Erased = "unauthenticated" "This device's data has been erased. Sign in again.",
    ReloadRequired = "reload_required" "A newer version has upgraded the database. Reload the page.",
    ArchiveDamaged = "archive_damaged" "The archive has been cut short or altered.",
    ArchiveOtherAccount = "archive_other_account" "The archive belongs to another account.",
    ArchiveTooNew = "archive_too_new" "A newer version of Bare wrote this archive.",
    FileTooLarge = "file_too_large" "A file has at most 25 MiB.",
    FileExpired = "file_expired" "The server no longer has the file.",
    FileDamaged = "file_damaged" "The file has been altered.",
    WrongCode = "wrong_code" "That is not the code that the new device shows.",
    Cancelled = "cancelled" "The call was cancelled.",
    Closed = "closed" "The client has been closed.",
}

impl Code {
    pub fn is_storage(self) -> bool {
        matches!(self, Self::StorageFull | Self::StorageUnavailable | Self::StorageDamaged)
    }
}

/// Boxed, so that a `Result` stays small.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
pub struct Details {
    pub code: Code,
    pub message: Cow<'static, str>,
    /// The people concerned.
    pub nicks: Vec<Nick>,
    /// Present if the server, or a proxy before it, answered.
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refusal {
    pub status: u16,
    pub retry_after: Option<u64>,
    pub server_time: Option<u64>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new(Details { code, message: message.into(), nicks: Vec::new(), refusal: None }))
    }

    pub fn argument(name: &str, rule: impl fmt::Display) -> Self {
        Self::new(Code::InvalidArgument, format!("`{name}` is not valid: {rule}."))
    }

    /// A reply without an error body is a proxy's, and mostly counts as `internal`.
    pub fn refused(status: u16, retry_after: Option<u64>, body: Option<ErrorBody>) -> Self {
        let mut error = match &body {
            Some(ErrorBody { field: Some(field), .. }) => {
                Self::new(Code::Server(ErrorCode::Invalid), format!("The server refused `{field}`."))
            }
            Some(body) => body.error.into(),
            None if status == 413 => ErrorCode::TooLarge.into(),
            None => Self::new(Code::Server(ErrorCode::Internal), format!("The server answered with status {status}.")),
        };
        error.0.refusal = Some(Refusal { status, retry_after, server_time: body.and_then(|body| body.now) });
        error
    }

    pub fn about(mut self, nicks: Vec<Nick>) -> Self {
        self.0.nicks = nicks;
        self
    }

    pub fn is(&self, code: ErrorCode) -> bool {
        self.code == Code::Server(code)
    }

    /// In milliseconds.
    pub fn retry_after(&self) -> Option<u64> {
        self.refusal?.retry_after
    }
}

impl Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl From<Code> for Error {
    fn from(code: Code) -> Self {
        Self::new(code, code.message())
    }
}

impl From<ErrorCode> for Error {
    fn from(code: ErrorCode) -> Self {
        Code::Server(code).into()
    }
}
