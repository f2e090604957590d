import { counter } from "../plural";

export const count = counter("ru");
export const messages = (n: number) => count(n, { one: "сообщение", few: "сообщения", other: "сообщений" });
