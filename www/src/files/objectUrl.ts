// An object URL keeps its blob in memory until it is revoked, so all of them are made here.

import { useLayoutEffect, useMemo } from "preact/hooks";

/** An address for the blob, which lasts while the component shows it. */
export function useObjectUrl(blob: Blob | null): string | null {
  const url = useMemo(() => blob && URL.createObjectURL(blob), [blob]);
  useLayoutEffect(() => () => void (url && URL.revokeObjectURL(url)), [url]);
  return url;
}

/** Hands a file to the browser's downloads. */
export function saveAs(blob: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  // Nothing says when the browser has read it.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
