import { talk } from "./talk.js";

function show(text) {
  document.body.innerText = text;
}

if (new URLSearchParams(location.search).has("worker")) {
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  worker.onmessage = ({ data }) => show(data);
  worker.postMessage(location.search);
} else {
  talk(location.search, show);
}
