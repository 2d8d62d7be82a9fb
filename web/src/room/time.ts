/** The longest round trip at which every timeout holds, in seconds. */
export const MAX_ROUND_TRIP = 3;

export function seconds(): number {
  return performance.now() / 1000;
}

/** A token bucket, which starts full. */
export class TokenBucket {
  #left: number;
  #refilled = seconds();

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.#left = burst;
  }

  tryTake(now: number): boolean {
    this.#left = Math.min(this.#left + (now - this.#refilled) * this.perSecond, this.burst);
    this.#refilled = now;
    if (this.#left < 1) return false;
    this.#left--;
    return true;
  }
}
