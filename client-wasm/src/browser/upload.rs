//! Uploads go by `XMLHttpRequest`, because `fetch` tells nothing of their progress.

use async_trait::async_trait;
use js_sys::{Array, Uint8Array};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, XmlHttpRequest};

use crate::{
    Result,
    host::{Reply, Request, Upload},
    js::{Listeners, deferred, member},
};

struct Uploaded {
    request: XmlHttpRequest,
    is_read: bool,
}

impl Drop for Uploaded {
    fn drop(&mut self) {
        _ = self.request.abort();
    }
}

pub async fn upload(request: Request, Upload { bytes, sent }: Upload) -> Option<Box<dyn Reply>> {
    let reply = Uploaded { request: XmlHttpRequest::new().ok()?, is_read: false };
    reply.request.open(request.method, &request.url).ok()?;
    for (name, value) in &request.headers {
        reply.request.set_request_header(name, value).ok()?;
    }
    let (listeners, (ended, end)) = (Listeners::default(), deferred());
    let on_progress = move |event| sent.set(member(&event, "loaded").as_f64().unwrap_or_default() as usize);
    listeners.add(&reply.request.upload().ok()?.into(), "progress", Box::new(on_progress));
    reply.request.set_onloadend(Some(&end));
    // Given bytes, Chromium would hold up the page while it passes them on.
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(&bytes[..]))).ok()?;
    drop(bytes);
    reply.request.send_with_opt_blob(Some(&blob)).ok()?;
    JsFuture::from(ended).await.ok()?;
    if reply.status() == 0 { None } else { Some(Box::new(reply)) }
}

#[async_trait(?Send)]
impl Reply for Uploaded {
    fn status(&self) -> u16 {
        self.request.status().unwrap_or_default()
    }

    fn header(&self, name: &str) -> Option<String> {
        self.request.get_response_header(name).ok()?
    }

    async fn chunk(&mut self) -> Result<Option<Vec<u8>>> {
        let text = member(&self.request, "responseText").as_string();
        Ok(text.filter(|_| !std::mem::replace(&mut self.is_read, true)).map(String::into_bytes))
    }
}
