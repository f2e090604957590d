//! Runs the target that `FUZZ_TARGET` names, from its seeds.

use std::{env, fs, sync::LazyLock};

use crate::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap();
    TARGETS.into_iter().find(|target| target.name == name).unwrap()
});

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| (TARGET.check)(input));

fn write_seeds() {
    for (number, seed) in (TARGET.seeds)().into_iter().enumerate() {
        fs::write(format!("{}/seed-{number}", TARGET.name), seed).unwrap();
    }
}
