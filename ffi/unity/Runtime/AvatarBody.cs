using System;
using System.Collections.Generic;
using System.Linq;
using static Handfast.Native;

namespace Handfast
{
    /// <summary>A body: its proportions, and the file that it came from, if any.</summary>
    public sealed class AvatarBody : IDisposable
    {
        internal readonly AvatarHandle Handle;

        internal AvatarBody(AvatarHandle handle)
        {
            Handle = handle;
            Check(hf_avatar_measures(handle, out RawMeasures measures));
            Height = measures.Height;
            Eye = measures.Eye.Mirrored;
        }

        /// <summary>From the soles to the top of the head, in metres.</summary>
        public float Height { get; }

        /// <summary>The point between the eyes, in the head's frame.</summary>
        public Vec3 Eye { get; }

        /// <summary>"Title by Author (terms)", as far as the file says. Show it wherever the avatar is shown.</summary>
        public string Credit =>
            Text((byte[] text, UIntPtr capacity, out UIntPtr length) => hf_avatar_credit(Handle, text, capacity, out length));

        /// <summary>What to ask the wearer before it is shared; empty if anyone may wear it and pass it on.</summary>
        public string Question =>
            Text((byte[] text, UIntPtr capacity, out UIntPtr length) => hf_avatar_question(Handle, text, capacity, out length));

        /// <summary>The built-in body: an adult 1.73 m tall.</summary>
        public static AvatarBody Mannequin()
        {
            Check(hf_avatar_mannequin(out AvatarHandle handle));
            return new AvatarBody(handle);
        }

        /// <summary>Reads the contents of a VRM, GLB or BVH file. The name is for messages.</summary>
        public static AvatarBody Read(string name, byte[] file)
        {
            Check(hf_avatar_read(Utf8(name), file, Length(file), out AvatarHandle handle));
            return new AvatarBody(handle);
        }

        internal static AvatarBody FromJoints(Dictionary<BodyBone, Vec3> positions)
        {
            RawRestJoint[] joints = positions
                .Select(joint => new RawRestJoint { Bone = BodyPose.JointOf(joint.Key), Position = joint.Value.Mirrored })
                .ToArray();
            Check(hf_avatar_from_joints(joints, Length(joints), out AvatarHandle handle));
            return new AvatarBody(handle);
        }

        /// <summary>The T-pose, at the origin and facing +Z.</summary>
        public BodyPose Rest()
        {
            var pose = new BodyPose();
            Check(hf_avatar_rest(Handle, pose.Joints, Length(pose.Joints)));
            return pose;
        }

        /// <summary>The collision capsule of a bone, from which a mannequin can be drawn.</summary>
        public BoneCapsule Capsule(BodyBone bone)
        {
            var capsules = new BoneCapsule[BodyPose.JointCount];
            Check(hf_avatar_capsules(Handle, capsules, Length(capsules)));
            return capsules[BodyPose.JointOf(bone)];
        }

        /// <summary>One GLB that refers to no other file, for a loader such as UniVRM.</summary>
        public byte[] File() =>
            Bytes((byte[] bytes, UIntPtr capacity, out UIntPtr count) => hf_avatar_file(Handle, bytes, capacity, out count));

        /// <summary>Frees it. Peers that were given it keep what they need.</summary>
        public void Dispose() => Handle.Dispose();
    }
}
