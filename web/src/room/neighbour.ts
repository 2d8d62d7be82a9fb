// Keeping a working link to one other player, by the rules of transport/src/mesh/neighbour.rs. Times are seconds.

import { Link, type LinkListener } from "./link.js";
import type { Server } from "./server.js";
import type { Signal, Signer, Step } from "./signal.js";
import { MAX_ROUND_TRIP, seconds, TokenBucket } from "./time.js";

/** Silence after which a link is replaced; a player who has left the server is dropped; anyone is. */
const STALLED_AFTER = 3;
const GONE_AFTER = 1.5;
const DEAD_AFTER = 30;
/** An attempt ends after this time and these round trips without progress. */
const ATTEMPT_TIMEOUT = 5;
const ATTEMPT_ROUND_TRIPS = 7;
const RETRY_INTERVAL = 1;
/** More than the candidates of any real machine. */
const MAX_STEPS = 128;
const IGNORED_FOR = 60;
const PACKETS_PER_SECOND = 4000;
const UNRELIABLE_PACKET_BYTES = 1100;
const RELIABLE_PACKET_BYTES = 17 * 1024;

/** What a neighbour has for the frame loop. */
export type Arrival =
  | { kind: "connected" | "disconnected"; player: bigint }
  | { kind: "unreachable"; player: bigint; text: string }
  | { kind: "packet"; player: bigint; reliable: boolean; bytes: Uint8Array };

export class Neighbour implements LinkListener {
  #roundTrip = 0;
  /** When they left the server, unless they are on it. */
  #left: number | undefined;
  #open: Link | undefined;
  #hasStalled = false;
  #attempt: Link | undefined;
  #nextAttempt = 0;
  #hasReportedFailure = false;
  #ignoredUntil = 0;
  readonly #packets = new TokenBucket(PACKETS_PER_SECOND, 2 * PACKETS_PER_SECOND);
  readonly #offers = new TokenBucket(2, 30);

  constructor(
    private readonly player: bigint,
    private readonly server: Server,
    private readonly signer: Signer,
    private readonly post: (arrival: Arrival) => void,
  ) {}

