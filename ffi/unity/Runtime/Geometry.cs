using System;
using System.Runtime.InteropServices;

namespace Handfast
{
    /// <summary>A point in metres, or a direction, in Unity's axes: left-handed, with +Y up.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Vec3
    {
        /// <summary>To the right.</summary>
        public float X;

        /// <summary>Up.</summary>
        public float Y;

        /// <summary>Forward.</summary>
        public float Z;

        /// <summary>From its components.</summary>
        public Vec3(float x, float y, float z) { X = x; Y = y; Z = z; }

        /// <summary>How far it is from <paramref name="other"/>.</summary>
        public float Distance(Vec3 other)
        {
            float x = X - other.X, y = Y - other.Y, z = Z - other.Z;
            return (float)Math.Sqrt(x * x + y * y + z * z);
        }

        // The library is right-handed. Mirroring X converts either way, and keeps an avatar facing +Z.
        internal Vec3 Mirrored => new Vec3(-X, Y, Z);

        internal Vec3 MirroredAxis => new Vec3(X, -Y, -Z);
    }

    /// <summary>A unit quaternion in Unity's axes.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Quat
    {
        /// <summary>As <c>Quaternion.x</c>.</summary>
        public float X;

        /// <summary>As <c>Quaternion.y</c>.</summary>
        public float Y;

        /// <summary>As <c>Quaternion.z</c>.</summary>
        public float Z;

        /// <summary>As <c>Quaternion.w</c>.</summary>
        public float W;

        /// <summary>From its components.</summary>
        public Quat(float x, float y, float z, float w) { X = x; Y = y; Z = z; W = w; }

        /// <summary>No rotation.</summary>
        public static Quat Identity => new Quat(0, 0, 0, 1);

        /// <summary>Half a turn about Y.</summary>
        public static Quat HalfTurn => new Quat(0, 1, 0, 0);

        /// <summary>The rotation that undoes this one.</summary>
        public Quat Inverse => new Quat(-X, -Y, -Z, W);

        /// <summary><paramref name="b"/> acts first.</summary>
        public static Quat operator *(Quat a, Quat b) => new Quat(
            a.W * b.X + a.X * b.W + a.Y * b.Z - a.Z * b.Y,
            a.W * b.Y - a.X * b.Z + a.Y * b.W + a.Z * b.X,
            a.W * b.Z + a.X * b.Y - a.Y * b.X + a.Z * b.W,
            a.W * b.W - a.X * b.X - a.Y * b.Y - a.Z * b.Z);

        internal Quat Mirrored => new Quat(X, -Y, -Z, W);
    }

    /// <summary>A position and a rotation in Unity's axes.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Isometry
    {
        /// <summary>In metres.</summary>
        public Vec3 Position;

        /// <summary>How it is turned.</summary>
        public Quat Rotation;

        /// <summary>At <paramref name="position"/>, and turned by <paramref name="rotation"/>.</summary>
        public Isometry(Vec3 position, Quat rotation) { Position = position; Rotation = rotation; }

        /// <summary>At this position, and unturned.</summary>
        public static Isometry At(float x, float y, float z) => new Isometry(new Vec3(x, y, z), Quat.Identity);

        internal Isometry Mirrored => new Isometry(Position.Mirrored, Rotation.Mirrored);
    }
}
