// The addresses of a chat's screens, after the `#`.

export const chatPath = (chat: string) => `/chat/${chat}`;
export const detailsPath = (chat: string) => `${chatPath(chat)}/details`;
export const memberPath = (room: string, nick: string) => `${detailsPath(room)}/${nick}`;