  /** Both of us are on the server, one of us by a new connection. */
  arrive(roundTrip: number): void {
    this.#roundTrip = roundTrip;
    this.#left = undefined;
    this.#hasReportedFailure = false;
    // Its signals may have been lost with the old connection.
    if (!this.#attempt?.isReachable) this.#dropAttempt();
  }

  leave(now: number): void {
    this.#left ??= now;
  }

  /** False once there is nothing left to remember about them. */
  isRelevant(now: number): boolean {
    return this.#left === undefined || !!this.#open || !!this.#attempt?.isReachable || now < this.#ignoredUntil;
  }

  tick(now: number): void {
    if (this.#open) {
      this.#open.flush(now);
      const silence = now - this.#open.heard;
      this.#hasStalled ||= silence > STALLED_AFTER;
      const isGone = this.#left !== undefined && Math.min(silence, now - this.#left) > GONE_AFTER;
      if (isGone || silence > DEAD_AFTER) this.#disconnect();
    }
    const timeout = ATTEMPT_TIMEOUT + ATTEMPT_ROUND_TRIPS * Math.max(this.#roundTrip, MAX_ROUND_TRIP / 2);
    if (this.#attempt && now > this.#attempt.progressed + timeout) this.#failAttempt(now);
    if ((!this.#open || this.#hasStalled) && !this.#attempt && this.#left === undefined) this.#initiate(now);
  }

  flush(now: number): void {
    this.#open?.flush(now);
  }

  send(reliable: boolean, bytes: Uint8Array<ArrayBuffer>): void {
    this.#open?.send(reliable, bytes);
  }

  /** Takes what the server passed on from them. */
  takeSignal(text: string): void {
    const now = seconds();
    if (now < this.#ignoredUntil) return;
    const signal = this.signer.read(this.player, text);
    if (!signal) {
      this.#ignore("a signal that is malformed, or does not prove its sender's identity");
    } else if (signal === "RequestOffer") {
      // A request that comes before their answer crossed our offer on its way.
      if (this.#makesOffers && this.#attempt?.steps !== 0) this.#initiate(now);
    } else if (signal.step.kind === "Offer") {
      if (!this.#offers.tryTake(now)) this.#ignore("a flood of offers");
      else if (!this.#makesOffers) this.#startAttempt(signal.link, signal.step);
    } else if (this.#attempt?.number === signal.link && this.#attempt.steps < MAX_STEPS) {
      this.#attempt.take(signal.step);
    }
  }

  /** Ends all links, after what is queued on the open one has gone out. */
  close(): void {
    this.#dropAttempt();
    this.#open?.closeLater();
    this.#open = undefined;
  }

  step(link: Link, step: Step): void {
    if (link === this.#attempt) this.#signal({ link: link.number, step });
  }

  opened(link: Link): void {
    if (link !== this.#attempt) return;
    this.#open?.closeLater();
    [this.#open, this.#attempt] = [link, undefined];
    this.#hasStalled = this.#hasReportedFailure = false;
    // The other end may open later, and its first heartbeat has yet to travel.
    link.heard = seconds() + this.#roundTrip;
    this.post({ kind: "connected", player: this.player });
  }

  packet(link: Link, reliable: boolean, bytes: Uint8Array): void {
    if (bytes.length > (reliable ? RELIABLE_PACKET_BYTES : UNRELIABLE_PACKET_BYTES))
      this.#ignore("an oversized packet");
    else if (!this.#packets.tryTake(seconds())) this.#ignore("a flood of packets");
    // The two ends change links at different times, so poses are taken from either.
    else if (bytes.length > 0 && this.#open && (!reliable || link === this.#open)) {
      this.post({ kind: "packet", player: this.player, reliable, bytes });
    }
  }

  closed(link: Link): void {
    if (link === this.#attempt) this.#failAttempt(seconds());
    else if (link === this.#open) this.#disconnect();
  }

  get #makesOffers(): boolean {
    return this.signer.id < this.player;
  }

  #signal(signal: Signal): void {
    this.server.signal(this.player, this.signer.write(this.player, signal));
  }

  /** Makes an offer, or asks for one. */
  #initiate(now: number): void {
    if (now < this.#nextAttempt || now < this.#ignoredUntil || !this.server.iceServers) return;
    this.#nextAttempt = now + RETRY_INTERVAL;
    if (this.#makesOffers) this.#startAttempt(crypto.getRandomValues(new Uint32Array(1))[0] ?? 0, undefined);
    else this.#signal("RequestOffer");
  }

  #startAttempt(number: number, offer: Step | undefined): void {
    this.#dropAttempt();
    try {
      this.#attempt = new Link(number, offer, this.server.iceServers ?? [], this.#roundTrip, this);
    } catch (error) {
      this.#reportFailure(`this browser cannot open a link: ${error}`);
    }
  }

  #dropAttempt(): void {
    this.#attempt?.close();
    this.#attempt = undefined;
  }

  #failAttempt(now: number): void {
    const wasAnswered = this.#attempt?.steps !== 0;
    const isHeard = this.#open && now < this.#open.heard + STALLED_AFTER;
    this.#dropAttempt();
    if (!wasAnswered || isHeard || this.#left !== undefined || !this.server.iceServers) return;
    const isTooFar = this.#roundTrip > MAX_ROUND_TRIP;
    this.#reportFailure(isTooFar ? "the line is too slow" : "the room needs a TURN server, or a firewall blocks UDP");
  }

  #reportFailure(text: string): void {
    if (!this.#hasReportedFailure) this.post({ kind: "unreachable", player: this.player, text });
    this.#hasReportedFailure = true;
  }

  #disconnect(): void {
    if (!this.#open) return;
    this.#open.close();
    this.#open = undefined;
    this.post({ kind: "disconnected", player: this.player });
  }

  #ignore(fault: string): void {
    if (seconds() < this.#ignoredUntil) return;
    this.#ignoredUntil = seconds() + IGNORED_FOR;
    this.#dropAttempt();
    this.#disconnect();
    this.post({ kind: "unreachable", player: this.player, text: `they are ignored for a minute, after ${fault}` });
  }
}
