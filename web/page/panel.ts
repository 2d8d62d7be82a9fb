// The controls beside the scene. Whatever another player wrote goes in as text, never as markup.

import { Vector3 } from "three";
import { type Invitation, type Layer, type Peer, type PeerEvent, type RoomEvent, SIDES } from "../src/index.js";

export function element<Kind extends HTMLElement = HTMLInputElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

function setText(id: string, text: string): void {
  if (element(id).textContent !== text) element(id).textContent = text;
}

export class Panel {
  /** What the list of players was last made from. */
  #listed = "";
  #showsRefusal = false;

  constructor(private readonly onBlock: (player: bigint, blocked: boolean) => void) {
    // A link's invitation is in its fragment, which no server sees. Nothing is joined until the user says so.
    const linked = new URLSearchParams(location.hash.slice(1)).get("join");
    const served = location.protocol.startsWith("http") ? `${location.origin.replace("http", "ws")}/lobby` : "";
    element("invitation").value = linked ?? served;
    if (linked) this.notify("You are invited to a room. Those in it will see your motion and your IP address.");
  }

  /** To the built-in partner, in seconds each way. */
  get latency(): number {
    return element("latency").valueAsNumber / 1000;
  }

  set latency(seconds: number) {
    element("latency").valueAsNumber = Math.round(1000 * seconds);
  }

  get keepsHandsTogether(): boolean {
    return element("magnet").checked;
  }

  /** The gap and the last notice, for a headset. */
  get news(): string[] {
    return ["gap", "notice"].map((id) => element(id).textContent ?? "");
  }

  /** Who is recording the room, if anyone is. It stands for as long as they do. */
  get recordingLine(): string {
    return element("recording").textContent ?? "";
  }

  toggleMagnet(): void {
    element("magnet").click();
  }

  notify(text: string): void {
    setText("notice", text);
    this.#showsRefusal = false;
  }

  showRoom(invitation: Invitation | undefined): void {
    for (const id of ["join", "open", "latency-row"]) element(id).hidden = !!invitation;
    element("leave").hidden = !invitation;
    element("link-row").hidden = !invitation || location.protocol === "file:";
    if (!invitation) return;
    element("invitation").value = `${invitation}`;
    element("link").value = `${location.origin}${location.pathname}#${new URLSearchParams({ join: `${invitation}` })}`;
    this.notify("Joining…");
  }

  take(event: PeerEvent | RoomEvent, peer: Peer): void {
    const notice = describe(event, peer);
    if (event.kind === "grabbed" && this.#showsRefusal) this.notify("");
    if (!notice) return;
    this.notify(notice);
    this.#showsRefusal = event.kind === "refused";
  }

  update(peer: Peer, creditOf: (player: bigint) => string): void {
    const [shown, base] = [gap(peer, "shown"), gap(peer, "base")];
    const isHolding = shown !== undefined;
    setText("latency-text", `${element("latency").value} ms`);
    setText("take", isHolding ? "Let go" : "Take a hand");
    setText(
      "gap",
      isHolding ? `Palms ${shown.toFixed(1)} cm apart; ${base?.toFixed(0)} cm as tracked` : "Holding nobody",
    );
    setText(
      "advice",
      isHolding
        ? "Lead with the pointer, and walk with W, A, S, D, Q and E. Press M to see it without Handfast."
        : "You are on the left. Click anywhere in the scene to take the nearest hand. Drag to look around.",
    );
    setText("recording", recorders(peer));
    this.#list(peer, creditOf);
  }

  #list(peer: Peer, creditOf: (player: bigint) => string): void {
    const rows = peer.players().map(({ id, blocked, recording }) => {
      const name = peer.nameOf(id) + (id === peer.id ? " (you)" : "") + (recording ? " is recording the room" : "");
      return { id, blocked, name, credit: creditOf(id) };
    });
    const listed = JSON.stringify(rows.map((row) => ({ ...row, id: `${row.id}` })));
    if (listed === this.#listed) return;
    this.#listed = listed;
    const items = rows.map(({ id, blocked, name, credit }) => {
      const item = document.createElement("li");
      item.append(Object.assign(document.createElement("bdi"), { textContent: name }));
      if (id !== peer.id && !element("leave").hidden) {
        const button = Object.assign(document.createElement("button"), { textContent: blocked ? "Unblock" : "Block" });
        button.onclick = () => this.onBlock(id, !blocked);
        item.append(button);
      }
      item.append(Object.assign(document.createElement("small"), { textContent: credit }));
      return item;
    });
    element("players").replaceChildren(...items);
  }
}

/** The name comes last, so that nothing in it can hide or reverse the warning. */
function recorders(peer: Peer): string {
  const [first, ...others] = peer.players().filter(({ recording }) => recording);
  if (!first) return "";
  const who = others.length > 0 ? `${others.length + 1} players, among them ` : "";
  return `● Being recorded by ${who}${peer.nameOf(first.id)}`;
}

/** Between a palm of the user's and the one that it holds, in centimetres. */
function gap(peer: Peer, layer: Layer): number | undefined {
  for (const side of SIDES) {
    const hold = peer.players()[0]?.holds[side];
    const theirs = SIDES.find((it) => hold?.kind === "grabbed" && hold.target?.bone === `${it}Hand`);
    if (!theirs || hold?.target?.player === undefined) continue;
    const own = peer.pose(peer.id, layer)?.position(`${side}Palm`);
    const other = peer.pose(hold.target.player, layer)?.position(`${theirs}Palm`);
    if (own && other) return 100 * new Vector3(...own).distanceTo(new Vector3(...other));
  }
  return undefined;
}

/** What to tell the user of an event, if anything. */
function describe(event: PeerEvent | RoomEvent, peer: Peer): string | undefined {
  const name = (id: bigint | undefined): string =>
    id !== undefined && peer.players().some((player) => player.id === id) ? peer.nameOf(id) : "A player";
  switch (event.kind) {
    case "roomJoined":
      return "You are in the room.";
    case "roomInterrupted":
      return `Trying again: ${event.text}`;
    case "roomFailed":
      return event.text;
    case "unreachable":
    case "incompatible":
      return `${name(event.player)} cannot be met: ${event.text}`;
    case "avatarRefused":
      return `${name(event.player)} does not see your avatar: ${event.text}`;
    case "refused":
      return event.player === peer.id
        ? `${name(event.target?.player)} does not allow that.`
        : `${name(event.player)} may not hold your ${event.part}.`;
    default:
      return undefined;
  }
}
