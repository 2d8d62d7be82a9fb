// Who a player is. WebCrypto is missing on a page that comes over plain HTTP, so this does without it.

import { ed25519 } from "@noble/curves/ed25519.js";
import { blake3 } from "@noble/hashes/blake3.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { invalid } from "../error.js";

const FORMAT = "handfast-identity 1";

/** Evidence that the owner of a key made a statement. Both fields are hexadecimal. */
export interface Proof {
  key: string;
  signature: string;
}

/** A player's Ed25519 key pair. Whoever has it is that player, in every room. */
export class Identity {
  /** The id by which others know this player. */
  readonly id: bigint;
  readonly #secret: Uint8Array;
  readonly #key: Uint8Array;

  private constructor(secret: Uint8Array) {
    this.#secret = secret;
    this.#key = ed25519.getPublicKey(secret);
    this.id = idOf(this.#key);
  }

  static generate(): Identity {
    return new Identity(randomBytes(32));
  }

  /** Reads what {@link toText} wrote, or a native player's `identity` file. */
  static fromText(text: string): Identity {
    const digits = /^\s*handfast-identity\s+1\s+([0-9a-f]{64})\s*$/i.exec(text)?.[1];
    if (!digits) throw invalid(`an identity is the line "${FORMAT}" and 64 hexadecimal digits`);
    return new Identity(hexToBytes(digits));
  }

  /** The one that this browser keeps for this site, which is made on first use. A damaged one is an error. */
  static stored(storage: Pick<Storage, "getItem" | "setItem"> = localStorage): Identity {
    const text = storage.getItem("handfast-identity") ?? Identity.generate().toText();
    storage.setItem("handfast-identity", text);
    return Identity.fromText(text);
  }

  /** The secret key. Show it to nobody. */
  toText(): string {
    return `${FORMAT}\n${bytesToHex(this.#secret)}\n`;
  }

  /** @internal */
  prove(said: Uint8Array): Proof {
    return { key: bytesToHex(this.#key), signature: bytesToHex(ed25519.sign(said, this.#secret)) };
  }
}

/** Something to be signed. Its first line names the purpose, and only its last may hold line breaks. */
export function statement(...lines: string[]): Uint8Array {
  return sha256(utf8ToBytes(lines.join("\n")));
}

/** The player who `said` this, if the proof shows that anyone did. It throws for a malformed proof. */
export function authorOf(proof: Proof, said: Uint8Array): bigint | undefined {
  const key = hexToBytes(proof.key);
  return ed25519.verify(hexToBytes(proof.signature), said, key, { zip215: false }) ? idOf(key) : undefined;
}

export function idToHex(id: bigint): string {
  return id.toString(16).padStart(16, "0");
}

export function idFromHex(digits: string): bigint {
  return BigInt.asUintN(64, BigInt(`0x${digits}`));
}

function idOf(key: Uint8Array): bigint {
  return idFromHex(bytesToHex(blake3(key, { context: utf8ToBytes("handfast 1 player id"), dkLen: 8 })));
}
