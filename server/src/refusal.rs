//! Why a request fails.

use bare_protocol::{ErrorBody, ErrorCode, Unchecked};

#[derive(Clone, Copy, Debug)]
pub struct Refusal {
    pub code: ErrorCode,
    detail: Detail,
}

#[derive(Clone, Copy, Debug)]
enum Detail {
    None,
    Field(&'static str),
    Now(u64),
    RetryAfterSeconds(u64),
}

impl Refusal {
    pub fn invalid(field: &'static str) -> Self {
        Self { code: ErrorCode::Invalid, detail: Detail::Field(field) }
    }

    pub fn clock_skew(now: u64) -> Self {
        Self { code: ErrorCode::ClockSkew, detail: Detail::Now(now) }
    }

    pub fn rate_limited(wait_ms: u64) -> Self {
        Self { code: ErrorCode::RateLimited, detail: Detail::RetryAfterSeconds(wait_ms.div_ceil(1000)) }
    }

    pub fn overloaded() -> Self {
        Self { code: ErrorCode::Overloaded, detail: Detail::RetryAfterSeconds(1) }
    }

    pub fn retry_after(self) -> Option<u64> {
        if let Detail::RetryAfterSeconds(seconds) = self.detail { Some(seconds) } else { None }
    }

    pub fn body(self) -> ErrorBody {
        ErrorBody {
            error: self.code,
            message: self.code.message().into(),
            field: if let Detail::Field(field) = self.detail { Some(field.into()) } else { None },
            now: if let Detail::Now(now) = self.detail { Some(now) } else { None },
        }
    }
}

impl From<ErrorCode> for Refusal {
    fn from(code: ErrorCode) -> Self {
        Self { code, detail: Detail::None }
    }
}

/// Refuses unless the condition holds.
pub fn require(condition: bool, otherwise: impl Into<Refusal>) -> Result<(), Refusal> {
    if condition { Ok(()) } else { Err(otherwise.into()) }
}

/// The value of a request's member, or a refusal that names it.
pub fn field<T>(name: &'static str, member: Unchecked<T>) -> Result<T, Refusal> {
    member.valid().ok_or(Refusal::invalid(name))
}
