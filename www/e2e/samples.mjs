// Files for a person to pick. Each function gives a path.

import fs from "node:fs";
import path from "node:path";
import { scratch } from "../../scripts/harness/harness.mjs";

const folder = scratch();

export function sample(name, content) {
  const file = path.join(folder, name);
  fs.writeFileSync(file, content);
  return file;
}

/** A PNG, drawn by the browser. Noise makes it about three bytes a pixel. */
export async function picture({ page }, name, width, height, { noise = false } = {}) {
  const draw = (width, height, noise) => {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const pen = canvas.getContext("2d");
    const image = pen.createImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    for (const at of pixels.keys()) pixels[at] = 0xff000000 | (noise ? Math.random() * 0xffffff : 0x687200 + at / 4000);
    pen.putImageData(image, 0, 0);
    return canvas.toDataURL().split(",")[1];
  };
  return sample(name, Buffer.from(await page.evaluate(draw, width, height, noise), "base64"));
}
