//! Compiles the client to WebAssembly and writes it, with its bindings, to `client-wasm/js/wasm/`.
//! `scripts/build` runs this. It uses wasm-bindgen as a library, so that nobody has to install the matching CLI.
//!
//! The other files each make the result smaller, and change nothing that it does.

mod blocks;
mod locals;
mod names;
mod order;
mod traps;
mod unused;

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

    let compiled = compile(client, target_dir)?;
    let out = client.join("js/wasm");
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    if modified(&out.join("bare_client.js")) > modified(&compiled).max(modified(&this_program)) {
        return Ok(());
    }

    let mut bound = Bindgen::new()
        .input_module("bare_client", without_panic_messages(&fs::read(compiled)?)?)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .generate_output()?;
    let script = bound.js().to_owned();
    let script = names::shorten(bound.wasm_mut(), &script);
    locals::renumber(bound.wasm_mut());

    fs::create_dir_all(&out)?;
    fs::write(out.join("bare_client_bg.wasm"), ordered(&bound.wasm_mut().emit_wasm())?)?;
    fs::write(out.join("bare_client.d.ts"), bound.ts().context("wasm-bindgen wrote no declarations")?)?;
    Ok(fs::write(out.join("bare_client.js"), script)?)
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
        // For `unused`.
        .arg("-Clink-arg=--emit-relocs")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .current_dir(client)
        .status()?;
    ensure!(status.success(), "the client did not compile");
    Ok(target_dir.join(TARGET).join("wasm/bare_client.wasm"))
}

fn without_panic_messages(file: &[u8]) -> Result<Module> {
    let mut module = Module::from_buffer(file)?;
    let removed = traps::trap_at_once(&mut module);
    unused::drop_unused(&mut module, file, &removed)?;
    Ok(module)
}

fn ordered(file: &[u8]) -> Result<Vec<u8>> {
    let places = order::places(file)?;
    let mut module = ModuleConfig::new()
        .generate_name_section(false)
        .generate_producers_section(false)
        .function_order(move |module, functions| {
            let imported = module.funcs.iter().count() - functions.len();
            functions.sort_by_key(|function| places[function.id().index() - imported]);
        })
        .parse(file)?;
    module.customs.remove_raw("target_features");
    Ok(module.emit_wasm())
}
