// Keeps the client's `Live` values in step with the updates of `client::view`.

import { BareError, type ErrorCode } from "./error.js";
import { Listeners, reuse, reuseList, Source } from "./live.js";
import type { Account, ChatId, ChatSummary, Message, Status, Transfer } from "./types.js";

type CoreStatus = Omit<Status, "problem" | "storagePersisted"> & {
  problem: { code: ErrorCode; message: string } | null;
};

type Upload = { id: string; sent: number; total: number };

export type Update =
  | { account: Account | null }
  | { status: CoreStatus }
  | { chats: { changed: ChatSummary[]; order: ChatId[] } }
  | { messages: Message[] }
  | { upload: Upload }
  | { transfer: Transfer | null };

export class Views {
  readonly account = new Source<Account | null>(null);
  readonly chats = new Source<readonly ChatSummary[]>([]);
  readonly status = new Source<Status>({
    connection: "signed-out",
    backlog: null,
    clockOffsetMs: null,
    problem: null,
    messagesMayBeMissing: false,
    storagePersisted: null,
  });
  readonly uploads = new Source<Readonly<Record<string, number>>>({});
  readonly transfer = new Source<Transfer | null>(null);
  readonly messages: Listeners<Message>;
  /** Fires when any chat may have changed. */
  readonly changes = new Listeners<void>();
  readonly #summaries = new Map<ChatId, ChatSummary>();
  readonly #stamps = new Map<ChatId, object>();

  constructor(wantMessages: (wanted: boolean) => void) {
    this.messages = new Listeners((count) => wantMessages(count > 0));
  }

  /** A value that is replaced whenever the chat changes. */
  stamp(chat: ChatId): object | null {
    return this.#stamps.get(chat) ?? this.account.live.get();
  }

  apply(update: Update): void {
    if ("account" in update) this.#setAccount(update.account);
    else if ("status" in update) this.#setStatus(update.status);
    else if ("chats" in update) this.#setChats(update.chats.changed, update.chats.order);
    else if ("upload" in update) this.#setUpload(update.upload);
    else if ("transfer" in update) this.#setTransfer(update.transfer);
    else for (const message of update.messages) this.messages.emit(message);
  }

  amendStatus(change: Partial<Status>): void {
    const old = this.status.live.get();
    const fresh = { ...old, ...change };
    this.status.set(fresh.problem === old.problem ? reuse(old, fresh) : fresh);
  }

  #setAccount(account: Account | null): void {
    this.#summaries.clear();
    this.#stamps.clear();
    this.chats.set(reuseList(this.chats.live.get(), []));
    this.uploads.set(reuse(this.uploads.live.get(), {}));
    this.account.set(account);
    this.changes.emit();
    if (account) this.#askToPersist();
  }

  /** Never awaited, because Firefox asks the person. A Worker can only learn the answer. */
  #askToPersist(): void {
    const answer = navigator.storage?.persist?.() ?? navigator.storage?.persisted();
    answer?.then(
      (storagePersisted) => this.amendStatus({ storagePersisted }),
      () => {},
    );
  }

  #setStatus({ problem, ...rest }: CoreStatus): void {
    const old = this.status.live.get().problem;
    const error = problem && (problem.code === old?.code ? old : new BareError(problem.code, problem.message));
    this.amendStatus({ ...rest, problem: error });
  }

  #setUpload({ id, sent, total }: Upload): void {
    const { [id]: _, ...others } = this.uploads.live.get();
    this.uploads.set(reuse(this.uploads.live.get(), total ? { ...others, [id]: sent / total } : others));
  }

  #setTransfer(transfer: Transfer | null): void {
    this.transfer.set(reuse(this.transfer.live.get(), transfer && { ...transfer, progress: transfer.progress / 1000 }));
  }

  #setChats(changed: ChatSummary[], order: ChatId[]): void {
    for (const chat of changed) {
      this.#summaries.set(chat.id, reuse(this.#summaries.get(chat.id), chat));
      this.#stamps.set(chat.id, chat);
    }
    const list = order.flatMap((id) => this.#summaries.get(id) ?? []);
    this.chats.set(reuseList(this.chats.live.get(), list));
    this.changes.emit();
  }
}
