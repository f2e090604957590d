/** Apart from the other strings, so that the service worker need not carry them all. */
export const newMessage = { en: "New message", ru: "Новое сообщение" };
