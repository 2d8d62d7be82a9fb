using static Handfast.Native;

namespace Handfast
{
    /// <summary>Contact for a host that replicates poses itself. Its packets carry only holds, consent and objects.</summary>
    public sealed class Overlay : PeerBase
    {
        /// <summary>The screen of the player <paramref name="id"/>.</summary>
        public Overlay(ulong id) : base(Create(id)) { }

        /// <summary>Sets the body of a player, this one or another, as the host shows it before contact.</summary>
        /// <param name="player">Whose it is.</param>
        /// <param name="body">Their proportions.</param>
        /// <param name="pose">In world space.</param>
        /// <param name="delay">How old the pose is, in seconds.</param>
        /// <param name="velocity">Of their movement by stick, in metres a second.</param>
        /// <param name="teleported">Whether the pose is the first after a teleport.</param>
        public void SetBody(
            ulong player, AvatarBody body, BodyPose pose, float delay = 0, Vec3 velocity = default(Vec3), bool teleported = false)
        {
            var movement = new RawMovement { Velocity = velocity.Mirrored, Delay = delay, Teleported = Flag(teleported) };
            Check(hf_overlay_set_body(Handle, player, Required(body, nameof(body)).Handle, Required(pose, nameof(pose)).Joints, Length(pose.Joints), ref movement));
        }

        private static PeerHandle Create(ulong id)
        {
            Check(hf_overlay_new(id, out PeerHandle handle));
            return handle;
        }
    }
}
