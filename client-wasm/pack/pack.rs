//! Compiles the client to WebAssembly and writes it, with its bindings, to `client-wasm/js/wasm/`.
//! `scripts/build` runs this. It uses wasm-bindgen as a library, so that nobody has to install the matching CLI.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use walrus::{Module, ModuleConfig};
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
        .input_module("bare_client", read(&module)?)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .generate(out)
}

fn compile(client: &Path, target_dir: &Path) -> Result<PathBuf> {
    // The stack comes first in memory. At half the usual size, each address of a constant is a byte shorter.
    let mut flags = vec![format!("-Ctarget-feature={TARGET_FEATURES}"), "-Clink-arg=-zstack-size=524288".into()];
    // Panic locations would otherwise carry the builder's home directory into the package.
    flags.extend(env::var("CARGO_HOME").map(|home| format!("--remap-path-prefix={home}=")));

    let status = Command::new(env!("CARGO"))
        // Cargo skips link-time optimisation for a crate that is also an rlib, so ask for the cdylib alone.
        .args(["rustc", "--lib", "--crate-type", "cdylib", "--locked", "--profile", "wasm", "--target", TARGET])
        .arg("--target-dir")
        .arg(target_dir)
        // Browsers unroll small copies themselves, and leaving it to them saves 3% of the size.
        .args(["--", "-Cllvm-args=-max-store-memcpy=1"])
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .current_dir(client)
        .status()?;
    ensure!(status.success(), "the client did not compile");
    Ok(target_dir.join(TARGET).join("wasm/bare_client.wasm"))
}

/// Reads the module, set up to be written back as small as it can be.
fn read(module: &Path) -> Result<Module> {
    ModuleConfig::new()
        .generate_name_section(false)
        .generate_producers_section(false)
        // Instances of one generic method look alike, and gzip only sees 32 KB back. Side by side they save 2%.
        .function_order(|module, functions| {
            functions.sort_by_cached_key(|function| method_name(module.funcs.get(function.id()).name.as_deref()?));
        })
        .parse_file(module)
}

/// `poll` for `<Type as Future>::poll::h0123456789abcdef`.
fn method_name(symbol: &str) -> Option<&str> {
    symbol.rsplit_once("::h").map_or(symbol, |(path, _hash)| path).rsplit("::").next()
}
