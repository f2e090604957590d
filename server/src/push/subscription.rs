//! Where a browser wants its pushes, checked as it comes in.

use std::net::IpAddr;

use bare_protocol::{Bytes, ChatId, api::SetPush};
use hyper::Uri;
use serde::{Deserialize, Serialize};

use crate::refusal::{Refusal, field};

const ENDPOINT_BYTES: usize = 2048;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Subscription {
    endpoint: String,
    pub(super) key: Bytes<65>,
    pub(super) auth: Bytes<16>,
    pub(super) app_origin: Option<String>,
    pub muted: Vec<ChatId>,
}

/// An `https` URL in the parts that a request needs.
pub(super) struct Endpoint {
    pub host: String,
    pub port: u16,
    pub authority: String,
    pub target: String,
}

impl Subscription {
    /// `origin` is that of the page that subscribes.
    pub fn new(request: SetPush, origin: Option<&str>, may_dial: fn(IpAddr) -> bool) -> Result<Self, Refusal> {
        let invalid = Refusal::invalid("subscription");
        let given = field("subscription", request.subscription)?;
        let host = Endpoint::parse(&given.endpoint).ok_or(invalid)?.host;
        let key: Bytes<65> = given.keys.p256dh.trim_end_matches('=').parse().or(Err(invalid))?;
        if host.parse().is_ok_and(|literal| !may_dial(literal)) || p256::PublicKey::from_sec1_bytes(&key.0).is_err() {
            return Err(invalid);
        }
        Ok(Self {
            key,
            auth: given.keys.auth.trim_end_matches('=').parse().or(Err(invalid))?,
            endpoint: given.endpoint,
            app_origin: origin.and_then(Endpoint::parse).map(|app| app.origin()),
            muted: field("muted", request.muted)?,
        })
    }

    pub(super) fn endpoint(&self) -> Option<Endpoint> {
        Endpoint::parse(&self.endpoint)
    }
}

impl Endpoint {
    fn parse(text: &str) -> Option<Self> {
        let url =
            text.parse::<Uri>().ok().filter(|url| text.len() <= ENDPOINT_BYTES && url.scheme_str() == Some("https"))?;
        let host = url.host().filter(|host| !host.is_empty())?;
        // This also refuses a user name before the host.
        let port = match url.authority()?.as_str().strip_prefix(host)? {
            "" => 443,
            rest => rest.strip_prefix(':')?.parse().ok()?,
        };
        let host = host.to_ascii_lowercase();
        Some(Self {
            authority: if port == 443 { host.clone() } else { format!("{host}:{port}") },
            host: host.trim_matches(['[', ']']).into(),
            port,
            target: url.query().map_or(url.path().into(), |query| format!("{}?{query}", url.path())),
        })
    }

    pub fn origin(&self) -> String {
        format!("https://{}", self.authority)
    }
}
