using System;
using static Handfast.Native;

namespace Handfast
{
    /// <summary>
    /// One player's view of a room: what a <see cref="Peer"/> and an <see cref="Overlay"/> have in common. One thread
    /// at a time may use it. A call that throws <see cref="HandfastException"/> has changed nothing.
    /// </summary>
    public abstract class PeerBase : IDisposable
    {
        /// <summary>No packet has more bytes.</summary>
        public const int MaxPacket = 17408;

        internal readonly PeerHandle Handle;
        private Player[] players = new Player[8];

        internal PeerBase(PeerHandle handle)
        {
            Handle = handle;
            Check(hf_peer_id(handle, out ulong id));
            Id = id;
            Objects = new Objects(handle);
        }

        /// <summary>This player's id.</summary>
        public ulong Id { get; }

        /// <summary>The objects, as this screen shows them.</summary>
        public Objects Objects { get; }

        /// <summary>What may be tuned, at any time.</summary>
        public PeerSettings Settings
        {
            get
            {
                Check(hf_peer_settings(Handle, out PeerSettings settings));
                return settings;
            }
            set { Check(hf_peer_set_settings(Handle, ref value)); }
        }

        /// <summary>What the hands feel, and how they move the player.</summary>
        public Feedback Feedback
        {
            get
            {
                Check(hf_peer_feedback(Handle, out Feedback feedback));
                return feedback;
            }
        }

        /// <summary>The text of the event that was taken last, for the user. Most have an empty one.</summary>
        public string EventText =>
            Text((byte[] text, UIntPtr capacity, out UIntPtr length) => hf_peer_event_text(Handle, text, capacity, out length));

        /// <summary>Runs one frame, in seconds on a clock that never goes back. Inputs stay until they are set again.</summary>
        public void Step(double now) => Check(hf_peer_step(Handle, now));

        /// <summary>Takes the next event of the last step.</summary>
        public bool NextEvent(out PeerEvent next) => Check(hf_peer_next_event(Handle, out next));

        /// <summary>Opens or closes a hand.</summary>
        /// <param name="side">Which one.</param>
        /// <param name="grip">Whether it is closed.</param>
        /// <param name="target">What it takes, at any distance. Without one, it takes what it is nearest to.</param>
        /// <param name="slide">Whether it moves over what it holds.</param>
        /// <param name="clasp">How it holds a hand. Without one, that follows from how the two meet.</param>
        /// <param name="spot">Where on the target, in its frame.</param>
        public void SetHand(
            Side side, bool grip, Target target = default(Target), bool slide = false, Clasp clasp = Clasp.None,
            Vec3? spot = null)
        {
            var hand = new RawHand
            {
                Target = target,
                Spot = spot.GetValueOrDefault().Mirrored,
                Clasp = clasp,
                Grip = Flag(grip),
                Slide = Flag(slide),
                HasSpot = Flag(spot != null),
            };
            Check(hf_peer_set_hand(Handle, side, ref hand));
        }

        /// <summary>Five curls, thumb first, from 0 for straight to 1 for a fist.</summary>
        public void SetFingers(Side side, float[] curls) => Check(hf_peer_set_fingers(Handle, side, curls, Length(curls)));

        /// <summary>Tells that your transport has a link to a player. Until then their packets are dropped.</summary>
        public void Connected(ulong player) => Check(hf_peer_connected(Handle, player));

        /// <summary>Tells that the link to a player has closed.</summary>
        public void Disconnected(ulong player) => Check(hf_peer_disconnected(Handle, player));

        /// <summary>Takes in a packet that your transport vouches is from that player. Nothing in it is trusted.</summary>
        public void Receive(double now, ulong from, byte[] packet, int length) =>
            Check(hf_peer_receive(Handle, now, from, packet, Length(packet, length)));

        /// <summary>Takes the next packet to send, into a buffer of <see cref="MaxPacket"/> bytes.</summary>
        public bool NextPacket(byte[] buffer, out Envelope envelope) =>
            Check(hf_peer_next_packet(Handle, out envelope, buffer, Length(buffer)));

        /// <summary>Everyone in the room, this player first. The list is valid until the next call.</summary>
        public ArraySegment<Player> Players()
        {
            Status status;
            UIntPtr count;
            do status = hf_peer_players(Handle, players, Length(players), out count);
            while (Grew(status, ref players, count));
            return new ArraySegment<Player>(players, 0, (int)count);
        }

        /// <summary>Fills <paramref name="pose"/> with a player's, in world space. False if they are not shown.</summary>
        public bool GetPose(ulong player, BodyPose pose, Layer layer = Layer.Shown) =>
            Check(hf_peer_pose(Handle, player, layer, Required(pose, nameof(pose)).Joints, Length(pose.Joints)));

        /// <summary>Tells whether you draw a player. Contact is not solved for those whom you do not.</summary>
        public void SetVisible(ulong player, bool visible) => Check(hf_peer_set_visible(Handle, player, Flag(visible)));

        /// <summary>Sets the parts that anyone may hold, at first the hands, and those that they may also touch.</summary>
        public void AllowAnyone(Part hold, Part touch = Part.None) => Check(hf_peer_allow_anyone(Handle, hold, touch));

        /// <summary>Gives one player a rule of their own, wider or narrower than anyone's.</summary>
        public void AllowPlayer(ulong player, Part hold, Part touch = Part.None) =>
            Check(hf_peer_allow_player(Handle, player, hold, touch));

        /// <summary>Takes a player's own rule away.</summary>
        public void ForgetRule(ulong player) => Check(hf_peer_forget_rule(Handle, player));

        /// <summary>A blocked player may touch nothing, is not shown, and gets no motion or avatar.</summary>
        public void SetBlocked(ulong player, bool blocked) => Check(hf_peer_set_blocked(Handle, player, Flag(blocked)));

        /// <summary>Ends every hold on this player.</summary>
        public void ShakeOff() => Check(hf_peer_shake_off(Handle));

        /// <summary>Frees it.</summary>
        public void Dispose() => Handle.Dispose();
    }
}
