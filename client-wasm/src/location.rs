//! Removes from a photo where it was taken. The picture is not encoded again, and keeps its orientation.
//!
//! Containers differ, but what they carry does not: Exif is a small TIFF file and XMP is XML. Both are found by their
//! marks and blanked where they lie, so no offset moves, and a picture embedded in another is cleaned too.

use std::cell::Cell;

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

/// Goes by the bytes, not by the name or type. Anything but a photo is left as it is.
pub fn without_location(mut file: Vec<u8>) -> Vec<u8> {
    if let Some(chunks) = file.strip_prefix(PNG) {
        return png_without_location(chunks);
    }
    let starts: [&[u8]; 7] =
        [b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF89a", b"8BPS\0", b"\0\0\0\x0cJXL ", b"\0\0\0\x0cjP  "];
    let brands: [&[u8]; 4] = [b"ftyphe", b"ftypavi", b"ftypmif", b"ftypmsf"];
    let is_photo = starts.iter().any(|start| has(&file, 0, start))
        || brands.iter().any(|brand| has(&file, 4, brand))
        || (has(&file, 0, b"RIFF") && has(&file, 8, b"WEBP"));
    if is_photo {
        blank_marked(&mut file);
    }
    file
}

fn blank_marked(bytes: &mut [u8]) {
    // A real photo uses a sliver of this. Without it, one made of marks would take time by the square of its size.
    let (allowance, mut xmp_ends) = (Cell::new(2 * bytes.len()), true);
    for at in 0..bytes.len() {
        let rest = &mut bytes[at..];
        match *rest {
            [b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..] => _ = blank_tiff(rest, &allowance),
            // XMP and IPTC in a JPEG go by the segment, since a long one is cut into several.
            [0xff, 0xe1 | 0xed, high, low, ..] if has(rest, 4, b"http://ns.adobe") || has(rest, 4, b"Photoshop 3") => {
                fill(rest, 4, usize::from(u16::from_be_bytes([high, low])).saturating_sub(2), 0);
            }
            [b'<', b'r', ..] if xmp_ends && rest.starts_with(b"<rdf:RDF") => {
                let end = rest.windows(10).position(|window| window == b"</rdf:RDF>");
                xmp_ends = end.is_some();
                fill(rest, 0, end.map_or(0, |end| end + 10), b' ');
            }
            // A box of compressed metadata in JPEG XL becomes one of padding.
            [0, 0, high, low, b'b', b'r', b'o', b'b', ..] if has(rest, 8, b"Exif") || has(rest, 8, b"xml ") => {
                fill(rest, 8, usize::from(u16::from_be_bytes([high, low])).saturating_sub(8), 0);
                rest[4..8].copy_from_slice(b"free");
            }
            // IPTC in a PSD, and in a JPEG 2000 after the start of its UUID.
            [b'8', b'B', b'I', b'M', 4, 4, 0, 0, 0, 0, high, low, ..] => {
                fill(rest, 12, usize::from(u16::from_be_bytes([high, low])), 0);
            }
            [0, 0, high, low, b'u', b'u', b'i', b'd', 0x33, 0xc7, 0xa4, 0xd2, ..] => {
                fill(rest, 8, usize::from(u16::from_be_bytes([high, low])).saturating_sub(8), 0);
            }
            // The film in a motion photo.
            [0, 0, 0, size, 0xa9, b'x', b'y', b'z', _, _, _, _, b'+' | b'-', ..] => {
                fill(rest, 12, usize::from(size).saturating_sub(12), 0);
            }
            _ => {}
        }
    }
}

/// Empties the GPS directory of a TIFF structure, and blanks its IPTC.
fn blank_tiff(tiff: &mut [u8], allowance: &Cell<usize>) -> Option<()> {
    const GPS_POINTER: usize = 0x8825;
    const IPTC: usize = 0x83bb;
    let big_endian = tiff[0] == b'M';
    let spend = |bytes| allowance.get().checked_sub(bytes).map(|left| allowance.set(left));
    let number = |tiff: &[u8], at: usize, size: usize| {
        let bytes = tiff.get(at..at.checked_add(size)?)?.iter();
        let push = |number, byte: &u8| number << 8 | usize::from(*byte);
        Some(if big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) })
    };
    // An entry is a tag (2 bytes), a type (2), a count (4), and then the value or where it is (4).
    let entries = |tiff: &[u8], directory| {
        let count = number(tiff, directory, 2)?;
        spend(12 * count).map(|()| (0..count).map(move |n| directory + 2 + 12 * n))
    };
    let blank_value = |tiff: &mut [u8], entry| {
        let unit = [1, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8].get(number(tiff, entry + 2, 2)?).unwrap_or(&1);
        let (size, at) = (number(tiff, entry + 4, 4)?.saturating_mul(*unit), number(tiff, entry + 8, 4)?);
        (size > 4 && spend(size).is_some()).then(|| fill(tiff, at, size, 0))
    };
    for entry in entries(tiff, number(tiff, 4, 4)?)? {
        match number(tiff, entry, 2)? {
            IPTC => _ = blank_value(tiff, entry),
            GPS_POINTER if number(tiff, entry + 4, 4)? == 1 => {
                let gps = number(tiff, entry + 8, 4)?;
                for entry in entries(tiff, gps)? {
                    blank_value(tiff, entry);
                    fill(tiff, entry, 12, 0);
                }
                fill(tiff, gps, 2, 0);
            }
            _ => {}
        }
    }
    Some(())
}

/// Here text may be compressed, so it is left out, and each chunk has a checksum.
fn png_without_location(mut chunks: &[u8]) -> Vec<u8> {
    let mut file = PNG.to_vec();
    while let Some(length) = chunks.first_chunk() {
        let (chunk, start) = (u32::from_be_bytes(*length) as usize, file.len());
        let (chunk, rest) = chunks.split_at(chunk.saturating_add(12).min(chunks.len()));
        if ![b"tEXt", b"zTXt", b"iTXt", b"zxIf"].iter().any(|name| has(chunk, 4, *name)) {
            file.extend_from_slice(chunk);
        }
        if let Some((named, checksum)) = file[start..].split_last_chunk_mut().filter(|(it, _)| has(it, 4, b"eXIf")) {
            blank_marked(named);
            *checksum = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC).checksum(&named[4..]).to_be_bytes();
        }
        chunks = rest;
    }
    file
}

fn has(bytes: &[u8], at: usize, mark: &[u8]) -> bool {
    bytes.get(at..).is_some_and(|rest| rest.starts_with(mark))
}

fn fill(bytes: &mut [u8], at: usize, length: usize, byte: u8) {
    if let Some(part) = bytes.get_mut(at..at.saturating_add(length)) {
        part.fill(byte);
    }
}
