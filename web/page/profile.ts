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

export class Profile {
  name = "Guest";
  consent = "hands";
  blocked = new Set<bigint>();
  avatar = Avatar.mannequin();
  /** Whether others may be sent the avatar's file. */
  sharesAvatar = false;

  /** Reads what was saved. If that is damaged, nobody may touch, and the result is false. */
  load(): boolean {
    try {
      const saved: { name: string; consent: string; blocked: string[] } | null = JSON.parse(
        storage.getItem(STORAGE_KEY) ?? "null",
      );
      if (!saved) return true;
      if (!Object.hasOwn(CONSENT, saved.consent)) throw new RangeError(saved.consent);
      [this.name, this.consent, this.blocked] = [`${saved.name}`, saved.consent, new Set(saved.blocked.map(BigInt))];
      return true;
    } catch {
      this.consent = "nobody";
      return false;
    }
  }

  save(): void {
    const { name, consent, blocked } = this;
    storage.setItem(STORAGE_KEY, JSON.stringify({ name, consent, blocked: [...blocked].map(String) }));
  }

  applyTo(peer: Peer): void {
    peer.setName(this.name);
    peer.allowAnyone(...(CONSENT[this.consent] ?? [[], []]));
    for (const player of this.blocked) peer.setBlocked(player, true);
    if (this.sharesAvatar) peer.shareAvatar(this.avatar, true);
    else peer.setAvatar(this.avatar);
  }
}
