//! The program that `scripts/fuzz` builds. Each module has a few valid inputs to start from, and a check of any input.

#![no_main]

mod content;
mod history;
mod photo;
mod stored;
mod stream;
mod wire;

use std::{env, fs, sync::LazyLock};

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

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap();
    let all = [wire::TARGET, stream::TARGET, stored::TARGET, content::TARGET, history::TARGET, photo::TARGET];
    all.into_iter().find(|target| target.name == name).unwrap()
});

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| (TARGET.check)(input));

fn write_seeds() {
    for (number, seed) in (TARGET.seeds)().into_iter().enumerate() {
        fs::write(format!("{}/seed-{number}", TARGET.name), seed).unwrap();
    }
}
