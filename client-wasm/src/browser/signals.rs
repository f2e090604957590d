//! The browser's events as [`Signal`]s.

use std::rc::Rc;

use wasm_bindgen::prelude::*;
use web_sys::{BroadcastChannel, EventTarget};

use crate::{
    host::Signal,
    js::{Listeners, bytes, member},
};

pub fn listen(listeners: &Listeners, tabs: &BroadcastChannel, signal: Rc<dyn Fn(Signal)>) {
    let on = |target: &EventTarget, event, meaning: fn(JsValue) -> Signal| {
        let signal = signal.clone();
        listeners.add(target, event, Box::new(move |event| signal(meaning(event))));
    };
    let global = js_sys::global().unchecked_into();
    on(tabs, "message", |event| Signal::Broadcast(bytes(member(&event, "data"))));
    on(&global, "online", |_| Signal::NetworkChanged);
    on(&global, "offline", |_| Signal::NetworkChanged);

    // A Worker has no document, and counts as always visible.
    let Ok(document) = member(&global, "document").dyn_into::<EventTarget>() else { return };
    on(&document, "visibilitychange", |_| visibility());
    on(&document, "freeze", |_| Signal::Frozen(true));
    on(&document, "resume", |_| Signal::Frozen(false));
    on(&global, "pagehide", |_| Signal::Frozen(true));
    on(&global, "pageshow", |_| Signal::Frozen(false));
    signal(visibility());
}

fn visibility() -> Signal {
    Signal::Visible(member(&member(&js_sys::global(), "document"), "hidden").is_falsy())
}
