//! Each module has a few valid inputs to start from, and a check of any input. `scripts/fuzz` builds this as a program
//! for libFuzzer, and `cargo test` checks only the valid inputs.

#![cfg(not(target_arch = "wasm32"))]
#![cfg_attr(fuzzing, no_main)]

mod content;
mod history;
#[cfg(fuzzing)]
mod libfuzzer;
mod photo;
mod stored;
mod stream;
mod wire;

const ENVELOPE: &str = r#"{"id":"01ARZ3NDEKTSV4RRFFQ69G5FAV","to":{"dm":"alice"},"from":"bob","keyId":"dm",
"iv":"BwcHBwcHBwcHBwcH","ct":"aR6AyEmp1Ah63PFa49PlID30qIQpHQH8Lwk","ts":1469922850300}"#;
const ROOM: &str = r#"{"id":"BAQEBAQEBAQEBAQEBAQEBA","name":"Caf\u00e9 ☕","owner":"bob","owners":["bob"],
"members":["bob","alice"],"createdAt":1,"revision":2,"needsRekey":true,
"keys":[{"keyId":"BQUFBQUFBQUFBQUFBQUFBQ","from":"bob","iv":"BwcHBwcHBwcHBwcH","ct":"BAQEBAQEBAQEBAQEBAQEBA"}],
"publicKeys":{"bob":{"kty":"EC","crv":"P-256","x":"b_A7lJJBzh2t1DUZ5pYOCoW0GmmgXDKBA6orzhWUyhY",
"y":"PE91OlW_AdxT9sCwx-7ni0DG_30lqW4igrmJzvccFEo"}}}"#;
const CONTENT: &str = r#"{"t":"hi\n\ud83d\ude00","o":"01ARZ3NDEKTSV4RRFFQ69G5FAV","k":"poll","x":[-1.5e3,null,{}],
"re":{"from":"bob","key":"01ARZ3NDEKTSV4RRFFQ69G5FAV"}}"#;

struct Target {
    name: &'static str,
    seeds: fn() -> Vec<Vec<u8>>,
    check: fn(&[u8]),
}

const TARGETS: [Target; 6] =
    [wire::TARGET, stream::TARGET, stored::TARGET, content::TARGET, history::TARGET, photo::TARGET];

#[test]
fn every_target_passes_on_its_seeds() {
    for target in TARGETS {
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty(), "{} has no seeds", target.name);
        seeds.iter().for_each(|seed| (target.check)(seed));
    }
}
