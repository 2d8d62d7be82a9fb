// A player's end of the signalling connection. transport/src/signalling/protocol.rs defines the messages.

import { bytesToHex } from "@noble/hashes/utils.js";
import { type Identity, idFromHex, idToHex, statement } from "./identity.js";
import type { Invitation } from "./invitation.js";
import { MAX_ROUND_TRIP, seconds } from "./time.js";

const VERSION = 2;
const MESH_PLAYERS = 32;
const PING_INTERVAL = 0.5;
const RETRY_INTERVAL = 0.4;
/** For the handshakes of TCP, TLS and the WebSocket on the slowest line. */
const CONNECT_TIMEOUT = 4 + 4 * MAX_ROUND_TRIP;

const REFUSALS: Record<string, string> = {
  Full: "the room is full",
  WrongSecret: "the secret is wrong or missing; ask for a new invitation",
  NoSuchRoom: "the server has no such room, and will not open one",
  Version: "the server speaks another version; update the older one",
  Replaced: "this identity has joined the room from somewhere else, such as another tab",
  NotAdmitted: "this identity is not admitted to the room",
  WrongServer:
    "the server does not know itself by this address; use the one that it prints, or start it with --public and this address",
};

interface Member {
  id: string;
  round_trip_ms: number;
}

interface IceServers {
  urls: string[];
  username: string;
  password: string;
}

/** One of these is set, or none in a pong. */
interface Reply {
  IdAssigned?: string;
  Welcome?: { others: Member[]; limit: number; ice: IceServers };
  Ice?: IceServers;
  Refused?: string | object;
  Arrived?: Member;
  Left?: string;
  Signal?: { from: string; signal: string };
}

export interface ServerListener {
  /** `arrived` follows for everyone who is there. */
  joined(): void;
  /** `roundTrip` is the sum of both players' round trips to the server, in seconds. */
  arrived(player: bigint, roundTrip: number): void;
  left(player: bigint): void;
  signal(from: bigint, text: string): void;
  interrupted(cause: string): void;
  failed(cause: string): void;
}

/** Stays in the room, joining again whenever the connection is lost, until it is closed. */
export class Server {
  /** Known only while the player is in the room. */
  iceServers: RTCIceServer[] | undefined;
  #socket: WebSocket | undefined;
  #hasJoined = false;
  #limit = MESH_PLAYERS;
  #roundTrip = 0;
  #connectedAt = 0;
  #nextTick = 0;
  /** Counted in pings, so that a pause of this page is not blamed on the server. */
  #unanswered = 0;

  constructor(
    private readonly invitation: Invitation,
    private readonly identity: Identity,
    private readonly listener: ServerListener,
  ) {
    this.#connect();
  }

  tick(now: number): void {
    if (now < this.#nextTick) return;
    this.#nextTick = now + PING_INTERVAL;
    const patience = this.iceServers ? 4 + 3 * this.#roundTrip : CONNECT_TIMEOUT;
    if (!this.#socket) this.#connect();
    else if (++this.#unanswered > patience / PING_INTERVAL) this.#unreachable("it does not answer");
    else if (this.iceServers) this.#send("Ping");
  }

  /** A signal that is lost costs one attempt, and others follow. */
  signal(to: bigint, signal: string): void {
    if (this.iceServers) this.#send({ Signal: { to: idToHex(to), signal } });
  }

  close(): void {
    if (this.#socket) this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket?.close();
    this.#socket = this.iceServers = undefined;
    this.#nextTick = Infinity;
  }

  #connect(): void {
    this.#socket = new WebSocket(this.invitation.withoutSecret);
    this.#connectedAt = seconds();
    this.#unanswered = 0;
    this.#socket.onclose = () => this.#unreachable("the connection failed or was closed");
    this.#socket.onmessage = ({ data }) => {
      this.#unanswered = 0;
      try {
        this.#take(JSON.parse(data));
      } catch {
        this.#unreachable("it does not answer like a Handfast signalling server");
      }
    };
  }

  #take(reply: Reply): void {
    if (reply.IdAssigned !== undefined) this.#join(reply.IdAssigned);
    if (reply.Welcome) {
      this.#hasJoined = true;
      // After a restart of the server, whoever is back first opens the room as it was.
      this.#limit = reply.Welcome.limit;
      this.iceServers = iceServers(reply.Welcome.ice);
      this.listener.joined();
      for (const member of reply.Welcome.others) this.#meet(member);
    }
    if (reply.Ice) this.iceServers = iceServers(reply.Ice);
    if (reply.Arrived) this.#meet(reply.Arrived);
    if (reply.Left) this.listener.left(idFromHex(reply.Left));
    if (reply.Signal) this.listener.signal(idFromHex(reply.Signal.from), reply.Signal.signal);
    if (reply.Refused) {
      const reason = typeof reply.Refused === "string" ? reply.Refused : `${Object.keys(reply.Refused)}`;
      const cause = Object.hasOwn(REFUSALS, reason) ? REFUSALS[reason] : "the server refuses";
      this.#lose(`cannot join ${this.invitation.withoutSecret}: ${cause}`, reason === "Replaced");
    }
  }

  #join(nonce: string): void {
    // A line break in it would let the server shift the lines of what we sign.
    if (typeof nonce !== "string" || nonce.includes("\n")) throw new TypeError("not a challenge");
    // TCP and the WebSocket have each taken a round trip.
    this.#roundTrip = Math.min((seconds() - this.#connectedAt) / 2, 2 * MAX_ROUND_TRIP);
    const { server, room, secret } = this.invitation;
    const Join = {
      server: { name: server, socket: null },
      proof: this.identity.prove(statement("handfast 2 join", server, "", room, nonce)),
      secret: secret ? bytesToHex(statement("handfast 2 room", room, secret)) : null,
      limit: this.#limit,
      round_trip_ms: Math.round(1000 * this.#roundTrip),
      // This makes native players send their unreliable packets on a data channel.
      rtp: false,
    };
    this.#send({ version: VERSION, request: { Join } });
  }

  #meet({ id, round_trip_ms }: Member): void {
    this.listener.arrived(idFromHex(id), this.#roundTrip + Math.min(round_trip_ms / 1000 || 0, 2 * MAX_ROUND_TRIP));
  }

  #send(request: object | string): void {
    this.#socket?.send(JSON.stringify(request));
  }

  #unreachable(cause: string): void {
    this.#lose(`cannot reach ${this.invitation.server}: ${cause}`, false);
  }

  #lose(cause: string, isFinal: boolean): void {
    const wasInRoom = this.iceServers !== undefined;
    this.close();
    if (isFinal || !this.#hasJoined) {
      this.listener.failed(cause);
      return;
    }
    this.#nextTick = seconds() + RETRY_INTERVAL;
    if (wasInRoom) this.listener.interrupted(cause);
  }
}

function iceServers({ urls, username, password }: IceServers): RTCIceServer[] {
  const usable = urls.filter((url) => /^(stun|turn):/.test(url) && !url.includes("transport=tcp")).slice(0, 8);
  return usable.length > 0 ? [{ urls: usable, username, credential: password }] : [];
}
