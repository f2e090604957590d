//! A photo loses where it was taken, and nothing else.

use bare_client::location::without_location;

use crate::{
    case,
    rig::photos::{PIXELS, PLACE, XMP, boxed, exif, heif, jpeg, png, webp},
};

fn count(bytes: &[u8], piece: &[u8]) -> usize {
    bytes.windows(piece.len()).filter(|window| *window == piece).count()
}

/// Those whose length stays the same.
fn photos(exif: &[u8]) -> Vec<Vec<u8>> {
    let film = boxed(b"\xa9xyz", &[b"\0\x09\x15\xc7+", PLACE].concat());
    let iptc = boxed(b"uuid", &[b"\x33\xc7\xa4\xd2", PLACE].concat());
    vec![
        exif.to_vec(),
        jpeg(exif),
        webp(exif),
        heif(b"heic", exif),
        heif(b"avif", exif),
        heif(b"mif1", exif),
        // A motion photo, with a second picture after the first.
        [jpeg(exif), jpeg(exif), film].concat(),
        [b"GIF89a", PIXELS, b"!\xff\x0bXMP DataXMP", XMP].concat(),
        [boxed(b"jP  ", b"\r\n\x87\n"), boxed(b"uuid", exif), boxed(b"uuid", XMP), iptc].concat(),
        [b"8BPS\0\x01", exif, XMP, b"8BIM\x04\x04\0\0\0\0\0", &[PLACE.len() as u8], PLACE].concat(),
        [boxed(b"JXL ", b"\r\n\x87\n"), boxed(b"brob", &[b"Exif", PLACE].concat()), boxed(b"jxlc", PIXELS)].concat(),
    ]
}

#[case]
async fn each_kind_of_photo_loses_its_location_in_either_byte_order_and_keeps_the_rest_in_place() {
    for [exif, blanked] in [exif(false), exif(true)] {
        for (kind, photo) in photos(&exif).into_iter().enumerate() {
            let cleaned = without_location(photo.clone());
            assert_eq!((count(&cleaned, PLACE), cleaned.len()), (0, photo.len()), "kind {kind}");
            assert_eq!(count(&cleaned, &blanked), count(&photo, &exif), "kind {kind}");
            assert_eq!(count(&cleaned, PIXELS), count(&photo, PIXELS), "kind {kind}");
            assert_eq!(without_location(cleaned.clone()), cleaned);
        }
        assert_eq!(without_location(png(&exif, true)), png(&blanked, false));
    }
}

#[case]
async fn anything_but_a_photo_is_left_as_it_is_even_with_one_inside() {
    let [exif, _] = exif(false);
    let starts: [&[u8]; 6] =
        [b"PK\x03\x04", b"%PDF-1.7", b"<svg>", b"RIFF\0\0\0\0WAVE", b"Convert WEBP", b"The JXL one"];
    let files = starts.map(|start| [start, &jpeg(&exif), XMP].concat());
    for file in files.into_iter().chain([heif(b"isom", &exif), Vec::new()]) {
        assert_eq!(without_location(file.clone()), file);
    }
}

#[case]
async fn a_photo_that_is_cut_or_damaged_anywhere_causes_no_panic_and_never_grows() {
    let mut dice = fastrand::Rng::with_seed(8);
    for [exif, _] in [exif(false), exif(true)] {
        for photo in photos(&exif).into_iter().take(4).chain([png(&exif, true)]) {
            for at in 0..photo.len() {
                assert!(without_location(photo[..at].to_vec()).len() <= at);
                let mut damaged = photo.clone();
                let byte = [0, 0xff, dice.u8(..)][dice.usize(..3)];
                damaged[at..photo.len().min(at + dice.usize(1..=4))].fill(byte);
                assert!(without_location(damaged).len() <= photo.len());
            }
        }
    }
}

/// Were each mark followed to its end, these would take many minutes.
#[case]
async fn a_photo_made_of_nothing_but_marks_is_got_through() {
    for mark in [&b"<rdf:RDF"[..], b"II*\0\x08\0\0\0\xff\xff"] {
        let photo = [b"\xff\xd8\xff", &mark.repeat(100_000)[..]].concat();
        assert!(without_location(photo.clone()) == photo);
    }
}
