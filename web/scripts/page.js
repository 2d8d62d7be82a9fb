// Bundles the page, three.js and the module into one file, dist/handfast.html, which fetches nothing.

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

const { outputFiles } = buildSync({
  entryPoints: ["page/main.ts"],
  bundle: true,
  minify: true,
  format: "esm",
  write: false,
  define: { GZIPPED_MODULE: JSON.stringify(gzipSync(readFileSync("dist/handfast.wasm")).toString("base64")) },
});
const script = outputFiles.map((file) => file.text).join("");
const page = readFileSync("page/index.html", "utf8")
  .replace("SCRIPT_HASH", createHash("sha256").update(script).digest("base64"))
  .replace('<link rel="stylesheet" href="style.css">', () => `<style>${readFileSync("page/style.css", "utf8")}</style>`)
  .replace('<script type="module" src="main.ts">', () => `<script type="module">${script}`);
writeFileSync("dist/handfast.html", page);
console.log(`Open ${process.cwd()}/dist/handfast.html, or serve it with \`handfast signal --page\`.`);
