//! Runs cargo on the client. Its settings are here because `cargo install` ignores `.cargo/config.toml`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";
/// WebAssembly features beyond Rust's defaults.
const TARGET_FEATURES: &str = "+simd128";

/// Together they save 9% of the size. LLVM makes no promise to keep them, so one that it does not know is left out.
const LLVM_OPTIONS: &[(&str, &str)] = &[
    // These optimisations add code, and browsers make them again as they compile.
    ("max-store-memcpy", "1"),
    ("enable-pre", "false"),
    ("enable-load-pre", "false"),
    ("disable-lsr", "true"),
    ("disable-machine-cse", "true"),
    // At about a hundred times the usual costs, a long function stays apart even from its only caller.
    ("inline-instr-cost", "500"),
    ("inline-call-penalty", "1500"),
    ("inline-threshold", "1500"),
];

/// Returns the path of the module.
pub fn compile(client: &Path, target_dir: &Path) -> Result<PathBuf> {
    // The stack comes first in memory. At half the usual size, each address of a constant is a byte shorter.
    let mut flags = vec![format!("-Ctarget-feature={TARGET_FEATURES}"), "-Clink-arg=-zstack-size=524288".into()];
    // The module would otherwise vary with the builder's home directory.
    flags.extend(env::var("CARGO_HOME").map(|home| format!("--remap-path-prefix={home}=")));

    let status = Command::new(env!("CARGO"))
        // Cargo skips link-time optimisation for a crate that is also an rlib, so ask for the cdylib alone.
        .args(["rustc", "--lib", "--crate-type", "cdylib", "--locked", "--profile", "wasm", "--target", TARGET])
        .arg("--target-dir")
        .arg(target_dir)
        // `unused` reads the relocations.
        .args(["--", "-Clink-arg=--emit-relocs"])
        .args(llvm_options()?)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .current_dir(client)
        .status()?;
    ensure!(status.success(), "the client did not compile");
    Ok(target_dir.join(TARGET).join("wasm/bare_client.wasm"))
}

fn llvm_options() -> Result<impl Iterator<Item = String>> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let help = String::from_utf8(Command::new(rustc).arg("-Cllvm-args=--help-list-hidden").output()?.stdout)?;
    let is_known = move |name| help.split([' ', '=']).any(|word| word.strip_prefix("--") == Some(name));
    let known = LLVM_OPTIONS.iter().filter(move |(name, _)| is_known(*name));
    Ok(known.map(|(name, value)| format!("-Cllvm-args=-{name}={value}")))
}
