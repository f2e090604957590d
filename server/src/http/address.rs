//! Whose rate limit a request counts against.

use std::{
    net::{IpAddr, Ipv6Addr, SocketAddr},
    sync::Once,
};

use axum::http::HeaderMap;
use ipnet::IpNet;

const FORWARDED_FOR: &str = "x-forwarded-for";

/// An IPv4 address, or the /64 of an IPv6 one.
#[derive(Clone, Copy)]
pub struct ClientAddress(pub IpAddr);

pub struct Proxies {
    trusted: Vec<IpNet>,
    warning: Once,
}

impl Proxies {
    pub fn new(trusted: Vec<IpNet>) -> Self {
        Self { trusted, warning: Once::new() }
    }

    pub fn client_address(&self, peer: IpAddr, headers: &HeaderMap) -> ClientAddress {
        let mut client = peer.to_canonical();
        if !self.trusts(client) && headers.contains_key(FORWARDED_FOR) {
            self.warning.call_once(|| {
                log::warn!(
                    "ignoring X-Forwarded-For from a peer that is not trusted: behind a proxy, name it with \
                     --trusted-proxy, or everyone shares one rate limit"
                );
            });
        }
        // Each proxy appends the peer that it saw. What stands further left, the client could have written.
        let lines = headers.get_all(FORWARDED_FOR).iter().rev();
        for hop in lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b',')) {
            let Some(hop) = parse_hop(hop).filter(|_| self.trusts(client)) else { break };
            client = hop.to_canonical();
        }
        ClientAddress(match client {
            IpAddr::V4(_) => client,
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        })
    }

    fn trusts(&self, address: IpAddr) -> bool {
        self.trusted.iter().any(|network| network.contains(&address))
    }
}

/// Some proxies add the port.
fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().or_else(|_| hop.parse().map(|socket: SocketAddr| socket.ip())).ok()
}
