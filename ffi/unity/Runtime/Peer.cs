using System;
using static Handfast.Native;

namespace Handfast
{
    /// <summary>
    /// One player's end of a room. Each frame: pass on what arrived, set the input, step, send the packets, draw
    /// the poses and read the events. The player has no body until they are given trackers or a pose.
    /// </summary>
    public sealed class Peer : PeerBase
    {
        /// <summary>No message has more bytes. An unreliable one may have 900.</summary>
        public const int MaxMessage = 65536;

        /// <summary>How many weights a face has.</summary>
        public const int ExpressionCount = 16;

        /// <summary>A player whose packets you carry. A <paramref name="run"/> above 0 makes a simulation repeat.</summary>
        public Peer(ulong id, string name, AvatarBody body, ushort run = 0) : base(Create(id, name, body, run)) { }

        private Peer(PeerHandle handle) : base(handle) { }

        /// <summary>
        /// Starts to join a room, such as <c>ws://127.0.0.1:3536/salsa</c>. Each step then receives and sends. It
        /// needs a library that was built with <c>--features transport</c>.
        /// </summary>
        /// <param name="address">The invitation.</param>
        /// <param name="name">What the others call this player.</param>
        /// <param name="body">Their proportions.</param>
        /// <param name="identityFile">Keeps the player's key, and is made on first use. By default, the user's.</param>
        /// <param name="authorityFile">PEM certificates to trust in place of the public ones.</param>
        public static Peer Join(string address, string name, AvatarBody body, string identityFile = null, string authorityFile = null)
        {
            Check(hf_peer_join(Utf8(address), Utf8(identityFile), Utf8(authorityFile), Utf8(name), Required(body, nameof(body)).Handle, out PeerHandle handle));
            return new Peer(handle);
        }

        /// <summary>Has the body solved from these. One that is left out fades to an estimate.</summary>
        public void SetTrackers(params Tracker[] trackers) => SetTrackers(trackers, Required(trackers, nameof(trackers)).Length);

        /// <summary>The same for the first <paramref name="count"/> of an array that you keep.</summary>
        public void SetTrackers(Tracker[] trackers, int count) =>
            Check(hf_peer_set_trackers(Handle, trackers, Length(trackers, count)));

        /// <summary>Sets a body that you have posed, in the tracking space. Its fingers are not read.</summary>
        public void SetPose(BodyPose pose) => Check(hf_peer_set_pose(Handle, Required(pose, nameof(pose)).Joints, Length(pose.Joints)));

        /// <summary>Takes the body away: the player watches, and is not seen.</summary>
        public void ClearBody() => Check(hf_peer_clear_body(Handle));

        /// <summary>Places the tracking space in the world. After a teleport, others see a cut, and holds end.</summary>
        public void SetOrigin(Isometry origin, bool teleport = false)
        {
            origin = origin.Mirrored;
            Check(hf_peer_set_origin(Handle, ref origin, Flag(teleport)));
        }

        /// <summary>Sets the face: a weight from 0 to 1 for each <see cref="Expression"/>.</summary>
        public void SetExpressions(float[] weights) => Check(hf_peer_set_expressions(Handle, weights, Length(weights)));

        /// <summary>Fills <paramref name="weights"/> with a player's face. False if they are not shown.</summary>
        public bool GetExpressions(ulong player, float[] weights) =>
            Check(hf_peer_expressions(Handle, player, weights, Length(weights)));

        /// <summary>Changes this player's name, for everyone.</summary>
        public void SetName(string name) => Check(hf_peer_set_name(Handle, Utf8(name)));

        /// <summary>Tells everyone, also those who join later, whether this player records the room.</summary>
        public void SetRecording(bool recording) => Check(hf_peer_set_recording(Handle, Flag(recording)));

        /// <summary>At first, a tracker that leaps, freezes or shakes is caught. Switch that off if a mouse or a script moves them.</summary>
        public void SetGlitchGuard(bool on) => Check(hf_peer_set_glitch_guard(Handle, Flag(on)));

        /// <summary>What a player calls themselves. It proves nothing. Show it with rich text turned off.</summary>
        public string NameOf(ulong player) =>
            Text((byte[] text, UIntPtr capacity, out UIntPtr length) => hf_peer_player_name(Handle, player, text, capacity, out length));

        /// <summary>A new body that has a player's present proportions and no model.</summary>
        public AvatarBody BodyOf(ulong player)
        {
            Check(hf_peer_player_body(Handle, player, out AvatarHandle body));
            return new AvatarBody(body);
        }

        /// <summary>Changes the player's body. Others see the mannequin in its proportions, and get no file.</summary>
        public void SetAvatar(AvatarBody body) => Check(hf_peer_set_avatar(Handle, Required(body, nameof(body)).Handle));

        /// <summary>Also offers everyone its file. If it has a question, the wearer must have confirmed.</summary>
        public void ShareAvatar(AvatarBody body, bool confirmed = false) =>
            Check(hf_peer_share_avatar(Handle, Required(body, nameof(body)).Handle, Flag(confirmed)));

        /// <summary>Answers <see cref="EventKind.AvatarOffered"/>.</summary>
        public void AnswerAvatar(ulong player, bool fetch) => Check(hf_peer_answer_avatar(Handle, player, Flag(fetch)));

        /// <summary>The avatar that has arrived from a player, or null. It throws for one that is broken or over budget.</summary>
        public AvatarBody TakeAvatar(ulong player) =>
            Check(hf_peer_take_avatar(Handle, player, out AvatarHandle body)) ? new AvatarBody(body) : null;

        /// <summary>Sends a message of your own to one player, or to all who are in the room.</summary>
        public void SendMessage(byte[] message, ulong? to = null, bool reliable = true)
        {
            ulong[] recipient = to == null ? null : new[] { to.Value };
            Check(hf_peer_send_message(Handle, recipient, Flag(reliable), Required(message, nameof(message)), Length(message)));
        }

        /// <summary>Takes the next message that has come, from a blocked player too.</summary>
        public bool NextMessage(byte[] buffer, out Envelope envelope) =>
            Check(hf_peer_next_message(Handle, out envelope, buffer, Length(buffer)));

        /// <summary>Says goodbye, which in a room that was joined takes up to a second.</summary>
        public void Leave() => Check(hf_peer_leave(Handle));

        private static PeerHandle Create(ulong id, string name, AvatarBody body, ushort run)
        {
            Check(hf_peer_new(id, Utf8(name), Required(body, nameof(body)).Handle, run, out PeerHandle handle));
            return handle;
        }
    }
}
