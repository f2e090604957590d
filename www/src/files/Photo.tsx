import type { Picture } from "@bare-chat/client";
import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../parts/Icon";
import { useInView } from "../parts/inView";
import { connection } from "../session";
import { hasCode } from "../strings";
import { formatSize } from "../strings/sizes";
import type { Control, FileProps } from "./control";
import { download, downloadOf } from "./downloads";
import { useObjectUrl } from "./objectUrl";

/** A picture up to this size is fetched as soon as it comes into view. It covers most photos from a phone. */
const UNASKED_BYTES = 5 * 1024 * 1024;

/** The thumbnail, and over it the picture itself while it is in view. */
export function Photo({ chat, message, file, picture, control }: FileProps & { picture: Picture; control: Control }) {
  const thumbnail = useRef<HTMLImageElement>(null);
  const inView = useInView(thumbnail, ".scroller");
  const [blob, setBlob] = useState<Blob | null>(null);
  const url = useObjectUrl(blob);
  const fetching = downloadOf(message);
  const online = connection.value === "online";
  const interrupted = fetching?.state === "failed" && hasCode(fetching.error, "network");

  useEffect(() => {
    if (!inView) return setBlob(null);
    if (blob) return;
    let current = true;
    const unasked = file.size <= UNASKED_BYTES && online && (!fetching || interrupted);
    // The thumbnail stays, and a press on it reports the fault.
    (unasked ? download(chat, message) : chat.storedFile(message)).then(
      (loaded) => current && setBlob(loaded),
      () => {},
    );
    return () => {
      current = false;
    };
  }, [inView, online]);

  // A press has started a download, or one from before is still running.
  const awaited = inView && fetching?.state === "running" ? fetching.outcome : null;
  useEffect(() => void awaited?.then(setBlob), [awaited]);

  const awaitsPress = !url && (!!fetching || file.size > UNASKED_BYTES);
  return (
    <>
      <img ref={thumbnail} class="thumbnail" src={picture.thumbnail} alt={file.name} draggable={false} />
      {url && <img src={url} alt="" decoding="async" draggable={false} />}
      {(awaitsPress || control.fraction !== undefined) && (
        <span class="disc">
          <Icon name={control.icon} />
          {!url && formatSize(file.size)}
        </span>
      )}
    </>
  );
}

/** Known before the picture loads, so nothing moves when it does. A very long or tall one is cropped. */
export function frameOf({ width, height }: Picture) {
  return { "--ratio": Math.min(3, Math.max(0.6, width / height || 1)), "--width": `${width}px` };
}
