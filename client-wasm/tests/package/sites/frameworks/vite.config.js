import { compile } from "svelte/compiler";

const svelte = {
  name: "svelte",
  transform: (source, filename) => (filename.endsWith(".svelte") ? compile(source, { filename }).js.code : null),
};

// React checks a store's manners only in its development build.
export default { plugins: [svelte], define: { "process.env.NODE_ENV": '"development"' } };
