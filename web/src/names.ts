// The enums of the C interface, by name. Each list is in the order of its enum in handfast.h.

/** The joints of the body, named as in VRM 1.0. */
export const BONES = [
  "hips",
  "spine",
  "chest",
  "upperChest",
  "neck",
  "head",
  "leftShoulder",
  "leftUpperArm",
  "leftLowerArm",
  "leftHand",
  "rightShoulder",
  "rightUpperArm",
  "rightLowerArm",
  "rightHand",
  "leftUpperLeg",
  "leftLowerLeg",
  "leftFoot",
  "leftToes",
  "rightUpperLeg",
  "rightLowerLeg",
  "rightFoot",
  "rightToes",
] as const;
export const FINGER_BONES = [
  "leftThumbMetacarpal",
  "leftThumbProximal",
  "leftThumbDistal",
  "leftIndexProximal",
  "leftIndexIntermediate",
  "leftIndexDistal",
  "leftMiddleProximal",
  "leftMiddleIntermediate",
  "leftMiddleDistal",
  "leftRingProximal",
  "leftRingIntermediate",
  "leftRingDistal",
  "leftLittleProximal",
  "leftLittleIntermediate",
  "leftLittleDistal",
  "rightThumbMetacarpal",
  "rightThumbProximal",
  "rightThumbDistal",
  "rightIndexProximal",
  "rightIndexIntermediate",
  "rightIndexDistal",
  "rightMiddleProximal",
  "rightMiddleIntermediate",
  "rightMiddleDistal",
  "rightRingProximal",
  "rightRingIntermediate",
  "rightRingDistal",
  "rightLittleProximal",
  "rightLittleIntermediate",
  "rightLittleDistal",
] as const;
/** All that a pose has. A palm is the middle of its skin, and faces its own -Y. */
export const JOINTS = [...BONES, ...FINGER_BONES, "leftPalm", "rightPalm"] as const;
export const SIDES = ["left", "right"] as const;
/** The first eleven are poses of bones. `headset` is WebXR's viewer pose, and a controller its grip pose. */
export const ROLES = [
  "head",
  "leftHand",
  "rightHand",
  "hips",
  "leftFoot",
  "rightFoot",
  "leftKnee",
  "rightKnee",
  "chest",
  "leftElbow",
  "rightElbow",
  "headset",
  "leftController",
  "rightController",
  "leftPalm",
  "rightPalm",
] as const;
/** VRM's presets, then the avatar's own expressions in the order of their names. */
export const EXPRESSIONS = [
  "happy",
  "angry",
  "sad",
  "relaxed",
  "surprised",
  "aa",
  "ih",
  "ou",
  "ee",
  "oh",
  "blinkLeft",
  "blinkRight",
  "custom1",
  "custom2",
  "custom3",
  "custom4",
] as const;
export const LAYERS = ["shown", "base"] as const;
export const HOLD_KINDS = ["free", "attracted", "grabbed", "sliding", "touching", "offered"] as const;
export const CLASPS = ["none", "handshake", "sideBySide", "hook", "interlaced"] as const;
export const MAGNETS = ["on", "basic", "off"] as const;
export const SHAPES = ["sphere", "capsule", "box", "plane"] as const;
export const SHARINGS = ["together", "keep", "take"] as const;
export const OWNERSHIPS = ["grabber", "granted", "local"] as const;
export const RELEASES = ["letGo", "tooFar", "gone", "teleported", "shakenOff", "forbidden", "taken"] as const;
export const EVENT_KINDS = [
  "joined",
  "left",
  "profileChanged",
  "lost",
  "returned",
  "incompatible",
  "grabbed",
  "released",
  "refused",
  "touched",
  "touchEnded",
  "magnetized",
  "demagnetized",
  "objectSpawned",
  "objectDeleted",
  "objectOwned",
  "objectReleased",
  "objectLost",
  "avatarOffered",
  "avatarArrived",
  "avatarShown",
  "avatarRefused",
  "roomJoined",
  "roomInterrupted",
  "roomFailed",
  "unreachable",
] as const;
/** The failures, from -1 downwards. */
export const FAILURES = [
  "nullPointer",
  "shortBuffer",
  "invalidArgument",
  "badAvatar",
  "refused",
  "unsupported",
  "panic",
] as const;
/** The back and chest are above the waist, and the legs include the hips. */
export const PARTS = {
  hands: 1,
  arms: 2,
  shoulders: 4,
  back: 8,
  chest: 16,
  waist: 32,
  head: 64,
  legs: 128,
  all: 255,
} as const;

export type Bone = (typeof BONES)[number];
export type Joint = (typeof JOINTS)[number];
export type Side = (typeof SIDES)[number];
export type Role = (typeof ROLES)[number];
export type Expression = (typeof EXPRESSIONS)[number];
export type Layer = (typeof LAYERS)[number];
export type HoldKind = (typeof HOLD_KINDS)[number];
export type Clasp = (typeof CLASPS)[number];
export type Magnet = (typeof MAGNETS)[number];
export type Shape = (typeof SHAPES)[number];
export type Sharing = (typeof SHARINGS)[number];
export type Ownership = (typeof OWNERSHIPS)[number];
export type Release = (typeof RELEASES)[number];
export type EventKind = (typeof EVENT_KINDS)[number];
export type Failure = (typeof FAILURES)[number];
export type Part = keyof typeof PARTS;
