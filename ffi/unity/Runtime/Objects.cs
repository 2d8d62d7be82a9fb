using System;
using System.Runtime.InteropServices;
using static Handfast.Native;

// The library assigns the fields.
#pragma warning disable 649

namespace Handfast
{
    /// <summary>What an object is. Start from <see cref="Default"/>.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct ObjectKind
    {
        /// <summary>Its form.</summary>
        public Shape Shape;

        /// <summary>A sphere's radius is X. A capsule has the radius X and the length Y. A plane is X by Z.</summary>
        public Vec3 Size;

        /// <summary>How far from its surface it attracts an open hand, in metres.</summary>
        public float Range;

        /// <summary>Its weight against other attractors.</summary>
        public float Strength;

        /// <summary>What a second player's grab does.</summary>
        public Sharing Sharing;

        /// <summary>Who decides where it is.</summary>
        public Ownership Ownership;

        private byte movable, climbable, physics;

        /// <summary>A movable ball with a radius of 5 cm.</summary>
        public static ObjectKind Default
        {
            get
            {
                Check(hf_object_defaults(out ObjectKind kind));
                return kind;
            }
        }

        /// <summary>Whether it follows the hand. Otherwise the hand follows it.</summary>
        public bool IsMovable { get { return movable != 0; } set { movable = Flag(value); } }

        /// <summary>Whether a hand on it, if it is fixed, moves the player.</summary>
        public bool IsClimbable { get { return climbable != 0; } set { climbable = Flag(value); } }

        /// <summary>Whether your physics moves it once it is let go.</summary>
        public bool HasPhysics { get { return physics != 0; } set { physics = Flag(value); } }
    }

    /// <summary>An object as this screen shows it.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct ObjectState
    {
        /// <summary>Which one.</summary>
        public readonly ulong Id;

        private ulong owner;

        /// <summary>What it is.</summary>
        public readonly ObjectKind Kind;

        private RawMotion motion;

        /// <summary>How large to draw it: 1, unless two hands have stretched it.</summary>
        public readonly float Scale;

        private byte owned, held, simulated;

        /// <summary>Nobody, until it is first grabbed or claimed.</summary>
        public ulong? Owner => owned != 0 ? owner : (ulong?)null;

        /// <summary>Where to draw it, in world space.</summary>
        public Isometry Pose => motion.Pose.Mirrored;

        /// <summary>In metres a second, while it <see cref="IsSimulated"/>.</summary>
        public Vec3 Velocity => motion.Velocity.Mirrored;

        /// <summary>In radians a second, while it <see cref="IsSimulated"/>.</summary>
        public Vec3 Spin => motion.Spin.MirroredAxis;

        /// <summary>Whether anyone's closed hand is on it.</summary>
        public bool IsHeld => held != 0;

        /// <summary>Whether it is your physics that should <see cref="Objects.Move"/> it now.</summary>
        public bool IsSimulated => simulated != 0;
    }

    /// <summary>Things that hands hold, other than bodies.</summary>
    public sealed class Objects
    {
        private readonly PeerHandle peer;
        private ObjectState[] states = new ObjectState[16];

        internal Objects(PeerHandle peer) { this.peer = peer; }

        /// <summary>Adds a part of the world, which every peer adds with the same id and pose.</summary>
        public void Add(ulong id, ObjectKind kind, Isometry pose, string label = null)
        {
            pose = pose.Mirrored;
            Check(hf_peer_add_object(peer, id, ref kind, Utf8(label), ref pose));
        }

        /// <summary>Makes a new object for everyone, also for those who join later, and returns its id.</summary>
        public ulong Spawn(ObjectKind kind, Isometry pose, string label = null)
        {
            pose = pose.Mirrored;
            Check(hf_peer_spawn_object(peer, ref kind, Utf8(label), ref pose, out ulong id));
            return id;
        }

        /// <summary>Removes an added object from this peer, or deletes a spawned one for everyone.</summary>
        public void Remove(ulong id) => Check(hf_peer_remove_object(peer, id));

        /// <summary>Moves an object that is ours and in nobody's hand, or a fixed part of the world.</summary>
        public void Move(ulong id, Isometry pose, Vec3 velocity = default(Vec3), Vec3 spin = default(Vec3))
        {
            var motion = new RawMotion { Pose = pose.Mirrored, Velocity = velocity.Mirrored, Spin = spin.MirroredAxis };
            Check(hf_peer_move_object(peer, id, ref motion));
        }

        /// <summary>Makes an object ours without a hand, as when a ball of ours strikes it.</summary>
        public void Claim(ulong id) => Check(hf_peer_claim_object(peer, id));

        /// <summary>Names the player who grants objects. Name the same one on every peer.</summary>
        public void SetAuthority(ulong player) => Check(hf_peer_set_authority(peer, player));

        /// <summary>Every object, in order of id. The list is valid until the next call.</summary>
        public ArraySegment<ObjectState> List()
        {
            Status status;
            UIntPtr count;
            do status = hf_peer_objects(peer, states, Length(states), out count);
            while (Grew(status, ref states, count));
            return new ArraySegment<ObjectState>(states, 0, (int)count);
        }

        /// <summary>An object's label. That of a spawned object is another player's text.</summary>
        public string Label(ulong id) =>
            Text((byte[] text, UIntPtr capacity, out UIntPtr length) => hf_peer_object_label(peer, id, text, capacity, out length));
    }
}
