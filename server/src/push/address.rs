//! Which addresses are on the public internet, by IANA's registries of special-purpose addresses.

use std::{net::IpAddr, sync::LazyLock};

use ipnet::IpNet;

/// Of IPv6, only this is handed out. It leaves out loopback, local, multicast and translated addresses.
static GLOBAL: LazyLock<Vec<IpNet>> = LazyLock::new(|| networks("0.0.0.0/0 2000::/3"));

static SPECIAL: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    networks(
        "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
         192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
         2001::/23 2001:db8::/32 2002::/16 3fff::/20",
    )
});

pub fn is_public(address: IpAddr) -> bool {
    let within = |networks: &[IpNet]| networks.iter().any(|network| network.contains(&address.to_canonical()));
    within(&GLOBAL) && !within(&SPECIAL)
}

fn networks(list: &str) -> Vec<IpNet> {
    list.split_whitespace().map(|network| network.parse().expect("a network")).collect()
}

#[cfg(test)]
mod tests {
    use super::is_public;

    #[test]
    fn only_globally_routable_addresses_are_public() {
        let public = "1.1.1.1 9.255.255.255 11.0.0.0 100.128.0.0 172.32.0.0 223.255.255.255 ::ffff:8.8.8.8 2600::1";
        let special = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.31.255.255 192.0.0.8 192.0.2.1
                       192.168.1.1 198.19.0.1 203.0.113.9 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1
                       ::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 2001::1 2001:db8::1 2002:a00:1:: fc00::1
                       fd12::1 fe80::1 ff02::1";
        for (addresses, expected) in [(public, true), (special, false)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
