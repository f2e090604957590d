//! Shortens the names by which the module and its script refer to each other. Each holds a hash, which cannot be
//! compressed.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use walrus::Module;

/// Returns `script` with the new names.
pub fn shorten(module: &mut Module, script: &str) -> String {
    let mut short_names = HashMap::new();
    let mut long_names = DefaultHasher::new();
    let mut shorten = |name: &mut String| {
        name.hash(&mut long_names);
        let short = format!("${}", short_names.len());
        *name = short_names.entry(name.clone()).or_insert(short).clone();
    };
    module.imports.iter_mut().for_each(|import| shorten(&mut import.name));
    module.exports.iter_mut().for_each(|export| shorten(&mut export.name));

    // So that a script still refuses to start a module of another version.
    let namespace = format!("{:x}", long_names.finish() as u32);
    module.imports.iter_mut().for_each(|import| import.module.clone_from(&namespace));
    let script = script.replace("\"./bare_client_bg.js\":", &format!("\"{namespace}\":"));

    let is_boundary = |c: char| !c.is_alphanumeric() && c != '_';
    let mut renamed = String::new();
    for piece in script.split_inclusive(is_boundary) {
        let word = piece.trim_end_matches(is_boundary);
        // Elsewhere an export's name may mean something else. An import's has a prefix of its own.
        let short = short_names.get(word).filter(|_| renamed.ends_with("wasm.") || word.starts_with("__wb"));
        renamed.extend([short.map_or(word, String::as_str), &piece[word.len()..]]);
    }
    renamed
}
