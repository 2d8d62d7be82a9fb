// The functions of handfast.h as WebAssembly exports them: pointers, sizes and enums are numbers.

type Status = number;
type At = number;
type Flag = boolean;

export const INTERFACE_VERSION = 1;

export interface Exports {
  memory: WebAssembly.Memory;
  hf_interface_version(): number;
  hf_error_message(): At;
  hf_allocate(bytes: number): At;
  hf_deallocate(start: At, bytes: number): void;

  hf_avatar_mannequin(avatar: At): Status;
  hf_avatar_read(name: At, bytes: At, length: number, avatar: At): Status;
  hf_avatar_from_joints(joints: At, count: number, avatar: At): Status;
  hf_avatar_free(avatar: At): void;
  hf_avatar_measures(avatar: At, measures: At): Status;
  hf_avatar_rest(avatar: At, poses: At, capacity: number): Status;
  hf_avatar_capsules(avatar: At, capsules: At, capacity: number): Status;
  hf_avatar_file(avatar: At, bytes: At, capacity: number, count: At): Status;
  hf_avatar_credit(avatar: At, text: At, capacity: number, length: At): Status;
  hf_avatar_question(avatar: At, text: At, capacity: number, length: At): Status;

  hf_peer_new(id: bigint, name: At, avatar: At, run: number, peer: At): Status;
  hf_overlay_new(id: bigint, peer: At): Status;
  hf_overlay_set_body(peer: At, player: bigint, avatar: At, bones: At, count: number, movement: At): Status;
  hf_peer_free(peer: At): void;
  hf_peer_step(peer: At, now: number): Status;
  hf_peer_leave(peer: At): Status;
  hf_peer_settings(peer: At, settings: At): Status;
  hf_peer_set_settings(peer: At, settings: At): Status;

  hf_peer_set_trackers(peer: At, trackers: At, count: number): Status;
  hf_peer_set_pose(peer: At, bones: At, count: number): Status;
  hf_peer_clear_body(peer: At): Status;
  hf_peer_set_origin(peer: At, origin: At, teleport: Flag): Status;
  hf_peer_set_hand(peer: At, side: number, hand: At): Status;
  hf_peer_set_fingers(peer: At, side: number, curls: At, count: number): Status;
  hf_peer_set_expressions(peer: At, expressions: At, count: number): Status;
  hf_peer_set_name(peer: At, name: At): Status;
  hf_peer_set_recording(peer: At, recording: Flag): Status;
  hf_peer_set_glitch_guard(peer: At, on: Flag): Status;

  hf_peer_players(peer: At, players: At, capacity: number, count: At): Status;
  hf_peer_player_name(peer: At, player: bigint, text: At, capacity: number, length: At): Status;
  hf_peer_pose(peer: At, player: bigint, layer: number, poses: At, capacity: number): Status;
  hf_peer_node_poses(peer: At, player: bigint, avatar: At, nodes: At, capacity: number, count: At): Status;
  hf_peer_expressions(peer: At, player: bigint, expressions: At, capacity: number): Status;
  hf_peer_set_visible(peer: At, player: bigint, visible: Flag): Status;
  hf_peer_feedback(peer: At, feedback: At): Status;
  hf_peer_next_event(peer: At, event: At): Status;
  hf_peer_event_text(peer: At, text: At, capacity: number, length: At): Status;

  hf_peer_connected(peer: At, player: bigint): Status;
  hf_peer_disconnected(peer: At, player: bigint): Status;
  hf_peer_receive(peer: At, now: number, from: bigint, bytes: At, length: number): Status;
  hf_peer_next_packet(peer: At, envelope: At, bytes: At, capacity: number): Status;
  hf_peer_send_message(peer: At, to: At, reliable: Flag, bytes: At, length: number): Status;
  hf_peer_next_message(peer: At, envelope: At, bytes: At, capacity: number): Status;

  hf_peer_allow_anyone(peer: At, hold: number, touch: number): Status;
  hf_peer_allow_player(peer: At, player: bigint, hold: number, touch: number): Status;
  hf_peer_forget_rule(peer: At, player: bigint): Status;
  hf_peer_set_blocked(peer: At, player: bigint, blocked: Flag): Status;
  hf_peer_shake_off(peer: At): Status;

  hf_peer_set_avatar(peer: At, avatar: At): Status;
  hf_peer_share_avatar(peer: At, avatar: At, confirmed: Flag): Status;
  hf_peer_answer_avatar(peer: At, player: bigint, fetch: Flag): Status;
  hf_peer_take_avatar(peer: At, player: bigint, avatar: At): Status;
  hf_peer_player_body(peer: At, player: bigint, avatar: At): Status;

  hf_object_defaults(object: At): Status;
  hf_peer_add_object(peer: At, id: bigint, object: At, label: At, pose: At): Status;
  hf_peer_spawn_object(peer: At, object: At, label: At, pose: At, id: At): Status;
  hf_peer_remove_object(peer: At, id: bigint): Status;
  hf_peer_move_object(peer: At, id: bigint, motion: At): Status;
  hf_peer_claim_object(peer: At, id: bigint): Status;
  hf_peer_set_authority(peer: At, player: bigint): Status;
  hf_peer_objects(peer: At, objects: At, capacity: number, count: At): Status;
  hf_peer_object_label(peer: At, id: bigint, text: At, capacity: number, length: At): Status;
}
