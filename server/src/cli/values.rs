//! Reads the values of flags as people type them. An error says what was expected.

use std::net::IpAddr;

use bare_protocol::{Malformed, Nick};
use ipnet::IpNet;

pub fn domain(text: &str) -> Result<String, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let name = text.strip_prefix("https://").or(text.strip_prefix("http://")).unwrap_or(&text);
    let name = name.trim_end_matches('/').trim_end_matches(":443").trim_end_matches('.');
    let is_label = |label: &str| {
        (1..64).contains(&label.len()) && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    match name {
        _ if !name.is_ascii() => Err("expected the name in its ASCII form, which has xn-- in it"),
        _ if name.parse::<IpAddr>().is_ok() || name == "localhost" => {
            Err("expected a public name such as chat.example.org; on localhost, browsers need no HTTPS")
        }
        _ if name.contains('.') && name.split('.').all(is_label) => Ok(name.into()),
        _ => Err("expected one name such as chat.example.org, with no path; a port goes in --listen"),
    }
}

pub fn https_url(text: &str) -> Result<String, &'static str> {
    let url = text.trim().parse::<hyper::Uri>().ok().filter(|url| url.scheme_str() == Some("https"));
    url.map(|url| url.to_string()).ok_or("expected a URL that starts with https://")
}

pub fn nick(text: &str) -> Result<Nick, Malformed> {
    text.trim().trim_start_matches('@').to_lowercase().parse()
}

pub fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    let single = text.parse().map(|address: IpAddr| address.to_canonical().into());
    single.or(text.parse()).or(Err("expected an address such as 127.0.0.1, or a network such as 10.0.0.0/8"))
}

pub fn contact(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        uri if uri.contains([' ', ',']) => Err("expected a single URI"),
        uri if uri.starts_with("https://") || uri.starts_with("mailto:") => Ok(uri.into()),
        address if address.contains('@') && !address.contains(':') => Ok(format!("mailto:{address}")),
        _ => Err("expected mailto:you@example.org or https://example.org"),
    }
}

#[cfg(test)]
mod tests {
    use super::domain;

    #[test]
    fn a_domain_may_be_typed_as_a_url_and_must_be_one_public_name() {
        for text in ["chat.example.org", " https://Chat.Example.org/ ", "HTTP://chat.example.org.:443"] {
            assert_eq!(domain(text).unwrap(), "chat.example.org");
        }
        for text in ["", "chat", "localhost", "192.0.2.1", "*.a.org", "a.org:8443", "a.org/chat", "a.org,b.org", "я.рф"]
        {
            assert!(domain(text).is_err(), "{text}");
        }
    }
}
