//! The removal of a photo's location.

#[path = "../core/rig/photos.rs"]
mod photos;

use bare_client::location::without_location;
use photos::{exif, heif, jpeg, png, webp};

use crate::Target;

pub const TARGET: Target = Target { name: "photo", seeds, check };

fn seeds() -> Vec<Vec<u8>> {
    let kinds = |[exif, _]: [Vec<u8>; 2]| [jpeg(&exif), png(&exif, true), webp(&exif), heif(b"heic", &exif), exif];
    [false, true].map(exif).into_iter().flat_map(kinds).collect()
}

/// Only a PNG loses bytes. Any other photo has some blanked.
fn check(file: &[u8]) {
    let cleaned = without_location(file.to_vec());
    if file.starts_with(b"\x89PNG") {
        return assert!(cleaned.len() <= file.len());
    }
    assert_eq!(cleaned.len(), file.len());
    assert!(cleaned.iter().zip(file).all(|(new, old)| new == old || [0, b' '].contains(new)));
}
