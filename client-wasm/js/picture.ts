// A picture's size and thumbnail, which take the browser's decoders.

import type { Picture } from "./types.js";

/** The thumbnail's longer side, each tried in turn. */
const SIDES = [320, 160, 40];
/** What fits a message beside the longest caption. */
const THUMBNAIL_BYTES = 5000;

/** `null` for anything that the browser cannot read as a picture. */
export async function describePicture(file: Blob): Promise<Picture | null> {
  const bitmap = file.type.startsWith("image/") && (await createImageBitmap(file).catch(() => null));
  if (!bitmap) return null;
  try {
    for (const side of SIDES) {
      const jpeg = await shrink(bitmap, side);
      if (jpeg.size > THUMBNAIL_BYTES) continue;
      const base64 = btoa(String.fromCharCode(...new Uint8Array(await jpeg.arrayBuffer())));
      return { width: bitmap.width, height: bitmap.height, thumbnail: `data:image/jpeg;base64,${base64}` };
    }
    return null;
  } finally {
    bitmap.close();
  }
}

function shrink(bitmap: ImageBitmap, side: number): Promise<Blob> {
  const scale = Math.min(1, side / Math.max(bitmap.width, bitmap.height));
  const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  // JPEG has no transparency, and would show black.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.5 });
}
