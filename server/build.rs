//! Writes the table of the web app's files that `src/http/assets.rs` serves.
//!
//! `BARE_WWW_DIR` names an app that is already built. Without it, a release build makes the app from source, which is
//! what `cargo install` needs, and a debug build goes without, so that tests and editors need no Node.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What building the app reads, from the repository's root. Cargo wants to see every member of the workspace.
const SOURCES: &[&str] = &[
    "Cargo.lock",
    "Cargo.toml",
    "client-wasm",
    "package-lock.json",
    "package.json",
    "protocol",
    "scripts/build.d",
    "server/Cargo.toml",
    "server/src/main.rs",
    "www",
];
const GENERATED: &[&str] = &["client-wasm/dist", "client-wasm/js/wasm", "www/dist", "www/node_modules"];

fn main() -> ExitCode {
    match write_table() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            println!("cargo::error={error}");
            ExitCode::FAILURE
        }
    }
}

fn write_table() -> Result<()> {
    println!("cargo::rerun-if-env-changed=BARE_WWW_DIR");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let entries = match env::var_os("BARE_WWW_DIR") {
        _ if !cfg!(feature = "embed") => String::new(),
        Some(prebuilt) => {
            let app = root.join(prebuilt);
            watch(&app);
            table_entries(&app)?
        }
        None if env::var("PROFILE")? == "release" => table_entries(&build_app(&root, &out.join("source"))?)?,
        None => String::new(),
    };
    Ok(fs::write(out.join("assets.rs"), format!("&[{entries}]"))?)
}

/// Works on a copy, because a build script may write nowhere but in `OUT_DIR`.
fn build_app(root: &Path, copy: &Path) -> Result<PathBuf> {
    for source in SOURCES {
        remove(&copy.join(source))?;
        for file in files(root, Path::new(source), GENERATED)? {
            watch(&root.join(&file));
            fs::create_dir_all(copy.join(&file).with_file_name(""))?;
            fs::copy(root.join(&file), copy.join(&file))?;
        }
    }
    for step in ["client", "app"] {
        let mut node = Command::new("node");
        node.arg(copy.join(format!("scripts/build.d/{step}.mjs")));
        // The inner cargo would wait for ever on the outer one's locks, and must not take its settings.
        node.env("CARGO_TARGET_DIR", copy.join("target")).env("CARGO_BUILD_BUILD_DIR", copy.join("target"));
        for name in ["CARGO_ENCODED_RUSTFLAGS", "CARGO_MAKEFLAGS", "RUSTC_WORKSPACE_WRAPPER", "RUSTFLAGS"] {
            node.env_remove(name);
        }
        let status = node.status().map_err(|error| {
            format!(
                "Node is needed to build the web app, and did not start ({error}). Install it from https://nodejs.org, \
                 or pass --no-default-features for a server without the app."
            )
        })?;
        if !status.success() {
            return Err("the web app did not build: the cause ends the output below".into());
        }
    }
    Ok(copy.join("www/dist"))
}

/// An `Asset` expression for each file, with its compressed copies if the app's build left any.
fn table_entries(app: &Path) -> Result<String> {
    if !app.join("index.html").is_file() {
        return Err(format!("{} holds no index.html: run scripts/build client app", app.display()).into());
    }
    let include = |file: &str| {
        if Path::new(file).is_file() { format!("Some(include_bytes!({file:?}))") } else { "None".to_owned() }
    };
    let mut entries = String::new();
    for name in files(app, Path::new(""), &[])? {
        if name.extension().is_some_and(|extension| extension == "br" || extension == "gz") {
            continue;
        }
        let path = format!("/{}", name.display()).replace('\\', "/");
        let file = app.join(name).display().to_string();
        let mut hasher = DefaultHasher::new();
        hasher.write(&fs::read(&file)?);
        let etag = format!("W/\"{:016x}\"", hasher.finish());
        let (brotli, gzip) = (include(&format!("{file}.br")), include(&format!("{file}.gz")));
        entries += &format!(
            "Asset {{ path: {path:?}, etag: {etag:?}, plain: include_bytes!({file:?}), brotli: {brotli}, gzip: {gzip} }},"
        );
    }
    Ok(entries)
}

/// The files at or under `base/path`, relative to `base` and in a stable order.
fn files(base: &Path, path: &Path, skipped: &[&str]) -> io::Result<Vec<PathBuf>> {
    if skipped.iter().any(|skip| path == Path::new(skip)) {
        return Ok(Vec::new());
    }
    if !base.join(path).is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(base.join(path))? {
        found.extend(files(base, &path.join(entry?.file_name()), skipped)?);
    }
    found.sort();
    Ok(found)
}

fn remove(path: &Path) -> io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { Ok(()) }
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
