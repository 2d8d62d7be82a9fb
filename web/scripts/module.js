// Builds the C interface for WebAssembly, as dist/handfast.wasm.

import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import binaryen from "binaryen";

const TARGET = "wasm32-unknown-unknown";
/** The mangled names of the standard library's functions that panic, and never return. */
const PANICS =
  /^_R\w*(4core9panicking\d+(panic|assert_failed)\w*|(unwrap|expect|assert)_failed|slice_(index|error)_fail|len_mismatch_fail|capacity_overflow|raw_vec12handle_error|handle_alloc_error)$/;

const build = spawnSync(
  "cargo",
  [
    // Cargo does no link-time optimisation for a crate that it also builds as an rlib.
    ...["rustc", "--package", "handfast-ffi", "--lib", "--crate-type", "cdylib"],
    ...["--profile", "web", "--target", TARGET, "--target-dir", "../target/web-build"],
    // Every browser with WebXR has SIMD, and glam uses it. None can join a relayed room.
    ...["--config", `target.${TARGET}.rustflags=["-Ctarget-feature=+simd128", "--cfg=handfast_mesh_only"]`],
    // The profile is for size, under which not even a vector's length is inlined. This wins back over a quarter of a frame.
    ...["--", "-Cllvm-args=-inline-threshold=65"],
  ],
  { stdio: "inherit" },
);
if (build.status !== 0) {
  console.error(`error: the module was not built. It needs Rust, and \`rustup target add ${TARGET}\``);
  process.exit(1);
}

const module = binaryen.readBinary(readFileSync(`../target/web-build/${TARGET}/web/handfast_ffi.wasm`));
trapAtOnce(module);
// Inline nothing but those traps. Binaryen's own levels make the module smaller, but larger once it is compressed.
binaryen.setShrinkLevel(2);
binaryen.setGenerateStackIR(true);
binaryen.setOptimizeStackIR(true);
binaryen.setAlwaysInlineMaxSize(1);
binaryen.setOneCallerInlineMaxSize(0);
binaryen.setFlexibleInlineMaxSize(0);
module.runPasses([
  ...["dae", "inlining", "dce", "vacuum", "remove-unused-module-elements", "duplicate-function-elimination"],
  ...["memory-packing", "remove-unused-names", "remove-unused-brs", "remove-unused-names", "optimize-instructions"],
  ...["simplify-locals-nostructure", "vacuum", "precompute-propagate", "optimize-instructions", "rse", "vacuum"],
  ...["coalesce-locals", "merge-blocks", "remove-unused-brs", "remove-unused-names", "code-folding", "vacuum"],
  // Sorted by name, the copies of a generic function lie together, and gzip saves another 20 kB.
  ...["reorder-locals", "reorder-functions-by-name", "strip-debug", "strip-producers"],
]);
if (!module.validate()) throw new Error("binaryen has broken the module");
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
writeFileSync("dist/handfast.wasm", module.emitBinary());
// npm leaves symbolic links out of a package.
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../${licence}`, licence);

/**
 * The module has nowhere to print a panic's message, so the functions that make one need only trap.
 * @param {binaryen.Module} module
 */
function trapAtOnce(module) {
  const functions = Array.from({ length: module.getNumFunctions() }, (_, index) => module.getFunctionByIndex(index));
  for (const { name, params, results } of functions.map((it) => binaryen.getFunctionInfo(it))) {
    if (!PANICS.test(name)) continue;
    module.removeFunction(name);
    module.addFunction(name, params, results, [], module.unreachable());
  }
}
