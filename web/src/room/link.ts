// One WebRTC connection to one player, with the two data channels that a native player's link has.

import { isUdp, withUdpOnly } from "./candidates.js";
import { Pacer } from "./pacer.js";
import type { Step } from "./signal.js";
import { MAX_ROUND_TRIP, seconds } from "./time.js";

/** A link that has sent no unreliable packet for this many seconds sends an empty one. */
const HEARTBEAT_INTERVAL = 0.25;
/** The unreliable channel drops a packet that it could not send within this time. */
const PACKET_LIFETIME_MS = 100;

export interface LinkListener {
  /** A step to pass to the other end, through the server. */
  step(link: Link, step: Step): void;
  opened(link: Link): void;
  /** An empty one is a heartbeat. */
  packet(link: Link, reliable: boolean, bytes: Uint8Array): void;
  closed(link: Link): void;
}

export class Link {
  /** How many steps have come from the other end. */
  steps = 0;
  /** Whether ICE has found a path. */
  isReachable = false;
  /** When opening last got further, and when a packet last came. */
  progressed = seconds();
  heard = 0;
  readonly #connection: RTCPeerConnection;
  readonly #reliable: RTCDataChannel;
  readonly #unreliable: RTCDataChannel;
  readonly #pacer: Pacer;
  #nextHeartbeat = 0;

  /** Answers `offer`, or without one makes an offer. Both ends know the link by its random `number`. */
  constructor(
    readonly number: number,
    offer: Step | undefined,
    iceServers: RTCIceServer[],
    roundTrip: number,
    private readonly listener: LinkListener,
  ) {
    const connection = new RTCPeerConnection({ iceServers });
    this.#connection = connection;
    this.#pacer = new Pacer(roundTrip);
    this.#reliable = this.#addChannel("reliable", { id: 0 });
    this.#unreliable = this.#addChannel("unreliable", { id: 1, ordered: false, maxPacketLifeTime: PACKET_LIFETIME_MS });
    this.#reliable.onopen = () => listener.opened(this);
    this.#reliable.onclose = () => listener.closed(this);
    connection.onicecandidate = ({ candidate }) => {
      if (candidate && isUdp(candidate.candidate)) listener.step(this, { kind: "Candidate", sdp: candidate.candidate });
    };
    connection.oniceconnectionstatechange = () => {
      if (connection.iceConnectionState !== "connected" || this.isReachable) return;
      this.isReachable = true;
      this.progressed = seconds();
    };
    connection.onconnectionstatechange = () => {
      if (connection.connectionState === "failed") listener.closed(this);
    };
    this.#describe(offer).catch(() => listener.closed(this));
  }

  /** Takes an answer or a candidate from the other end. */
  take({ kind, sdp }: Step): void {
    this.steps++;
    this.progressed = seconds();
    if (kind === "Answer") {
      this.#connection
        .setRemoteDescription({ type: "answer", sdp: withUdpOnly(sdp) })
        .catch(() => this.listener.closed(this));
    } else if (isUdp(sdp)) {
      // One that is unusable costs only its own path.
      this.#connection.addIceCandidate({ candidate: sdp, sdpMLineIndex: 0 }).catch(() => {});
    }
  }

  send(reliable: boolean, bytes: Uint8Array<ArrayBuffer>): void {
    if (reliable) {
      this.#pacer.push(bytes);
      this.#sendDue();
    } else {
      this.#nextHeartbeat = seconds() + HEARTBEAT_INTERVAL;
      transmit(this.#unreliable, bytes);
    }
  }

  /** Sends the reliable packets that are due, and any heartbeat. Call it before a frame's packets, and now and then. */
  flush(now: number): void {
    this.#pacer.adapt(now, this.#reliable.bufferedAmount + this.#unreliable.bufferedAmount === 0);
    this.#sendDue();
    if (now >= this.#nextHeartbeat) this.send(false, new Uint8Array());
  }

  close(): void {
    this.#connection.close();
  }

  /** Closes once what is queued has had time to arrive, and the other end to change over to a newer link. */
  closeLater(): void {
    for (const bytes of this.#pacer.takeAll()) transmit(this.#reliable, bytes);
    setTimeout(() => this.close(), 2000 * MAX_ROUND_TRIP);
  }

  #sendDue(): void {
    for (const bytes of this.#pacer.take(seconds())) transmit(this.#reliable, bytes);
  }

  #addChannel(label: string, options: RTCDataChannelInit): RTCDataChannel {
    const channel = this.#connection.createDataChannel(label, { ...options, negotiated: true });
    channel.binaryType = "arraybuffer";
    channel.onmessage = ({ data }) => {
      this.heard = seconds();
      this.listener.packet(this, channel === this.#reliable, new Uint8Array(data instanceof ArrayBuffer ? data : []));
    };
    return channel;
  }

  /** Sends our offer or answer. Candidates are gathered only after that, so they follow it. */
  async #describe(offer: Step | undefined): Promise<void> {
    if (offer) {
      this.steps++;
      await this.#connection.setRemoteDescription({ type: "offer", sdp: withUdpOnly(offer.sdp) });
    }
    const description = await (offer ? this.#connection.createAnswer() : this.#connection.createOffer());
    this.listener.step(this, { kind: offer ? "Answer" : "Offer", sdp: description.sdp ?? "" });
    await this.#connection.setLocalDescription(description);
  }
}

function transmit(channel: RTCDataChannel, bytes: Uint8Array<ArrayBuffer>): void {
  try {
    channel.send(bytes);
  } catch {
    // The channel is closing or full, or the other end takes nothing so large: a lost packet.
  }
}
