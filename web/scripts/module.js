// Builds the C interface for WebAssembly, as dist/handfast.wasm.

import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import binaryen from "binaryen";

const TARGET = "wasm32-unknown-unknown";

const build = spawnSync(
  "cargo",
  [
    // Cargo does no link-time optimisation for a crate that it also builds as an rlib.
    ...["rustc", "--package", "handfast-ffi", "--lib", "--crate-type", "cdylib"],
    ...["--profile", "web", "--target", TARGET, "--target-dir", "../target/web-build"],
    // Every browser with WebXR has SIMD, and glam uses it.
    ...["--config", `target.${TARGET}.rustflags=["-Ctarget-feature=+simd128"]`],
    // The profile is for size, under which not even a vector's length is inlined. This wins back a fifth of a frame.
    ...["--", "-Cllvm-args=-inline-threshold=35"],
  ],
  { stdio: "inherit" },
);
if (build.status !== 0) {
  console.error(`error: the module was not built. It needs Rust, and \`rustup target add ${TARGET}\``);
  process.exit(1);
}

// Sorted by name, the copies of a generic function lie together, and gzip saves another 20 kB.
const module = binaryen.readBinary(readFileSync(`../target/web-build/${TARGET}/web/handfast_ffi.wasm`));
module.runPasses(["reorder-functions-by-name", "strip-debug", "strip-producers"]);
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
writeFileSync("dist/handfast.wasm", module.emitBinary());
// npm leaves symbolic links out of a package.
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../${licence}`, licence);
