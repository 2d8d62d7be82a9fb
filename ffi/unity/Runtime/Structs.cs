using System.Runtime.InteropServices;

// Each struct has the layout of its twin in handfast.h. Private fields are in the library's axes, and hold a
// bool as a byte, so that arrays of them are passed without copying. The library assigns them.
#pragma warning disable 169, 414, 649

namespace Handfast
{
    /// <summary>Something that a hand can hold. The default is nothing.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Target
    {
        private ulong id;
        private TargetKind kind;
        private int joint;

        /// <summary>The player or the object.</summary>
        public ulong Id => id;

        /// <summary>Which of those it is.</summary>
        public TargetKind Kind => kind;

        /// <summary>The part of a player's body.</summary>
        public BodyBone Bone => BodyPose.Bones[joint];

        /// <summary>A part of a player's body, other than a finger.</summary>
        public static Target OnBody(ulong player, BodyBone bone) =>
            new Target { id = player, kind = TargetKind.Body, joint = BodyPose.JointOf(bone) };

        /// <summary>An object.</summary>
        public static Target OnObject(ulong id) => new Target { id = id, kind = TargetKind.Object };
    }

    /// <summary>One tracker in one frame.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Tracker
    {
        private Role role;
        private Isometry pose;

        /// <summary>A tracker at <paramref name="pose"/>, in the tracking space.</summary>
        public Tracker(Role role, Isometry pose)
        {
            // Unity mirrors a device's own Z, and we mirror X. The two differ by half a turn.
            bool isDevice = role == Role.Headset || role == Role.LeftController || role == Role.RightController;
            if (isDevice) pose.Rotation *= Quat.HalfTurn;
            this.role = role;
            this.pose = pose.Mirrored;
        }
    }

    /// <summary>What a hand does to what, on this screen.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Hold
    {
        /// <summary>What it is drawn to, touches or holds.</summary>
        public readonly Target Target;

        /// <summary>Which of those it does.</summary>
        public readonly HoldKind Kind;

        /// <summary>How it is drawn, if it is joined to another hand.</summary>
        public readonly Clasp Clasp;
    }

    /// <summary>Someone in the room.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Player
    {
        /// <summary>Who it is.</summary>
        public readonly ulong Id;

        /// <summary>What the left hand does.</summary>
        public readonly Hold LeftHold;

        /// <summary>What the right hand does.</summary>
        public readonly Hold RightHold;

        /// <summary>How old their pose is, in seconds. Delay their voice to this.</summary>
        public readonly float Delay;

        private byte shown, blocked, recording, wearsTakenAvatar;

        /// <summary>Whether there is a pose to draw. A spectator or a blocked player has none.</summary>
        public bool IsShown => shown != 0;

        /// <summary>Whether this player has blocked them.</summary>
        public bool IsBlocked => blocked != 0;

        /// <summary>Whether they say that they are recording the room. Tell your user.</summary>
        public bool IsRecording => recording != 0;

        /// <summary>Whether they still wear what <see cref="Peer.TakeAvatar"/> last gave for them.</summary>
        public bool WearsTakenAvatar => wearsTakenAvatar != 0;
    }

    /// <summary>Something that happened. <c>HfEventKind</c> in handfast.h says which members count.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct PeerEvent
    {
        /// <summary>Whom it is about.</summary>
        public readonly ulong Player;

        /// <summary>What is held, or the object that it is about.</summary>
        public readonly Target Target;

        /// <summary>What happened.</summary>
        public readonly EventKind Kind;

        /// <summary>Which hand.</summary>
        public readonly Side Side;

        /// <summary>Why a hold ended.</summary>
        public readonly Release Reason;

        /// <summary>The part of a body that was grabbed, refused or touched.</summary>
        public readonly Part Part;

        private Vec3 velocity, spin;

        /// <summary>Of an object that is let go, in metres a second.</summary>
        public Vec3 Velocity => velocity.Mirrored;

        /// <summary>Its angular velocity, in radians a second.</summary>
        public Vec3 Spin => spin.MirroredAxis;
    }

    /// <summary>Describes the bytes of a packet or message.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Envelope
    {
        /// <summary>Whom a packet is for, or who sent a message.</summary>
        public readonly ulong Player;

        /// <summary>How many bytes there are.</summary>
        public readonly int Length;

        private byte reliable;

        /// <summary>Whether a packet needs a reliable, ordered channel.</summary>
        public bool IsReliable => reliable != 0;
    }

    /// <summary>What the last step asks of the controllers and the tracking origin.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Feedback
    {
        /// <summary>How hard the left controller should vibrate, from 0 to 1.</summary>
        public readonly float LeftHaptics;

        /// <summary>The same for the right one.</summary>
        public readonly float RightHaptics;

        /// <summary>How strongly the left hand is drawn to something, from 0 to 1.</summary>
        public readonly float LeftMagnetization;

        /// <summary>The same for the right one.</summary>
        public readonly float RightMagnetization;

        private Vec3 originShift;
        private byte climbing;

        /// <summary>What to add to the origin before the next step: for climbing, or else for being led.</summary>
        public Vec3 OriginShift => originShift.Mirrored;

        /// <summary>Whether the player hangs from a climbable hold, so that gravity should wait.</summary>
        public bool IsClimbing => climbing != 0;
    }

    /// <summary>What an application may tune. Read a peer's, change some, and set them again.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct PeerSettings
    {
        /// <summary>How holds are drawn.</summary>
        public Magnet Magnet;

        /// <summary>The own hand lets go of a target that is this many metres beyond its reach...</summary>
        public float ReleaseDistance;

        /// <summary>...for this many seconds and a round trip, unless you named the target.</summary>
        public float ReleaseAfter;

        /// <summary>The most metres that a walking partner is drawn ahead of their base pose.</summary>
        public float LongestPrediction;

        /// <summary>The most metres that a partner who holds on is moved beyond that.</summary>
        public float LongestPlacement;

        /// <summary>The fastest that a partner may lead this player, in metres a second. By default nobody may.</summary>
        public float PullSpeed;

        /// <summary>The magnetization at which a hand counts as magnetized, from 0 to 1.</summary>
        public float Threshold;

        /// <summary>The height of the floor in the tracking space.</summary>
        public float Floor;

        private byte shakeGesture;

        /// <summary>Whether shaking the open hand hard frees it from whoever holds it.</summary>
        public bool ShakeGesture
        {
            get { return shakeGesture != 0; }
            set { shakeGesture = Native.Flag(value); }
        }
    }

    /// <summary>Everything within a radius of a segment, in a bone's frame.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct BoneCapsule
    {
        private Vec3 start, end;

        /// <summary>In metres. It may be 0.</summary>
        public readonly float Radius;

        /// <summary>One end of the segment.</summary>
        public Vec3 Start => start.Mirrored;

        /// <summary>The other end.</summary>
        public Vec3 End => end.Mirrored;
    }
}
