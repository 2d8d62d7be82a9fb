import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { invalid } from "../error.js";

const LONGEST = 2048;
const LONGEST_ROOM = 64;

/** The address of a WebRTC room: `ws://HOST:PORT/ROOM` or `wss://`, with `?secret=TEXT` if it is private. */
export class Invitation {
  /** The room's name, in lower case. */
  readonly room: string;
  readonly secret: string | undefined;
  readonly #server: URL;

  constructor(text: string) {
    if (text.length > LONGEST) throw invalid(`an invitation has at most ${LONGEST} characters`);
    const typed = text.trim();
    const fault = (cause: string): Error => invalid(`invitation "${typed.split("?")[0]}": ${cause}`);
    if (/^nats:/i.test(typed)) throw fault("a browser cannot join a relayed room");
    if (!/^wss?:\/\//i.test(typed) || !URL.canParse(typed))
      throw fault("expected ws://HOST:PORT/ROOM or wss://HOST/ROOM");
    if (typed.includes("#")) throw fault("write # as %23");

    this.#server = new URL(typed);
    const options = [...this.#server.searchParams];
    if (options.some(([key, value]) => key.toLowerCase() !== "secret" || !value)) {
      throw fault("its only option is ?secret=...");
    }
    this.secret = options[0]?.[1];
    try {
      // A percent sign that begins no escape stands for itself.
      const path = this.#server.pathname.replace(/^\/+|\/+$/g, "").replace(/%(?![0-9a-f]{2})/gi, "%25");
      this.room = decodeURIComponent(path || "lobby")
        .trim()
        .toLowerCase();
    } catch {
      throw fault("the room's name is not UTF-8");
    }
    if (!this.room || [...this.room].length > LONGEST_ROOM || /[\p{Cc}/]|^\.\.?$/u.test(this.room)) {
      throw fault(`the room's name needs 1 to ${LONGEST_ROOM} printable characters, and no slash`);
    }
  }

  /** `HOST:PORT`. */
  get server(): string {
    const { hostname, port, protocol } = this.#server;
    return `${hostname}:${port || (protocol === "wss:" ? 443 : 80)}`;
  }

  /** The address as the server may see it. */
  get withoutSecret(): string {
    return `${this.#server.origin}/${encodeURIComponent(this.room)}`;
  }

  /** A new room on the same server, with a random name and secret. Joining it opens it. */
  privateRoom(): Invitation {
    return new Invitation(`${this.#server.origin}/${bytesToHex(randomBytes(4))}?secret=${bytesToHex(randomBytes(16))}`);
  }

  /** The whole invitation, secret included. */
  toString(): string {
    return this.withoutSecret + (this.secret ? `?${new URLSearchParams({ secret: this.secret })}` : "");
  }
}
