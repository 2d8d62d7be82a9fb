// Loading the WebAssembly module, and passing arguments and results through its memory.

import { asNumbers, asText } from "./arguments.js";
import { HandfastError, invalid } from "./error.js";
import { type Exports, INTERFACE_VERSION } from "./exports.js";
import { FAILURES } from "./names.js";

const EMPTY = 1;
const SHORT_BUFFER = -2;
/** Enough for any call but those with an avatar's file. */
const SCRATCH_BYTES = 128 * 1024;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

export let wasm = new Proxy({} as Exports, {
  get(): never {
    throw new Error("await init() before using Handfast");
  },
});
/** Views of the module's memory, which are replaced whenever it grows. */
export let heap = new Uint8Array();
export let floats = new Float32Array();
export let view = new DataView(heap.buffer);

let loading: Promise<void> | undefined;
let scratch = 0;
let used = 0;
const oversized: [start: number, bytes: number][] = [];

/** Loads the module, once. By default it is `handfast.wasm` beside this file. */
export function init(source?: BufferSource | URL): Promise<void> {
  loading ??= load(source ?? new URL("handfast.wasm", import.meta.url)).catch((error: unknown) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

async function load(source: BufferSource | URL): Promise<void> {
  const { instance } = await WebAssembly.instantiate(source instanceof URL ? await read(source) : source);
  const exports = instance.exports as unknown as Exports;
  if (exports.hf_interface_version() !== INTERFACE_VERSION) {
    throw new Error("handfast.wasm is from another version of this package");
  }
  wasm = exports;
  scratch = allocate(SCRATCH_BYTES);
}

async function read(url: URL): Promise<BufferSource> {
  // Node cannot fetch a file, and an import of its modules would trouble bundlers.
  if (url.protocol === "file:") return new Uint8Array(process.getBuiltinModule("node:fs").readFileSync(url));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url}: status ${response.status}`);
  return response.arrayBuffer();
}

function followGrowth(): void {
  if (heap.length > 0) return;
  const { buffer } = wasm.memory;
  [heap, floats, view] = [new Uint8Array(buffer), new Float32Array(buffer), new DataView(buffer)];
}

function allocate(bytes: number): number {
  const start = bytes < 2 ** 31 ? wasm.hf_allocate(bytes) >>> 0 : 0;
  if (start === 0) throw invalid(`there is no memory for ${bytes} bytes`);
  followGrowth();
  return start;
}

/** Room for an argument or result. It lasts through the next call, until more is reserved after that. */
export function reserve(bytes: number): number {
  if (used === 0 && oversized.length > 0) {
    for (const [start, size] of oversized.splice(0)) wasm.hf_deallocate(start, size);
  }
  const start = scratch + used;
  const fits = scratch > 0 && used + bytes <= SCRATCH_BYTES;
  used += fits ? (bytes + 7) & ~7 : 8;
  if (fits) return start;
  const own = allocate(bytes);
  oversized.push([own, bytes]);
  return own;
}

/** Ends a call: throws if it failed, and is false if it had nothing to give. */
export function check(status: number): boolean {
  used = 0;
  followGrowth();
  if (status >= 0) return status !== EMPTY;
  const start = wasm.hf_error_message() >>> 0;
  const message = decoder.decode(heap.subarray(start, heap.indexOf(0, start)));
  throw new HandfastError(FAILURES[-status - 1] ?? "panic", message);
}

export function passBytes(bytes: Uint8Array): number {
  const start = reserve(bytes.length);
  heap.set(bytes, start);
  return start;
}

export function passText(text: string): number {
  return passBytes(encoder.encode(`${asText(text)}\0`));
}

export function passFloats(numbers: ArrayLike<number>): number {
  const start = reserve(4 * asNumbers(numbers).length);
  floats.set(numbers, start / 4);
  return start;
}

type ListCall = (start: number, capacity: number, count: number) => number;

/** Makes a call that fills a list, again if it needs more room. Gives where the list is, and its length. */
export function takeList(itemBytes: number, call: ListCall): [start: number, count: number] {
  let capacity = Math.floor(SCRATCH_BYTES / 2 / itemBytes);
  for (;;) {
    const count = reserve(4);
    const start = reserve(capacity * itemBytes);
    const status = call(start, capacity, count);
    if (status !== SHORT_BUFFER) return [start, check(status) ? view.getUint32(count, true) : 0];
    check(EMPTY);
    capacity = view.getUint32(count, true) + 1;
  }
}

export function takeText(call: ListCall): string {
  const [start, length] = takeList(1, call);
  return decoder.decode(heap.subarray(start, start + length));
}

/** Makes a call that writes a new handle. Gives 0 if it had none to give. */
export function takeHandle(call: (handle: number) => number): number {
  const handle = reserve(4);
  return check(call(handle)) ? view.getUint32(handle, true) : 0;
}

const abandoned = new FinalizationRegistry<() => void>((free) => free());

/** Something that lives in the module's memory. The garbage collector frees it in time; `free` does at once. */
export class Handle {
  #pointer: number;
  readonly #free: () => void;

  protected constructor(pointer: number, free: (pointer: number) => void) {
    this.#pointer = pointer;
    this.#free = free.bind(undefined, pointer);
    abandoned.register(this, this.#free, this);
  }

  /** @internal Null once it is freed, which every call refuses. */
  get pointer(): number {
    return this.#pointer;
  }

  free(): void {
    if (abandoned.unregister(this)) this.#free();
    this.#pointer = 0;
  }
}
