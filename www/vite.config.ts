import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { build, defineConfig, type Plugin } from "vite";

const root = import.meta.dirname;

export default defineConfig({
  root,
  base: "./",
  plugins: [serviceWorker()],
  // The server's policy forbids `data:` URLs, and one script needs no preloading.
  build: { assetsInlineLimit: 0, modulePreload: false },
  server: { proxy: { "/api": process.env.BARE_SERVER ?? "http://127.0.0.1:8080" } },
});

/** Builds `sw.js` last, so that it can name every other file of the build with its hash. */
function serviceWorker(): Plugin {
  return {
    name: "service-worker",
    async writeBundle({ dir: outDir = "" }) {
      const files = readdirSync(outDir, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name))
        .sort()
        .map((path) => ({ url: relative(outDir, path).replaceAll("\\", "/"), integrity: hash(readFileSync(path)) }));
      await build({
        root,
        configFile: false,
        publicDir: false,
        logLevel: "warn",
        define: { BUILD: JSON.stringify({ id: hash(JSON.stringify(files)), files }) },
        build: {
          outDir,
          emptyOutDir: false,
          lib: { entry: "worker/main.ts", formats: ["iife"], name: "worker", fileName: () => "sw.js" },
        },
      });
    },
  };
}

function hash(content: string | Buffer): string {
  return `sha256-${createHash("sha256").update(content).digest("base64")}`;
}
