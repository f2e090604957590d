//! The client of the Bare messenger.
//!
//! Each module uses only those below it:
//!
//! | Module | Job |
//! |---|---|
//! | `bindings` | What the TypeScript face calls. No logic. |
//! | `browser` | [`host::Host`] and [`store::Database`] on a browser's APIs. |
//! | [`client`] | The driver that performs the engine's effects, and what people ask for. |
//! | [`store`] | Every transaction, written once over a small key-value trait. |
//! | [`engine`] | What happens when: time and inputs in, effects out. The three ADRs are its `adr*` files. |
//! | [`crypto`], [`model`], [`text`], [`location`] | Keys and sealing; plain records; Unicode; cleaning photos. |
//!
//! Only the first two need a browser, so the rest also runs in native tests and in the simulation.

#[cfg(target_arch = "wasm32")]
mod bindings;
#[cfg(target_arch = "wasm32")]
pub mod browser;
pub mod client;
pub mod crypto;
pub mod engine;
mod error;
pub mod host;
#[cfg(target_arch = "wasm32")]
mod js;
pub mod location;
pub mod model;
pub mod parcel;
mod ranked;
pub mod store;
pub mod text;
mod together;

pub use error::{Code, Error, Result};
use ranked::Ranked;
use together::together;

// A fixed hasher gives a fixed order, so that a simulation replays exactly.
type Map<K, V> = std::collections::HashMap<K, V, rustc_hash::FxBuildHasher>;
type Set<K> = std::collections::HashSet<K, rustc_hash::FxBuildHasher>;

fn from_json<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    bare_protocol::read_json(str::from_utf8(bytes).ok()?)
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our types have only string keys")
}
