using System;
using System.Collections.Generic;
using static Handfast.BodyBone;

namespace Handfast
{
    /// <summary>
    /// The pose of every bone, in one space. A rotation is the identity in a T-pose that faces +Z with the palms
    /// down. <see cref="Humanoid"/> turns that into the rotations of a model's own transforms.
    /// </summary>
    public sealed class BodyPose
    {
        internal const int BoneCount = 22, JointCount = 54;

        // In the order of HfJoint, where the two palms follow.
        private static readonly BodyBone[] Order =
        {
            Hips, Spine, Chest, UpperChest, Neck, Head, LeftShoulder, LeftUpperArm, LeftLowerArm, LeftHand,
            RightShoulder, RightUpperArm, RightLowerArm, RightHand, LeftUpperLeg, LeftLowerLeg, LeftFoot, LeftToes,
            RightUpperLeg, RightLowerLeg, RightFoot, RightToes, LeftThumbProximal, LeftThumbIntermediate,
            LeftThumbDistal, LeftIndexProximal, LeftIndexIntermediate, LeftIndexDistal, LeftMiddleProximal,
            LeftMiddleIntermediate, LeftMiddleDistal, LeftRingProximal, LeftRingIntermediate, LeftRingDistal,
            LeftLittleProximal, LeftLittleIntermediate, LeftLittleDistal, RightThumbProximal,
            RightThumbIntermediate, RightThumbDistal, RightIndexProximal, RightIndexIntermediate, RightIndexDistal,
            RightMiddleProximal, RightMiddleIntermediate, RightMiddleDistal, RightRingProximal,
            RightRingIntermediate, RightRingDistal, RightLittleProximal, RightLittleIntermediate, RightLittleDistal,
        };

        private static readonly int[] JointOfBone = Invert(Order);

        // In the library's axes.
        internal readonly Isometry[] Joints = new Isometry[JointCount];

        /// <summary>Every bone, parents before their children.</summary>
        public static IReadOnlyList<BodyBone> Bones => Order;

        /// <summary>A bone's joint and rotation.</summary>
        public Isometry this[BodyBone bone]
        {
            get { return Joints[JointOf(bone)].Mirrored; }
            set { Joints[JointOf(bone)] = value.Mirrored; }
        }

        /// <summary>The middle of a palm's skin, turned like the hand: it faces its -Y.</summary>
        public Isometry Palm(Side side)
        {
            if (side != Side.Left && side != Side.Right) throw new HandfastException(Status.InvalidArgument, $"{side} is no side");
            return Joints[Order.Length + (int)side].Mirrored;
        }

        internal static int JointOf(BodyBone bone)
        {
            int joint = (uint)bone < JointOfBone.Length ? JointOfBone[(int)bone] : -1;
            if (joint < 0) throw new HandfastException(Status.InvalidArgument, $"bone {bone} is not posed");
            return joint;
        }

        private static int[] Invert(BodyBone[] order)
        {
            var joints = new int[(int)UpperChest + 1];
            for (int bone = 0; bone < joints.Length; bone++) joints[bone] = Array.IndexOf(order, (BodyBone)bone);
            return joints;
        }
    }
}
