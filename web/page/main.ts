import { init } from "../src/index.js";
import { App } from "./app.js";
import { element } from "./panel.js";

/** In base64. scripts/page.js fills it in. */
declare const GZIPPED_MODULE: string;

try {
  const gzipped = await (await fetch(`data:;base64,${GZIPPED_MODULE}`)).blob();
  await init(await new Response(gzipped.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer());
  new App().start();
} catch (error) {
  element("advice").textContent = `This page needs WebAssembly and WebGL 2, and could not start: ${error}`;
  throw error;
}
