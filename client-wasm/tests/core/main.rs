//! The client without a server. `cargo test` runs it on memory and RustCrypto; `wasm-pack test` runs the same cases on
//! real IndexedDB and WebCrypto.

#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

mod acks;
mod amendments;
mod attempts;
mod chores;
mod database;
mod files;
mod inbox;
mod known_answers;
mod known_ids;
mod link;
mod location;
mod outbox;
mod page;
mod parcels;
#[cfg(not(target_arch = "wasm32"))]
mod properties;
mod rig;
mod search;
mod tabs;
mod timeline;
mod typed;

#[cfg(not(target_arch = "wasm32"))]
use pollster::test as case;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as case;
