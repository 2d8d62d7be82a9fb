import { asNumber, mistyped } from "../arguments.js";
import { invalid } from "../error.js";
import { Peer } from "../peer.js";
import { Identity } from "./identity.js";
import { Invitation } from "./invitation.js";
import { type Arrival, Neighbour } from "./neighbour.js";
import { Server } from "./server.js";
import { Signer } from "./signal.js";
import { seconds } from "./time.js";

const TICK_MS = 100;
/** Beyond a full room, there are those who have just left it or are ignored. */
const MAX_NEIGHBOURS = 128;
/** An unreliable packet that has waited this many seconds has been overtaken by newer ones. */
const MAX_AGE = 0.5;
/** After a longer pause between frames, in seconds, the others have given us up, and the peer would refuse the time. */
const LONGEST_PAUSE = 600;
/** Of packets that wait for the frame loop. More are dropped, and their senders repeat what matters. */
const INBOX_BYTES = 32 << 20;
const BYTES_PER_ENTRY = 256;

/** News of the server or of a link. After `roomFailed` there is no more. */
export type RoomEvent =
  | { kind: "roomJoined" }
  | { kind: "roomInterrupted" | "roomFailed"; text: string }
  | { kind: "unreachable"; player: bigint; text: string };

/** Takes a {@link Peer} into a WebRTC room: call `receive` before each of its steps, and `send` after. */
export class Room {
  readonly invitation: Invitation;
  readonly #peer: Peer;
  readonly #signer: Signer;
  readonly #server: Server;
  readonly #neighbours = new Map<bigint, Neighbour>();
  readonly #timer: ReturnType<typeof setInterval>;
  #inbox: [posted: number, entry: Arrival | RoomEvent][] = [];
  #inboxBytes = 0;
  /** The `now` of the last `receive`. */
  #received = Infinity;

  /** Starts to join. `roomJoined` or `roomFailed` follows within seconds. The peer must have the identity's id. */
  constructor(invitation: Invitation | string, identity: Identity, peer: Peer) {
    if (!(identity instanceof Identity)) throw mistyped("an Identity", identity);
    if (!(peer instanceof Peer)) throw mistyped("a Peer", peer);
    if (peer.id !== identity.id) throw invalid("the peer needs the identity's id");
    this.invitation = new Invitation(`${invitation}`);
    this.#peer = peer;
    this.#signer = new Signer(identity, this.invitation);
    this.#server = new Server(this.invitation, identity, {
      joined: () => {
        for (const neighbour of this.#neighbours.values()) neighbour.leave(seconds());
        this.#post({ kind: "roomJoined" });
      },
      arrived: (player, roundTrip) => this.#meet(player, roundTrip),
      left: (player) => this.#neighbours.get(player)?.leave(seconds()),
      signal: (from, text) => this.#neighbours.get(from)?.takeSignal(text),
      interrupted: (text) => this.#post({ kind: "roomInterrupted", text }),
      failed: (text) => {
        for (const player of this.#neighbours.keys()) this.#post({ kind: "disconnected", player });
        this.#post({ kind: "roomFailed", text });
        this.#close();
      },
    });
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  /** Gives the peer what has arrived. `now` is on the clock that it is stepped with. */
  receive(now: number): RoomEvent[] {
    const events: RoomEvent[] = [];
    const [taken, before] = [seconds(), Math.min(this.#received, asNumber(now))];
    this.#received = now;
    this.#inboxBytes = 0;
    for (const [posted, entry] of this.#inbox.splice(0)) {
      switch (entry.kind) {
        case "packet":
          if (now - before > LONGEST_PAUSE) break;
          if (!entry.reliable && taken - posted > MAX_AGE) break;
          // With the frame's time, its wait in here would look like a full line, and avatars would crawl.
          this.#peer.receive(Math.max(now - (taken - posted), before), entry.player, entry.bytes);
          break;
        case "connected":
        case "disconnected":
          this.#peer[entry.kind](entry.player);
          break;
        default:
          events.push(entry);
      }
    }
    return events;
  }

  /** Sends what the peer has queued. */
  send(): void {
    for (const neighbour of this.#neighbours.values()) neighbour.flush(seconds());
    for (const { player, reliable, bytes } of this.#peer.packets()) this.#neighbours.get(player)?.send(reliable, bytes);
  }

  /** Says goodbye. The peer cannot join another room afterwards. */
  leave(): void {
    this.#peer.leave();
    this.send();
    this.#close();
  }

  #meet(player: bigint, roundTrip: number): void {
    let neighbour = this.#neighbours.get(player);
    if (!neighbour && player !== this.#signer.id && this.#neighbours.size < MAX_NEIGHBOURS) {
      neighbour = new Neighbour(player, this.#server, this.#signer, (arrival) => this.#post(arrival));
      this.#neighbours.set(player, neighbour);
    }
    neighbour?.arrive(roundTrip);
    neighbour?.tick(seconds());
  }

  #post(entry: Arrival | RoomEvent): void {
    if (entry.kind === "packet") {
      this.#inboxBytes += entry.bytes.length + BYTES_PER_ENTRY;
      if (this.#inboxBytes > INBOX_BYTES) return;
    }
    this.#inbox.push([seconds(), entry]);
  }

  #tick(): void {
    const now = seconds();
    this.#server.tick(now);
    for (const [player, neighbour] of this.#neighbours) {
      neighbour.tick(now);
      if (neighbour.isRelevant(now)) continue;
      neighbour.close();
      this.#neighbours.delete(player);
    }
  }

  #close(): void {
    clearInterval(this.#timer);
    this.#server.close();
    for (const neighbour of this.#neighbours.values()) neighbour.close();
    this.#neighbours.clear();
  }
}
