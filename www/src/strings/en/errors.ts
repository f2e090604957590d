import type { ErrorCode } from "@bare-chat/client";

export const errors = {
  internal: "Something went wrong. Try again.",
  network: "The server cannot be reached. Check your connection and try again.",
  bad_response: "The server's answer makes no sense. A Wi-Fi sign-in page may be in the way.",
  overloaded: "The server is busy. Try again in a moment.",
  rate_limited: "Too many attempts. Wait a few minutes and try again.",
  quota: "Too many of your messages are waiting on the server. Try again later.",
  invalid: "That cannot be used. Check what you typed.",
  invalid_argument: "That cannot be used. Check what you typed.",

  invalid_nick: "A nick has 2 to 32 Latin letters, digits or underscores.",
  nick_taken: "That nick is taken. Choose another.",
  invalid_credentials: "Wrong nick or password.",
  password_too_short: "The password needs at least 12 characters.",
  invite_required: "This server needs an invite. Ask the person who runs it.",
  invalid_invite: "That invite is not valid. Ask the person who runs the server for a new one.",
  other_account: "Another account's messages are on this device, so nothing was changed.",
  unauthenticated: "Sign in again to do this.",

  unknown_user: "Nobody on this server has that nick.",
  self: "You cannot do that to your own account.",
  blocked: "This person does not accept messages or invitations from you.",
  key_changed: "The key has changed. Review it on this person's page first.",
  not_member: "You are no longer in this room.",
  not_owner: "Only the room's owner can do this.",
  not_found: "It no longer exists.",
  limit: "A room holds up to 200 people, and you can own up to 500 rooms.",
  no_key: "The room's key has not arrived yet.",
  text_too_long: "The message is too long.",
  too_large: "The message is too long.",

  storage_full: "This device is out of space. Free some, and new messages will arrive.",
  storage_unavailable: "The browser does not let Bare store messages. Allow site data for this address.",
  storage_damaged: "Part of the history on this device cannot be read. The rest is safe.",
  reload_required: "Bare was updated in another tab. Reload to carry on.",
  insecure_context:
    "Browsers allow encryption only on a secure connection. Open this address with https://, or ask the person who runs the server to set it up.",
  load_failed: "Part of the app did not download. Check your connection. Your messages are safe.",

  file_too_large: "A file can be up to 25 MB.",
  file_expired: "This file has expired. The server keeps files for 30 days, so ask for it again.",
  file_damaged: "This file arrived damaged. Ask for it again.",
  unknown_file: "The server no longer has the upload.",
  wrong_code: "That is not the code that the new device shows.",

  archive_damaged: "This file is cut short, altered or not a Bare archive. Nothing was changed.",
  archive_other_account: "This archive belongs to another account. Nothing was changed.",
  archive_too_new: "A newer version of Bare made this archive. Nothing was changed.",
} satisfies Partial<Record<ErrorCode, string>>;
