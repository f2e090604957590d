//! The Web Lock whose holder leads a device's tabs.

use futures_util::future::{Either, pending, select};
use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::AbortController;

use crate::{
    host::Lease,
    js::{deferred, object},
};

// web-sys has this only behind a compiler flag, which `cargo install` would not pass.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["navigator", "locks"])]
    fn request(name: &str, options: &JsValue, while_held: &JsValue) -> Promise;
}

/// Withdraws the request, or releases the lock, when dropped.
struct Claim {
    waiting: AbortController,
    release: Function,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.waiting.abort();
        _ = self.release.call0(&JsValue::NULL);
    }
}

pub async fn acquire(name: &str, steal: bool) -> Lease {
    let ((granted, grant), (released, release)) = (deferred(), deferred());
    let claim = Claim { waiting: AbortController::new().unwrap_throw(), release };
    let while_held = Closure::<dyn FnMut() -> Promise>::new(move || {
        _ = grant.call0(&JsValue::NULL);
        released.clone()
    });
    let option = if steal { ("steal", true.into()) } else { ("signal", claim.waiting.signal().into()) };
    let ended = JsFuture::from(request(name, &object(&[option]), &while_held.into_js_value()));
    match select(JsFuture::from(granted), ended).await {
        Either::Left((_, ended)) => Box::pin(async move {
            _ = ended.await;
            drop(claim);
        }),
        // The browser refuses locks only to a page that is going away.
        Either::Right(_) => pending().await,
    }
}
