//! Compiles the client to WebAssembly and writes it, with its bindings, to `client-wasm/js/wasm/`.
//! `scripts/build` runs this. It uses wasm-bindgen as a library, so that nobody has to install the matching CLI.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wasm_bindgen_cli_support::Bindgen;

/// WebAssembly features beyond Rust's defaults. They are here because `cargo install` ignores `.cargo/config.toml`.
const TARGET_FEATURES: &str = "+simd128";
const TARGET: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    let client = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no client directory")?;
    let this_program = env::current_exe()?;
    let target_dir = this_program.ancestors().nth(3).context("not run from TARGET_DIR/PROFILE/examples")?;

    let module = compile(client, target_dir)?;
    let out = client.join("js/wasm");
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    if modified(&out.join("bare_client.js")) > modified(&module).max(modified(&this_program)) {
        return Ok(());
    }
    Bindgen::new()
        .input_path(module)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(out)
}

fn compile(client: &Path, target_dir: &Path) -> Result<PathBuf> {
    let mut flags = vec![format!("-Ctarget-feature={TARGET_FEATURES}")];
    // Panic locations would otherwise carry the builder's home directory into the package.
    flags.extend(env::var("CARGO_HOME").map(|home| format!("--remap-path-prefix={home}=")));

    let status = Command::new(env!("CARGO"))
        // Cargo skips link-time optimisation for a crate that is also an rlib, so ask for the cdylib alone.
        .args(["rustc", "--lib", "--crate-type", "cdylib", "--locked", "--profile", "wasm", "--target", TARGET])
        .arg("--target-dir")
        .arg(target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .current_dir(client)
        .status()?;
    ensure!(status.success(), "the client did not compile");
    Ok(target_dir.join(TARGET).join("wasm/bare_client.wasm"))
}
