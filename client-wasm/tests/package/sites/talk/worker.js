import { talk } from "./talk.js";

self.onmessage = ({ data }) => talk(data, (text) => postMessage(text));
