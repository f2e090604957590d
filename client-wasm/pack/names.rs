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
    // Only these are sure to mean nothing else in the script.
    module.exports.iter_mut().filter(|export| export.name.contains('_')).for_each(|export| shorten(&mut export.name));

    // So that a script still refuses to start a module of another version.
    let namespace = format!("{:x}", long_names.finish() as u32);
    module.imports.iter_mut().for_each(|import| import.module.clone_from(&namespace));
    let script = script.replace("\"./bare_client_bg.js\":", &format!("\"{namespace}\":"));

    let is_boundary = |c: char| !c.is_alphanumeric() && c != '_';
    let renamed = script.split_inclusive(is_boundary).flat_map(|piece| {
        let word = piece.trim_end_matches(is_boundary);
        [short_names.get(word).map_or(word, String::as_str), &piece[word.len()..]]
    });
    renamed.collect()
}
