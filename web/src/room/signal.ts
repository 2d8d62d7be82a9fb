// What two players say through the server to open a link. A session description holds the fingerprint of
// its sender's DTLS certificate, so signing it ties the link itself to an identity.

import { bytesToHex } from "@noble/hashes/utils.js";
import { authorOf, type Identity, idToHex, type Proof, statement } from "./identity.js";
import type { Invitation } from "./invitation.js";

const STEP_KINDS = ["Offer", "Answer", "Candidate"] as const;

/** A session description or an ICE candidate, in SDP. */
export interface Step {
  kind: (typeof STEP_KINDS)[number];
  sdp: string;
}

/** Only the player with the lower id makes offers, so that two never cross. The other asks for one. */
export type Signal = "RequestOffer" | { link: number; step: Step };

export class Signer {
  readonly #identity: Identity;
  /** The server never learns it, so not even the server can get into a private room. */
  readonly #roomKey: string;

  constructor(identity: Identity, { room, secret = "" }: Invitation) {
    this.#identity = identity;
    this.#roomKey = bytesToHex(statement("handfast 2 link", room, secret));
  }

  get id(): bigint {
    return this.#identity.id;
  }

  write(to: bigint, signal: Signal): string {
    if (signal === "RequestOffer") return JSON.stringify(signal);
    const { link, step } = signal;
    const said = this.#statement(to, link, step);
    return JSON.stringify({
      Step: { link, step: { [step.kind]: step.sdp }, proof: said && this.#identity.prove(said) },
    });
  }

  /** Reads a signal that the server attributes to `from`. It gives none if that is malformed or not proved. */
  read(from: bigint, text: string): Signal | undefined {
    try {
      const signal: "RequestOffer" | { Step: { link: number; step: object; proof: Proof } } = JSON.parse(text);
      if (signal === "RequestOffer") return signal;
      const { link, proof } = signal.Step;
      const [[kind, sdp]] = Object.entries(signal.Step.step) as [[Step["kind"], unknown]];
      if (!STEP_KINDS.includes(kind) || typeof sdp !== "string" || link !== link >>> 0) return undefined;
      const said = this.#statement(this.id, link, { kind, sdp });
      return !said || authorOf(proof, said) === from ? { link, step: { kind, sdp } } : undefined;
    } catch {
      return undefined;
    }
  }

  /** Candidates need no proof: they only suggest a path. */
  #statement(to: bigint, link: number, { kind, sdp }: Step): Uint8Array | null {
    if (kind === "Candidate") return null;
    return statement(`handfast 2 ${kind.toLowerCase()}`, this.#roomKey, idToHex(to), `${link}`, sdp);
  }
}
