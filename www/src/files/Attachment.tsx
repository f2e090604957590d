import type { Attachment as File, Picture } from "@bare-chat/client";
import { useEffect, useRef, useState } from "preact/hooks";
import type { MessageProps } from "../message/Bubble";
import { Icon, type IconName } from "../parts/Icon";
import { useInView } from "../parts/inView";
import { attempt } from "../parts/toast";
import { connection, uploads } from "../session";
import { describe, hasCode, t } from "../strings";
import { formatSize } from "../strings/sizes";
import { download, downloadOf, saveFile } from "./downloads";
import { useObjectUrl } from "./objectUrl";
import { canView, view } from "./viewer";

/** A picture up to this size is fetched as soon as it comes into view. It covers most photos from a phone. */
const UNASKED_BYTES = 5 * 1024 * 1024;

interface Props extends MessageProps {
  file: File;
}

/** What a press on a file does now, and how that is shown. */
interface Control {
  icon: IconName;
  label: string;
  /** Of an upload or a download. */
  fraction?: number;
  problem?: string;
  press: () => unknown;
}

export function Attachment(props: Props) {
  const { file, tabIndex } = props;
  const button = useRef<HTMLButtonElement>(null);
  const control = controlOf(props, () => !!button.current?.isConnected);
  const picture = file.type.startsWith("image/") && file.picture;
  return (
    <div class="attachment">
      <button
        ref={button}
        type="button"
        class={picture ? "picture" : "file"}
        style={picture ? frameOf(picture) : undefined}
        title={control.label}
        tabIndex={tabIndex}
        onClick={() => attempt(async () => control.press())}
      >
        <span class="for-readers">{control.label} </span>
        {picture ? <Photo {...props} picture={picture} control={control} /> : <Card file={file} control={control} />}
      </button>
      {control.fraction !== undefined && <progress aria-label={file.name} value={control.fraction} />}
      <small role="status">{control.problem}</small>
    </div>
  );
}

function controlOf({ chat, message, file }: Props, stillShown: () => boolean): Control {
  const words = t().file;
  if (message.state === "pending") {
    const fraction = uploads.value[file.id] ?? 0;
    return { icon: "close", label: words.cancelUpload, fraction, press: () => chat.deleteMessage(message) };
  }

  async function open() {
    if (!canView(file)) return saveFile(chat, message);
    const blob = await download(chat, message);
    if (blob && stillShown()) view(file, blob);
  }

  const fetching = downloadOf(message);
  if (fetching?.state === "running") {
    return { icon: "close", label: words.cancelDownload, fraction: fetching.fraction, press: fetching.cancel };
  }
  if (fetching?.state === "failed") {
    const icon = hasCode(fetching.error, "file_expired", "file_damaged") ? "warning" : "retry";
    return { icon, label: t().tryAgain, problem: describe(fetching.error), press: open };
  }
  const playable = /^(audio|video)\//.test(file.type);
  return { icon: playable ? "play" : "download", label: canView(file) ? words.open : words.save, press: open };
}

function Card({ file, control }: { file: File; control: Control }) {
  return (
    <>
      <span class="disc">
        <Icon name={control.icon} />
      </span>
      <span class="file-text">
        <bdi>{file.name}</bdi>
        <small>{formatSize(file.size)}</small>
      </span>
    </>
  );
}

/** The thumbnail, and over it the picture itself while it is in view. */
function Photo({ chat, message, file, picture, control }: Props & { picture: Picture; control: Control }) {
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

  return (
    <>
      <img ref={thumbnail} class="thumbnail" src={picture.thumbnail} alt={file.name} draggable={false} />
      {url && <img src={url} alt="" decoding="async" draggable={false} />}
      {(control.icon !== "download" || (!url && (fetching || file.size > UNASKED_BYTES))) && (
        <span class="disc">
          <Icon name={control.icon} />
          {!url && formatSize(file.size)}
        </span>
      )}
    </>
  );
}

/** Known before the picture loads, so nothing moves when it does. A very long or tall one is cropped. */
function frameOf({ width, height }: Picture) {
  return { "--ratio": Math.min(3, Math.max(0.6, width / height || 1)), "--width": `${width}px` };
}
