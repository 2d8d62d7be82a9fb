// What the page remembers of its user, and gives to each new peer.

import { Avatar, type Part, type Peer } from "../src/index.js";

const STORAGE_KEY = "handfast-profile";
/** What anyone may hold, and what they may also touch. */
const CONSENT: Record<string, [hold: Part[], touch: Part[]]> = {
  nobody: [[], []],
  hands: [["hands"], []],
  pats: [["hands"], ["arms", "shoulders", "back", "head"]],
  dance: [["hands", "arms", "shoulders", "back"], ["head"]],
};

/** The site's storage, or where the browser refuses that, one that lasts until the page closes. */
export const storage = ((): Pick<Storage, "getItem" | "setItem"> => {
  try {
    return localStorage;
  } catch {
    const items = new Map<string, string>();
    return { getItem: (key) => items.get(key) ?? null, setItem: (key, value) => items.set(key, value) };
  }
})();

/** Tabs share it, so it is read again before each change and each use. */
export class Profile {
  name = "Guest";
  consent = "hands";
  blocked = new Set<bigint>();
  avatar = Avatar.mannequin();
  /** Whether others may be sent the avatar's file. */
  sharesAvatar = false;
  /** What the storage held when it was last read or written. */
  #stored: string | null = null;
  /** Those whom a peer may have been told to block. */
  readonly #everBlocked = new Set<bigint>();

  /** Takes what has been saved since it last looked. If that is damaged, nobody may touch, and the result is false. */
  load(): boolean {
    try {
      const text = storage.getItem(STORAGE_KEY);
      if (text === null || text === this.#stored) return true;
      this.#stored = text;
      const saved: { name: string; consent: string; blocked: string[] } = JSON.parse(text);
      if (!Object.hasOwn(CONSENT, saved.consent)) throw new RangeError(saved.consent);
      [this.name, this.consent, this.blocked] = [`${saved.name}`, saved.consent, new Set(saved.blocked.map(readId))];
      return true;
    } catch {
      this.consent = "nobody";
      return false;
    }
  }

  /** Makes one change to the latest that any tab has saved. It holds for `peer` even if it cannot be saved. */
  change(peer: Peer, edit: () => void): void {
    this.load();
    edit();
    this.applyChoicesTo(peer);
    const { name, consent, blocked } = this;
    const text = JSON.stringify({ name, consent, blocked: [...blocked].map(String) });
    storage.setItem(STORAGE_KEY, text);
    this.#stored = text;
  }

  applyChoicesTo(peer: Peer): void {
    peer.setName(this.name);
    peer.allowAnyone(...(CONSENT[this.consent] ?? [[], []]));
    for (const player of this.blocked) this.#everBlocked.add(player);
    for (const player of this.#everBlocked) peer.setBlocked(player, this.blocked.has(player));
  }

  applyTo(peer: Peer): void {
    this.applyChoicesTo(peer);
    if (this.sharesAvatar) peer.shareAvatar(this.avatar, true);
    else peer.setAvatar(this.avatar);
  }
}

function readId(text: string): bigint {
  return BigInt.asUintN(64, BigInt(text));
}
