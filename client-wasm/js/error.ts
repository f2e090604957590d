/** Why the server refused a request. */
export type ServerErrorCode =
  | "bad_json"
  | "invalid"
  | "invalid_nick"
  | "self"
  | "clock_skew"
  | "unknown_key"
  | "unknown_file"
  | "owner"
  | "keys_mismatch"
  | "unauthenticated"
  | "invalid_credentials"
  | "unknown_device"
  | "invite_required"
  | "invalid_invite"
  | "not_member"
  | "not_owner"
  | "blocked"
  | "not_found"
  | "unknown_user"
  | "nick_taken"
  | "device_conflict"
  | "room_conflict"
  | "key_exists"
  | "stale_key"
  | "limit"
  | "too_large"
  | "rate_limited"
  | "internal"
  | "overloaded"
  | "quota";

/** What went wrong on the device. */
export type LocalErrorCode =
  /** The server cannot be reached. */
  | "network"
  /** The reply is not what a Bare server sends. */
  | "bad_response"
  /** The message names the argument. */
  | "invalid_argument"
  | "text_blank"
  | "text_too_long"
  | "password_too_short"
  /** Another account's history is stored under this database name. */
  | "other_account"
  /** Signing out would lose messages. */
  | "unsent_messages"
  /** The keys of `nicks` have changed and await trust. */
  | "key_changed"
  /** The key to a message or a room has not arrived. */
  | "no_key"
  /** No known key opens the message. */
  | "undecryptable"
  | "storage_full"
  | "storage_unavailable"
  /** Part of the stored data cannot be read. The rest can. */
  | "storage_damaged"
  /** A newer version of the package has upgraded the database. */
  | "reload_required"
  /** The file is cut, altered, or no archive at all. */
  | "archive_damaged"
  | "archive_other_account"
  /** A newer version of the package wrote the archive. */
  | "archive_too_new"
  /** A file has at most 25 MiB. */
  | "file_too_large"
  /** The server keeps a file for 30 days. */
  | "file_expired"
  /** What the server gave is not the file that was sent. */
  | "file_damaged"
  /** It is not the code that the new device shows. */
  | "wrong_code"
  /** The call's `signal` was aborted. */
  | "cancelled"
  /** The browser, its push service or the person refused. */
  | "push_unavailable"
  /** The page is on neither HTTPS nor localhost. */
  | "insecure_context"
  /** The wasm module could not be loaded. The message names the cure. */
  | "load_failed"
  /** `close()` was called. */
  | "closed";

/** Every `BareError.code`. */
export type ErrorCode = ServerErrorCode | LocalErrorCode;

/** The only error that the package throws. Act on `code`; `message` is English for developers. */
export class BareError extends Error {
  override readonly name = "BareError";
  /** The cause. */
  readonly code: ErrorCode;
  /** The people concerned, with `key_changed` and `unknown_user`. */
  readonly nicks: readonly string[];

  constructor(code: ErrorCode, message: string, options: { nicks?: readonly string[]; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    this.nicks = options.nicks ?? [];
  }
}
