using System;
using System.Collections.Generic;
using static Handfast.Native;

namespace Handfast
{
    /// <summary>Converts between a <see cref="BodyPose"/> and the transforms of a humanoid model.</summary>
    public sealed class Humanoid : IDisposable
    {
        private readonly List<BodyBone> bones = new List<BodyBone>();
        private readonly List<Quat> restRotations = new List<Quat>();

        /// <summary>Measures a model that stands in its T-pose at the origin, facing +Z. One that does not is refused.</summary>
        /// <param name="transformOf">The world pose of a bone's transform, or null if the model lacks it.</param>
        public Humanoid(Func<BodyBone, Isometry?> transformOf)
        {
            Required(transformOf, nameof(transformOf));
            var joints = new Dictionary<BodyBone, Vec3>();
            foreach (BodyBone bone in BodyPose.Bones)
            {
                Isometry? rest = transformOf(bone);
                if (rest == null) continue;
                bones.Add(bone);
                restRotations.Add(rest.Value.Rotation);
                if (BodyPose.JointOf(bone) < BodyPose.BoneCount) joints[bone] = rest.Value.Position;
            }
            Body = AvatarBody.FromJoints(joints);
        }

        /// <summary>The model's proportions.</summary>
        public AvatarBody Body { get; }

        /// <summary>Gives each of the model's bones the world pose of its transform, parents first.</summary>
        public void Write(BodyPose pose, Action<BodyBone, Isometry> setTransform)
        {
            Required(pose, nameof(pose));
            Required(setTransform, nameof(setTransform));
            for (int index = 0; index < bones.Count; index++)
            {
                Isometry joint = pose[bones[index]];
                setTransform(bones[index], new Isometry(joint.Position, joint.Rotation * restRotations[index]));
            }
        }

        /// <summary>Fills <paramref name="pose"/> from the transforms, as your animation or IK has left them.</summary>
        public void Read(Func<BodyBone, Isometry> transformOf, BodyPose pose)
        {
            Required(transformOf, nameof(transformOf));
            Required(pose, nameof(pose));
            for (int index = 0; index < bones.Count; index++)
            {
                Isometry transform = transformOf(bones[index]);
                pose[bones[index]] = new Isometry(transform.Position, transform.Rotation * restRotations[index].Inverse);
            }
        }

        /// <summary>Frees <see cref="Body"/>.</summary>
        public void Dispose() => Body.Dispose();
    }
}
