import { counter } from "../plural";

export const count = counter("en");
export const messages = (n: number) => count(n, { one: "message", other: "messages" });
