//! Photos put together by hand: real containers around a few bytes that stand for the picture.

pub const PIXELS: &[u8] = b"the pixels";
/// Each place where a location lies has this in it.
pub const PLACE: &[u8] = b"Atlantis";
pub const XMP: &[u8] = b"<x:xmpmeta><rdf:RDF><exif:GPSLatitude>Atlantis</exif:GPSLatitude></rdf:RDF></x:xmpmeta>";

/// A TIFF structure with an orientation, a maker, IPTC and a GPS directory, and the same with its location blanked.
pub fn exif(big_endian: bool) -> [Vec<u8>; 2] {
    let short = |number: u16| if big_endian { number.to_be_bytes() } else { number.to_le_bytes() };
    let long = |number: u32| if big_endian { number.to_be_bytes() } else { number.to_le_bytes() };
    let entry = |tag, kind, count, value: &[u8]| [&short(tag)[..], &short(kind), &long(count), value].concat();
    let kept = [
        if big_endian { b"MM\0*" } else { b"II*\0" }.to_vec(),
        [&long(8)[..], &short(4)].concat(),
        entry(0x010f, 2, 6, &long(62)),
        entry(0x0112, 3, 1, &[short(6), short(0)].concat()),
        entry(0x83bb, 4, 2, &long(122)),
        entry(0x8825, 4, 1, &long(68)),
        b"\0\0\0\0Maker\0".to_vec(),
    ];
    // From 68: "N" within its entry, three fractions outside theirs, and then the IPTC.
    let location =
        [short(2).to_vec(), entry(1, 2, 2, b"N\0\0\0"), entry(2, 5, 3, &long(98)), vec![0; 4], PLACE.repeat(4)];
    let blank = vec![0; location.concat().len()];
    [location.concat(), blank].map(|location| [&kept.concat(), &location, PIXELS].concat())
}

pub fn jpeg(exif: &[u8]) -> Vec<u8> {
    let segment = |marker, parts: [&[u8]; 2]| {
        [&[0xff, marker][..], &(parts.concat().len() as u16 + 2).to_be_bytes(), &parts.concat()].concat()
    };
    let segments = [
        segment(0xe1, [b"Exif\0\0", exif]),
        segment(0xe1, [b"http://ns.adobe.com/xap/1.0/\0", XMP]),
        segment(0xe1, [b"http://ns.adobe.com/xmp/extension/\0", PLACE]),
        segment(0xed, [b"Photoshop 3.0\0", PLACE]),
        segment(0xda, [b"", PIXELS]),
    ];
    [b"\xff\xd8", &segments.concat()[..], b"\xff\xd9"].concat()
}

/// `has_text` adds a chunk of each kind of text.
pub fn png(exif: &[u8], has_text: bool) -> Vec<u8> {
    let chunk = |name: &[u8], data: &[u8]| {
        let named = [name, data].concat();
        [&(data.len() as u32).to_be_bytes()[..], &named, &crc32(&named).to_be_bytes()].concat()
    };
    let text = [chunk(b"tEXt", PLACE), chunk(b"zTXt", PLACE), chunk(b"iTXt", XMP)].concat();
    let text = if has_text { text } else { Vec::new() };
    let start = [b"\x89PNG\r\n\x1a\n".to_vec(), chunk(b"IHDR", &[1; 13]), chunk(b"eXIf", exif)].concat();
    [start, chunk(b"IDAT", PIXELS), text, chunk(b"IEND", b"")].concat()
}

pub fn webp(exif: &[u8]) -> Vec<u8> {
    let chunk =
        |name: &[u8], data: &[u8]| [name, &(data.len() as u32).to_le_bytes(), data, &vec![0; data.len() % 2]].concat();
    chunk(b"RIFF", &[b"WEBP".to_vec(), chunk(b"VP8 ", PIXELS), chunk(b"EXIF", exif), chunk(b"XMP ", XMP)].concat())
}

/// `brand` is `heic` or `avif`, for example. A film's is `isom`.
pub fn heif(brand: &[u8], exif: &[u8]) -> Vec<u8> {
    let items = [PIXELS, b"\0\0\0\x06Exif\0\0", exif, XMP].concat();
    [boxed(b"ftyp", &[brand, b"\0\0\0\0mif1"].concat()), boxed(b"mdat", &items)].concat()
}

pub fn boxed(name: &[u8], data: &[u8]) -> Vec<u8> {
    [&(data.len() as u32 + 8).to_be_bytes(), name, data].concat()
}

fn crc32(bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    !bytes.iter().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), step))
}
