using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Handfast
{
    internal sealed class PeerHandle : SafeHandle
    {
        public PeerHandle() : base(IntPtr.Zero, true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            Native.hf_peer_free(handle);
            return true;
        }
    }

    internal sealed class AvatarHandle : SafeHandle
    {
        public AvatarHandle() : base(IntPtr.Zero, true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            Native.hf_avatar_free(handle);
            return true;
        }
    }

    // Passing arguments to the library, and taking its results.
    internal static partial class Native
    {
        private const uint InterfaceVersion = 1;

        static Native()
        {
            if (hf_interface_version() != InterfaceVersion)
                throw new HandfastException(Status.Unsupported, $"{Library} is from another version of this package");
        }

        public delegate Status BufferCall(byte[] buffer, UIntPtr capacity, out UIntPtr length);

        // False if the call had nothing to give.
        public static bool Check(Status status)
        {
            if (status < 0) throw new HandfastException(status, Marshal.PtrToStringUTF8(hf_error_message()));
            return status == Status.Ok;
        }

        public static T Required<T>(T argument, string name) where T : class
        {
            if (argument == null) throw new HandfastException(Status.NullPointer, $"`{name}` is null");
            return argument;
        }

        public static byte Flag(bool value) => value ? (byte)1 : (byte)0;

        public static byte[] Utf8(string text) => text == null ? null : Encoding.UTF8.GetBytes(text + "\0");

        public static UIntPtr Length(Array array) => (UIntPtr)(array?.Length ?? 0);

        public static UIntPtr Length(Array array, int count)
        {
            if (count >= 0 && count <= (int)Length(array)) return (UIntPtr)count;
            throw new HandfastException(Status.ShortBuffer, $"an array of {Length(array)} does not hold {count}");
        }

        // Whether the call must be made again, now that the buffer has room for the count and a text's zero.
        public static bool Grew<T>(Status status, ref T[] buffer, UIntPtr count)
        {
            if (status == Status.ShortBuffer) buffer = new T[(int)count + 1];
            else Check(status);
            return status == Status.ShortBuffer;
        }

        public static byte[] Bytes(BufferCall call)
        {
            var buffer = new byte[256];
            Status status;
            UIntPtr length;
            do status = call(buffer, Length(buffer), out length);
            while (Grew(status, ref buffer, length));
            Array.Resize(ref buffer, (int)length);
            return buffer;
        }

        public static string Text(BufferCall call) => Encoding.UTF8.GetString(Bytes(call));
    }
}
