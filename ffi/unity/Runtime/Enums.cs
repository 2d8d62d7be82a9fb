using System;

// These mirror the enums of handfast.h, which documents their members.
#pragma warning disable 1591

namespace Handfast
{
    /// <summary>A bone of Unity's humanoid, with its number there, so that a cast to <c>HumanBodyBones</c> holds.</summary>
    public enum BodyBone
    {
        Hips = 0, Spine = 7, Chest = 8, UpperChest = 54, Neck = 9, Head = 10, LeftShoulder = 11, LeftUpperArm = 13,
        LeftLowerArm = 15, LeftHand = 17, RightShoulder = 12, RightUpperArm = 14, RightLowerArm = 16,
        RightHand = 18, LeftUpperLeg = 1, LeftLowerLeg = 3, LeftFoot = 5, LeftToes = 19, RightUpperLeg = 2,
        RightLowerLeg = 4, RightFoot = 6, RightToes = 20, LeftThumbProximal = 24, LeftThumbIntermediate = 25,
        LeftThumbDistal = 26, LeftIndexProximal = 27, LeftIndexIntermediate = 28, LeftIndexDistal = 29,
        LeftMiddleProximal = 30, LeftMiddleIntermediate = 31, LeftMiddleDistal = 32, LeftRingProximal = 33,
        LeftRingIntermediate = 34, LeftRingDistal = 35, LeftLittleProximal = 36, LeftLittleIntermediate = 37,
        LeftLittleDistal = 38, RightThumbProximal = 39, RightThumbIntermediate = 40, RightThumbDistal = 41,
        RightIndexProximal = 42, RightIndexIntermediate = 43, RightIndexDistal = 44, RightMiddleProximal = 45,
        RightMiddleIntermediate = 46, RightMiddleDistal = 47, RightRingProximal = 48, RightRingIntermediate = 49,
        RightRingDistal = 50, RightLittleProximal = 51, RightLittleIntermediate = 52, RightLittleDistal = 53,
    }

    /// <summary>A side of the body, as its owner sees it.</summary>
    public enum Side
    {
        Left, Right,
    }

    /// <summary>
    /// What a tracker follows. The first eleven are poses of bones. <c>Headset</c> is the centre eye, and a
    /// controller its grip pose, both as Unity's OpenXR plugin gives them.
    /// </summary>
    public enum Role
    {
        Head, LeftHand, RightHand, Hips, LeftFoot, RightFoot, LeftKnee, RightKnee, Chest, LeftElbow, RightElbow,
        Headset, LeftController, RightController, LeftPalm, RightPalm,
    }

    /// <summary>An index into a face's weights: VRM's presets, then the avatar's own by their names.</summary>
    public enum Expression
    {
        Happy, Angry, Sad, Relaxed, Surprised, Aa, Ih, Ou, Ee, Oh, BlinkLeft, BlinkRight,
        Custom1, Custom2, Custom3, Custom4,
    }

    /// <summary>What to draw, or the pose as if nothing touched.</summary>
    public enum Layer
    {
        Shown, Base,
    }

    /// <summary>What a <see cref="Target"/> is.</summary>
    public enum TargetKind
    {
        None, Body, Object,
    }

    /// <summary>What a hand is doing.</summary>
    public enum HoldKind
    {
        Free, Attracted, Grabbed, Sliding, Touching, Offered,
    }

    /// <summary>A way for two hands to hold each other.</summary>
    public enum Clasp
    {
        None, Handshake, SideBySide, Hook, Interlaced,
    }

    /// <summary>How holds are drawn. With <c>Off</c>, every shown pose is its base pose.</summary>
    public enum Magnet
    {
        On, Basic, Off,
    }

    /// <summary>Parts of the body.</summary>
    [Flags]
    public enum Part
    {
        None = 0, Hands = 1, Arms = 2, Shoulders = 4, Back = 8, Chest = 16, Waist = 32, Head = 64, Legs = 128, All = 255,
    }

    /// <summary>The form of an object.</summary>
    public enum Shape
    {
        Sphere, Capsule, Box, Plane,
    }

    /// <summary>What happens when a player grabs an object that another holds.</summary>
    public enum Sharing
    {
        Together, Keep, Take,
    }

    /// <summary>Who decides where an object is.</summary>
    public enum Ownership
    {
        Grabber, Granted, Local,
    }

    /// <summary>Why a hold ended.</summary>
    public enum Release
    {
        LetGo, TooFar, Gone, Teleported, ShakenOff, Forbidden, Taken,
    }

    /// <summary>What a <see cref="PeerEvent"/> tells.</summary>
    public enum EventKind
    {
        Joined, Left, ProfileChanged, Lost, Returned, Incompatible, Grabbed, Released, Refused, Touched, TouchEnded,
        Magnetized, Demagnetized, ObjectSpawned, ObjectDeleted, ObjectOwned, ObjectReleased, ObjectLost,
        AvatarOffered, AvatarArrived, AvatarShown, AvatarRefused, RoomJoined, RoomInterrupted, RoomFailed,
        Unreachable,
    }

    /// <summary>How a call went. Every failure is negative.</summary>
    public enum Status
    {
        Ok = 0, Empty = 1, NullPointer = -1, ShortBuffer = -2, InvalidArgument = -3, BadAvatar = -4, Refused = -5,
        Unsupported = -6, Panic = -7,
    }
}
