/** A request budget that starts full and refills continuously. */
export class TokenBucket {
  readonly size: number;
  readonly #msPerToken: number;
  /** One time instead of a fractional level, so no rounding error builds up. */
  #fullAt = -Infinity;

  constructor(size: number, refillPerSecond: number) {
    this.size = size;
    this.#msPerToken = 1000 / refillPerSecond;
  }

  fullAt(now: number): number {
    return Math.max(this.#fullAt, now);
  }

  remaining(now: number): number {
    return Math.max(0, this.size - Math.ceil((this.fullAt(now) - now) / this.#msPerToken));
  }

  take(now: number): boolean {
    if (this.remaining(now) < 1) return false;
    this.#fullAt = this.fullAt(now) + this.#msPerToken;
    return true;
  }

  setRemaining(remaining: number, now: number): void {
    this.#fullAt = now + (this.size - Math.max(0, remaining)) * this.#msPerToken;
  }
}
