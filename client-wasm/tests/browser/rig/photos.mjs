// Gives a browser's own JPEG, PNG or WebP the metadata that a camera would: an orientation, and a place in Exif and XMP.

import { crc32 } from "node:zlib";

export const [WIDTH, HEIGHT] = [48, 32];
const PLACE = "Secret Valley";
const XMP_LATITUDE = "48,51.2937N";

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, "latin1")));
const number = (value, size, order = "BE") => {
  const buffer = Buffer.alloc(size);
  buffer[`writeUInt${order}`](value, 0, size);
  return buffer;
};
const rationals = (order) => bytes(...[48, 1, 51, 1, 176_220, 10_000].map((value) => number(value, 4, order)));

/** Whatever in a tagged photo tells where it was taken. */
export const TRACES = [bytes(PLACE), bytes(XMP_LATITUDE), rationals("BE"), rationals("LE")];

/** A TIFF structure: a directory at 8, the GPS directory at 38, and that one's values from 68. */
function exif(order) {
  const [short, long] = [2, 4].map((size) => (value) => number(value, size, order));
  const entry = (tag, type, count, value) => bytes(short(tag), short(type), long(count), value);
  const directory = (...entries) => bytes(short(entries.length), ...entries, long(0));
  const quarterTurn = entry(0x112, 3, 1, bytes(short(6), short(0)));
  return bytes(
    order === "BE" ? "MM" : "II",
    short(42),
    long(8),
    directory(quarterTurn, entry(0x8825, 4, 1, long(38))),
    directory(entry(2, 5, 3, long(68)), entry(0x1c, 7, PLACE.length + 8, long(92))),
    rationals(order),
    `ASCII\0\0\0${PLACE}`,
  );
}

const XMP = `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="${XMP_LATITUDE}"/></rdf:RDF></x:xmpmeta>`;

function jpeg(plain) {
  const segment = (data) => bytes([0xff, 0xe1], number(data.length + 2, 2), data);
  const metadata = [bytes("Exif\0\0", exif("BE")), bytes("http://ns.adobe.com/xap/1.0/\0", XMP)].map(segment);
  return bytes(plain.subarray(0, 2), ...metadata, plain.subarray(2));
}

function png(plain) {
  const chunk = (body) => bytes(number(body.length - 4, 4), body, number(crc32(body), 4));
  const metadata = [bytes("eXIf", exif("BE")), bytes("iTXtXML:com.adobe.xmp\0\0\0\0\0", XMP)].map(chunk);
  const afterHeader = 33;
  return bytes(plain.subarray(0, afterHeader), ...metadata, plain.subarray(afterHeader));
}

function webp(plain) {
  const chunk = (name, data) => bytes(name, number(data.length, 4, "LE"), data, Buffer.alloc(data.length % 2));
  const [hasExifAndXmp, picture] = [0x0c, plain.subarray(plain.indexOf("VP8 "))];
  const header = chunk(
    "VP8X",
    bytes([hasExifAndXmp, 0, 0, 0], number(WIDTH - 1, 3, "LE"), number(HEIGHT - 1, 3, "LE")),
  );
  return chunk("RIFF", bytes("WEBP", header, picture, chunk("EXIF", exif("LE")), chunk("XMP ", bytes(XMP))));
}

export const TAGGERS = { "image/jpeg": jpeg, "image/png": png, "image/webp": webp };
