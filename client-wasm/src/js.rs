//! Small bridges to JavaScript values and events.

use std::cell::RefCell;

use js_sys::{Function, Object, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::EventTarget;

pub fn object(members: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new();
    for (name, value) in members {
        _ = Reflect::set(&object, &(*name).into(), value);
    }
    object.into()
}

/// `undefined` if there is none.
pub fn member(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

/// Anything but a `Uint8Array` reads as empty, which no reader of ours takes for a valid value.
pub fn bytes(value: JsValue) -> Vec<u8> {
    value.dyn_ref().map(Uint8Array::to_vec).unwrap_or_default()
}

/// An exception's name and message.
pub fn describe(exception: &JsValue) -> String {
    ["name", "message"].map(|part| member(exception, part).as_string().unwrap_or_default()).join(": ")
}

/// A promise and the function that resolves it. As an event handler that function needs no Rust closure, so whoever
/// waits for the event is free to give up.
pub fn deferred() -> (Promise, Function) {
    let mut resolver = JsValue::UNDEFINED;
    let promise = Promise::new(&mut |resolve, _| resolver = resolve.into());
    (promise, resolver.unchecked_into())
}

type Handler = Closure<dyn FnMut(JsValue)>;

/// Event listeners that last as long as this does.
#[derive(Default)]
pub struct Listeners(RefCell<Vec<(EventTarget, &'static str, Handler)>>);

impl Listeners {
    pub fn add(&self, target: &EventTarget, event: &'static str, handler: Box<dyn FnMut(JsValue)>) {
        let handler = Closure::wrap(handler);
        _ = target.add_event_listener_with_callback(event, handler.as_ref().unchecked_ref());
        self.0.borrow_mut().push((target.clone(), event, handler));
    }

    pub fn remove_all(&self) {
        for (target, event, handler) in self.0.take() {
            _ = target.remove_event_listener_with_callback(event, handler.as_ref().unchecked_ref());
        }
    }
}

impl Drop for Listeners {
    fn drop(&mut self) {
        self.remove_all();
    }
}
