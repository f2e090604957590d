// Between a browser's `Blob`s and the module's bytes.

import { abortSignal, blob, optional, record, reference, string } from "./arguments.js";
import { BareError } from "./error.js";
import type { Gate } from "./gate.js";
import { progress } from "./live.js";
import { describePicture } from "./picture.js";
import type { Chat } from "./types.js";
import type { CoreChat } from "./wasm/bare_client.js";

type Contents = [bytes: Uint8Array<ArrayBuffer>, type: string];

const asBlob = ([bytes, type]: Contents) => new Blob([bytes], { type });

export function files(core: CoreChat, gate: Gate): Pick<Chat, "sendFile" | "fetchFile" | "storedFile"> {
  return {
    async sendFile(file, options = {}) {
      record("options", options);
      gate.now(() => core.check_file_size(blob("file", file).size));
      const name = optional(string, "name", options.name) ?? (file instanceof File ? file.name : "");
      const caption = optional(string, "text", options.text) ?? "";
      const answered = optional(reference, "replyTo", options.replyTo);
      const [bytes, picture] = await Promise.all([read(file), describePicture(file)]);
      return gate.ask(() => core.send_file(bytes, name, file.type, JSON.stringify(picture), caption, answered));
    },
    async fetchFile(message, options = {}) {
      const onProgress = progress(options);
      const signal = optional(abortSignal, "signal", options.signal);
      const goesOn = (fraction: number) => {
        if (!signal?.aborted) onProgress(fraction);
        return !signal?.aborted;
      };
      return asBlob(
        await unlessAborted(signal, () => gate.ask(() => core.file(reference("message", message), goesOn))),
      );
    },
    async storedFile(message) {
      const contents = await gate.ask<Contents | undefined>(() => core.file(reference("message", message)));
      return contents ? asBlob(contents) : null;
    },
  };
}

async function read(file: Blob): Promise<Uint8Array> {
  const buffer = await file.arrayBuffer().catch((cause: unknown) => {
    throw new BareError("invalid_argument", "`file` cannot be read. It may be a folder, or have moved.", { cause });
  });
  return new Uint8Array(buffer);
}

/** Rejects at once. The module stops when the next bytes arrive. */
function unlessAborted<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = () => reject(new BareError("cancelled", "The call was cancelled.", { cause: signal?.reason }));
    if (signal?.aborted) return cancel();
    signal?.addEventListener("abort", cancel);
    work()
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener("abort", cancel));
  });
}
