//! Serves the web app, which `build.rs` puts in the binary already compressed.

use axum::{
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
};

static APP: &[Asset] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

const NO_APP: &str = "This server was built without the web app. scripts/build makes one that has it.\n";

struct Asset {
    path: &'static str,
    /// Weak, because one tag stands for all three encodings.
    etag: &'static str,
    plain: &'static [u8],
    brotli: Option<&'static [u8]>,
    gzip: Option<&'static [u8]>,
}

/// Answers a request outside `/api/`. `None` is a 404. The caller adds the security headers.
pub(crate) fn respond(method: &Method, path: &str, headers: &HeaderMap) -> Option<Response> {
    if !matches!(*method, Method::GET | Method::HEAD) {
        return None;
    }
    if APP.is_empty() && path == "/" {
        return Some((StatusCode::NOT_FOUND, NO_APP).into_response());
    }
    // The app keeps its routes after the `#`, so any other path is a file or nothing.
    let path = if path == "/" { "/index.html" } else { path };
    APP.iter().find(|asset| asset.path == path).map(|asset| asset.respond(headers))
}

impl Asset {
    fn respond(&self, request: &HeaderMap) -> Response {
        // Vite puts a hash of the content in each name under assets/.
        let lifetime =
            if self.path.starts_with("/assets/") { "public, max-age=31536000, immutable" } else { "no-cache" };
        let caching = [(header::CACHE_CONTROL, lifetime), (header::ETAG, self.etag), (header::VARY, "Accept-Encoding")];
        if list(request, header::IF_NONE_MATCH).any(|tag| tag == "*" || opaque(tag) == opaque(self.etag)) {
            return (StatusCode::NOT_MODIFIED, caching).into_response();
        }

        let encoded = [("br", self.brotli), ("gzip", self.gzip)]
            .into_iter()
            .find_map(|(encoding, bytes)| Some((encoding, bytes.filter(|_| accepts(request, encoding))?)));
        let body = encoded.map_or(self.plain, |(_, bytes)| bytes);
        let encoding = encoded.map(|(encoding, _)| [(header::CONTENT_ENCODING, HeaderValue::from_static(encoding))]);
        (caching, [(header::CONTENT_TYPE, self.media_type())], encoding, body).into_response()
    }

    fn media_type(&self) -> &'static str {
        match self.path.rsplit('.').next() {
            Some("css") => "text/css; charset=utf-8",
            Some("html") => "text/html; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("json" | "webmanifest") => "application/json",
            Some("png") => "image/png",
            Some("svg") => "image/svg+xml",
            Some("txt") => "text/plain; charset=utf-8",
            Some("wasm") => "application/wasm",
            _ => "application/octet-stream",
        }
    }
}

fn accepts(request: &HeaderMap, encoding: &str) -> bool {
    list(request, header::ACCEPT_ENCODING).any(|item| {
        let (name, weight) = item.split_once(';').unwrap_or((item, ""));
        let is_refusal = weight.split_once('=').is_some_and(|(_, weight)| weight.parse() == Ok(0.0));
        name.trim().eq_ignore_ascii_case(encoding) && !is_refusal
    })
}

/// The items of a comma-separated header.
fn list(request: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let lines = request.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim)
}

fn opaque(etag: &str) -> &str {
    etag.trim_start_matches("W/")
}
