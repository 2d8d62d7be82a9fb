// A link's data channels share one congestion window. Were an avatar to fill it in a burst, poses would wait for
// a whole round trip. So reliable packets leave evenly, at a rate that falls whenever the window is found full.

/** The bytes that go in a round trip at first, and at the least. Chromium's window starts at about twice that. */
const FIRST_WINDOW = 4000;
/** The share by which the rate grows in a round trip, up to this many times what is being sent. */
const GROWTH = 0.3;
const HEADROOM = 2;
/** The share of what is being sent that is kept on slowing down. */
const BACKOFF = 0.9;
/** The browser has had this many seconds to send what it was given, so what is left waits for the window. */
const BLOCKED_AFTER = 0.05;
/** Unused time is made up for by at most this many seconds. */
const LONGEST_BURST = 0.05;
/** A shorter round trip counts as this, so that the rate grows no faster than a full window is noticed. */
const SHORTEST_ROUND_TRIP = 0.1;
/** Packets beyond this many waiting bytes are dropped; the session repeats them. */
const QUEUE_BYTES = 8 << 20;

export class Pacer {
  readonly #queue: Uint8Array<ArrayBuffer>[] = [];
  #queuedBytes = 0;
  /** In bytes a second. */
  #rate: number;
  /** When the packets so far will have left at that rate. */
  #freeAt = 0;
  /** In bytes a second, over about the last round trip. */
  #throughput = 0;
  #adaptedAt = 0;
  #drainedAt = 0;
  readonly #roundTrip: number;

  constructor(roundTrip: number) {
    this.#roundTrip = Math.max(roundTrip, SHORTEST_ROUND_TRIP);
    this.#rate = FIRST_WINDOW / this.#roundTrip;
  }

  push(packet: Uint8Array<ArrayBuffer>): void {
    if (this.#queuedBytes + packet.length > QUEUE_BYTES) return;
    this.#queuedBytes += packet.length;
    this.#queue.push(packet);
  }

  /** `isDrained` tells whether the browser has sent all that it was given. */
  adapt(now: number, isDrained: boolean): void {
    const roundTrips = Math.min((now - this.#adaptedAt) / this.#roundTrip, 1);
    this.#adaptedAt = now;
    this.#throughput *= Math.exp(-roundTrips);
    if (isDrained) this.#drainedAt = now;
    const ceiling = (now - this.#drainedAt > BLOCKED_AFTER ? BACKOFF : HEADROOM) * this.#throughput;
    this.#rate = Math.max(Math.min(this.#rate * (1 + GROWTH * roundTrips), ceiling), FIRST_WINDOW / this.#roundTrip);
  }

  /** The packets that are due. */
  take(now: number): Uint8Array<ArrayBuffer>[] {
    const due = [];
    this.#freeAt = Math.max(this.#freeAt, now - LONGEST_BURST);
    while (this.#queue[0] && this.#freeAt <= now) {
      const { length } = this.#queue[0];
      due.push(...this.#queue.splice(0, 1));
      this.#queuedBytes -= length;
      this.#freeAt += length / this.#rate;
      this.#throughput += length / this.#roundTrip;
    }
    return due;
  }

  /** All that still waits. */
  takeAll(): Uint8Array<ArrayBuffer>[] {
    this.#queuedBytes = 0;
    return this.#queue.splice(0);
  }
}
