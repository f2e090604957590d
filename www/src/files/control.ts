import type { Attachment } from "@bare-chat/client";
import type { MessageProps } from "../message/Bubble";
import type { IconName } from "../parts/Icon";
import { uploads } from "../session";
import { describe, hasCode, t } from "../strings";
import { download, downloadOf, saveFile } from "./downloads";
import { canView, view } from "./viewer";

export interface FileProps extends MessageProps {
  file: Attachment;
}

/** What a press on a file does now, and how that is shown. */
export interface Control {
  icon: IconName;
  label: string;
  /** Of an upload or a download. */
  fraction?: number;
  problem?: string;
  press: () => unknown;
}

export function controlOf({ chat, message, file }: FileProps, stillShown: () => boolean): Control {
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
