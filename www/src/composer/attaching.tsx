// The three ways in which files reach the composer, and the files that wait there.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useObjectUrl } from "../files/objectUrl";
import { Empty } from "../parts/Empty";
import { FilePicker } from "../parts/FilePicker";
import { Icon } from "../parts/Icon";
import { IconButton } from "../parts/IconButton";
import { toast } from "../parts/toast";
import { t } from "../strings";
import { formatSize } from "../strings/sizes";
import type { Writing } from "./writing";

interface Receiver {
  onFiles: (files: readonly File[]) => void;
}

export function AttachButton({ onFiles }: Receiver) {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <FilePicker input={picker} multiple onFiles={onFiles} />
      <IconButton icon="attach" label={t().composer.attach} onClick={() => picker.current?.click()} />
    </>
  );
}

export function pastedFiles(event: ClipboardEvent): File[] {
  const { types = [], files = [] } = event.clipboardData ?? {};
  // Word processors and spreadsheets add a picture of the text that was copied.
  if (!files.length || (types.includes("text/html") && types.includes("text/plain"))) return [];
  event.preventDefault();
  return Array.from(files);
}

/** Takes files dropped anywhere in the window, since a near miss would make the browser open them. */
export function DropZone({ onFiles }: Receiver) {
  const [dragging, setDragging] = useState(false);

  useLayoutEffect(() => {
    function follow(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      // Leaving one element for another is not leaving the window.
      setDragging(event.type === "dragover" || (event.type === "dragleave" && !!event.relatedTarget));
      if (event.type === "drop") onFiles(droppedFiles(event));
    }

    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, follow, { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);

  if (!dragging) return null;
  return (
    <div class="drop-zone">
      <Empty icon="attach" title={t().composer.drop} text={t().errors.file_too_large} />
    </div>
  );
}

function droppedFiles(event: DragEvent): File[] {
  const items = Array.from(event.dataTransfer?.items ?? []);
  const folders = items.filter((item) => item.webkitGetAsEntry()?.isDirectory);
  if (folders.length) toast(t().composer.noFolders);
  return items.filter((item) => !folders.includes(item)).flatMap((item) => item.getAsFile() ?? []);
}

export function AttachedFiles({ writing }: { writing: Writing }) {
  if (!writing.files.value.length) return null;
  return (
    <ul class="attached" aria-label={t().composer.attached}>
      {writing.files.value.map((file) => (
        <AttachedFile key={file} file={file} onRemove={() => writing.detach(file)} />
      ))}
    </ul>
  );
}

function AttachedFile({ file, onRemove }: { file: File; onRemove: () => void }) {
  // Never SVG, which could run if its address were opened.
  const preview = useObjectUrl(/^image\/(avif|gif|jpeg|png|webp)$/.test(file.type) ? file : null);
  return (
    <li>
      {preview ? <img src={preview} alt="" draggable={false} /> : <Icon name="file" />}
      <span class="file-text">
        <bdi>{file.name}</bdi>
        <small>{formatSize(file.size)}</small>
      </span>
      <IconButton icon="close" label={t().composer.detach(file.name)} onClick={onRemove} />
    </li>
  );
}
