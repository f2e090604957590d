//! Compiles the client to WebAssembly and writes it, with its bindings, to `client-wasm/js/wasm/`.
//! `scripts/build` runs this. It uses wasm-bindgen as a library, so that nobody has to install the matching CLI.
//!
//! Each step after `compile` makes the result smaller, and changes nothing that it does.

mod blocks;
mod compile;
mod locals;
mod names;
mod order;
mod traps;
mod unused;

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use walrus::{Module, ModuleConfig};
use wasm_bindgen_cli_support::Bindgen;
use wasmparser::{Parser, Payload};

fn main() -> Result<()> {
    let client = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no client directory")?;
    let this_program = env::current_exe()?;
    let target_dir = this_program.ancestors().nth(3).context("not run from TARGET_DIR/PROFILE/examples")?;

    let compiled = compile::compile(client, target_dir)?;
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
    let named = ordered(&bound.wasm_mut().emit_wasm())?;

    fs::create_dir_all(&out)?;
    fs::write(out.join("bare_client_bg.wasm"), without_notes(&named).context("the module has no data")?)?;
    // The same code with the names of its functions, for profilers and stack traces.
    fs::write(out.join("named.wasm"), named)?;
    fs::write(out.join("bare_client.d.ts"), bound.ts().context("wasm-bindgen wrote no declarations")?)?;
    Ok(fs::write(out.join("bare_client.js"), script)?)
}

fn without_panic_messages(file: &[u8]) -> Result<Module> {
    let mut module = Module::from_buffer(file)?;
    let removed = traps::trap_at_once(&mut module);
    unused::drop_unused(&mut module, file, &removed)?;
    Ok(module)
}

fn ordered(file: &[u8]) -> Result<Vec<u8>> {
    let places = order::places(file)?;
    let mut config = ModuleConfig::new();
    config.function_order(move |module, functions| {
        let imported = module.funcs.iter().count() - functions.len();
        functions.sort_by_key(|function| places[function.id().index() - imported]);
    });
    Ok(config.parse(file)?.emit_wasm())
}

/// Names and other notes follow the data.
fn without_notes(file: &[u8]) -> Option<&[u8]> {
    Parser::new(0).parse_all(file).find_map(|payload| match payload {
        Ok(Payload::DataSection(data)) => Some(&file[..data.range().end]),
        _ => None,
    })
}
