// Plain JavaScript has no type checker, and WebAssembly would turn a wrong argument into zeros without a word.

import { invalid } from "./error.js";

/** The error for a `value` that is not what was `wanted`. */
export function mistyped(wanted: string, value: unknown): Error {
  const kind = typeof value === "object" ? (value?.constructor?.name ?? "null") : typeof value;
  return invalid(`expected ${wanted}, but got ${kind}`);
}

export function asFlag(value: boolean): boolean {
  if (typeof value !== "boolean") throw mistyped("true or false", value);
  return value;
}

export function asNumber(value: number): number {
  if (typeof value !== "number") throw mistyped("a number", value);
  return value;
}

export function asId(value: bigint): bigint {
  if (typeof value !== "bigint") throw mistyped("an id, which is a bigint such as 1n", value);
  if (BigInt.asUintN(64, value) !== value) throw invalid(`an id is from 0 to 2^64 - 1, not ${value}`);
  return value;
}

export function asText(value: string): string {
  if (typeof value !== "string") throw mistyped("a string", value);
  return value;
}

export function asBytes(value: ArrayBuffer | ArrayBufferView): Uint8Array {
  if (value instanceof Uint8Array) return value;
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  throw mistyped("bytes, as a Uint8Array or an ArrayBuffer", value);
}

export function asNumbers<List extends ArrayLike<number>>(values: List): List {
  if (values instanceof Float32Array || values instanceof Float64Array) return values;
  if (!Array.isArray(values)) throw mistyped("an array of numbers", values);
  for (const value of values) asNumber(value);
  return values;
}

/** An object that has no fields but those in `names`, so that a misspelt one is not passed over. */
export function asFields<Fields extends object>(value: Fields, names: readonly string[]): Fields {
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw mistyped("an object", value);
  const stray = Object.keys(value).find((name) => !names.includes(name));
  if (stray !== undefined) throw invalid(`"${stray}" is not one of ${names.join(", ")}`);
  return value;
}
