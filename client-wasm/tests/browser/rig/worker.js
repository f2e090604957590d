// A Worker that evaluates what its page sends it. Firefox's automation cannot reach into one by itself.

const evaluate = (expression) => Function(`return ${expression}`)();

addEventListener("message", async ({ data, ports: [reply] }) => reply.postMessage(await evaluate(data)));
