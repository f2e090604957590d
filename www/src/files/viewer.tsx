import type { Attachment } from "@bare-chat/client";
import { useState } from "preact/hooks";
import { openDialog } from "../parts/dialog";
import { IconButton } from "../parts/IconButton";
import { t } from "../strings";
import { saveAs, useObjectUrl } from "./objectUrl";

/** The client gives every other file, HTML and SVG among them, a type that can only be downloaded. */
export const canView = (file: Attachment) => /^(image|audio|video)\//.test(file.type);

export function view(file: Attachment, blob: Blob): void {
  openDialog({ class: "viewer", "aria-labelledby": "viewer-title" }, <Viewer file={file} blob={blob} />);
}

function Viewer({ file, blob }: { file: Attachment; blob: Blob }) {
  const [unreadable, setUnreadable] = useState(false);
  const source = { src: useObjectUrl(blob) ?? "", onError: () => setUnreadable(true) };
  const Player = file.type.startsWith("audio/") ? "audio" : "video";
  return (
    <>
      <header>
        <h2 id="viewer-title" dir="auto">
          {file.name}
        </h2>
        <IconButton icon="download" label={t().file.save} onClick={() => saveAs(blob, file.name)} />
        <IconButton type="submit" icon="close" label={t().close} autofocus />
      </header>
      {unreadable && <p role="alert">{t().file.unreadable}</p>}
      {!unreadable &&
        (file.type.startsWith("image/") ? (
          <img {...source} alt={file.name} />
        ) : (
          <Player {...source} controls autoplay />
        ))}
    </>
  );
}
