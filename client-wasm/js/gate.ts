import { BareError, type ErrorCode } from "./error.js";

/** Every call into the wasm module passes here, so that all it throws is a `BareError`. */
export class Gate {
  closed = false;

  /** For a call that answers at once. */
  now<T>(call: () => T): T {
    if (this.closed) throw new BareError("closed", "The client has been closed.");
    try {
      return call();
    } catch (thrown) {
      throw asBareError(thrown);
    }
  }

  /** The module's promises are untyped, so the caller states what this one gives. */
  async ask<T>(call: () => Promise<unknown>): Promise<T> {
    try {
      return (await this.now(call)) as T;
    } catch (thrown) {
      throw asBareError(thrown);
    }
  }

  async do(call: () => Promise<unknown>): Promise<void> {
    await this.ask(call);
  }
}

function asBareError(thrown: unknown): BareError {
  if (thrown instanceof BareError) return thrown;
  if (thrown instanceof Error) return new BareError("internal", `Bare failed: ${thrown.message}`, { cause: thrown });
  const { code, message, nicks } = thrown as { code: ErrorCode; message: string; nicks: string[] };
  return new BareError(code, message, { nicks });
}
