using System;
using System.Runtime.InteropServices;

// The library assigns some fields, and reads others.
#pragma warning disable 414, 649

namespace Handfast
{
    // The structs of handfast.h that only this package sees, in the library's axes.
    [StructLayout(LayoutKind.Sequential)]
    internal struct RawHand { public Target Target; public Vec3 Spot; public Clasp Clasp; public byte Grip, Slide, HasSpot; }

    [StructLayout(LayoutKind.Sequential)]
    internal struct RawRestJoint { public int Bone; public Vec3 Position; }

    [StructLayout(LayoutKind.Sequential)]
    internal struct RawMeasures { public float Height; public Vec3 Eye; }

    [StructLayout(LayoutKind.Sequential)]
    internal struct RawMovement { public Vec3 Velocity; public float Delay; public byte Teleported; }

    [StructLayout(LayoutKind.Sequential)]
    internal struct RawMotion { public Isometry Pose; public Vec3 Velocity, Spin; }

    // The functions of handfast.h. A 64-bit platform has only one calling convention, so none is named.
    internal static partial class Native
    {
        private const string Library = "handfast_ffi";

        [DllImport(Library)] public static extern uint hf_interface_version();
        [DllImport(Library)] public static extern IntPtr hf_error_message();

        [DllImport(Library)] public static extern Status hf_avatar_mannequin(out AvatarHandle avatar);
        [DllImport(Library)] public static extern Status hf_avatar_read(
            byte[] name, byte[] bytes, UIntPtr length, out AvatarHandle avatar);
        [DllImport(Library)] public static extern Status hf_avatar_from_joints(
            RawRestJoint[] joints, UIntPtr count, out AvatarHandle avatar);
        [DllImport(Library)] public static extern void hf_avatar_free(IntPtr avatar);
        [DllImport(Library)] public static extern Status hf_avatar_measures(
            AvatarHandle avatar, out RawMeasures measures);
        [DllImport(Library)] public static extern Status hf_avatar_rest(
            AvatarHandle avatar, [Out] Isometry[] poses, UIntPtr capacity);
        [DllImport(Library)] public static extern Status hf_avatar_capsules(
            AvatarHandle avatar, [Out] BoneCapsule[] capsules, UIntPtr capacity);
        [DllImport(Library)] public static extern Status hf_avatar_file(
            AvatarHandle avatar, [Out] byte[] bytes, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library)] public static extern Status hf_avatar_credit(
            AvatarHandle avatar, [Out] byte[] text, UIntPtr capacity, out UIntPtr length);
        [DllImport(Library)] public static extern Status hf_avatar_question(
            AvatarHandle avatar, [Out] byte[] text, UIntPtr capacity, out UIntPtr length);

        [DllImport(Library)] public static extern Status hf_peer_new(
            ulong id, byte[] name, AvatarHandle avatar, ushort run, out PeerHandle peer);
        [DllImport(Library)] public static extern Status hf_peer_join(
            byte[] address, byte[] identity, byte[] authority, byte[] name, AvatarHandle avatar, out PeerHandle peer);
        [DllImport(Library)] public static extern Status hf_overlay_new(ulong id, out PeerHandle peer);
        [DllImport(Library)] public static extern Status hf_overlay_set_body(
            PeerHandle peer, ulong player, AvatarHandle avatar, Isometry[] bones, UIntPtr count, ref RawMovement movement);
        [DllImport(Library)] public static extern void hf_peer_free(IntPtr peer);
        [DllImport(Library)] public static extern Status hf_peer_id(PeerHandle peer, out ulong id);
        [DllImport(Library)] public static extern Status hf_peer_step(PeerHandle peer, double now);
        [DllImport(Library)] public static extern Status hf_peer_leave(PeerHandle peer);
        [DllImport(Library)] public static extern Status hf_peer_settings(PeerHandle peer, out PeerSettings settings);
        [DllImport(Library)] public static extern Status hf_peer_set_settings(
            PeerHandle peer, ref PeerSettings settings);

        [DllImport(Library)] public static extern Status hf_peer_set_trackers(
            PeerHandle peer, Tracker[] trackers, UIntPtr count);
        [DllImport(Library)] public static extern Status hf_peer_set_pose(
            PeerHandle peer, Isometry[] bones, UIntPtr count);
        [DllImport(Library)] public static extern Status hf_peer_clear_body(PeerHandle peer);
        [DllImport(Library)] public static extern Status hf_peer_set_origin(
            PeerHandle peer, ref Isometry origin, byte teleport);
        [DllImport(Library)] public static extern Status hf_peer_set_hand(PeerHandle peer, Side side, ref RawHand hand);
        [DllImport(Library)] public static extern Status hf_peer_set_fingers(
            PeerHandle peer, Side side, float[] curls, UIntPtr count);
        [DllImport(Library)] public static extern Status hf_peer_set_expressions(
            PeerHandle peer, float[] expressions, UIntPtr count);
        [DllImport(Library)] public static extern Status hf_peer_set_name(PeerHandle peer, byte[] name);
        [DllImport(Library)] public static extern Status hf_peer_set_recording(PeerHandle peer, byte recording);
        [DllImport(Library)] public static extern Status hf_peer_set_glitch_guard(PeerHandle peer, byte on);

        [DllImport(Library)] public static extern Status hf_peer_players(
            PeerHandle peer, [Out] Player[] players, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library)] public static extern Status hf_peer_player_name(
            PeerHandle peer, ulong player, [Out] byte[] text, UIntPtr capacity, out UIntPtr length);
        [DllImport(Library)] public static extern Status hf_peer_pose(
            PeerHandle peer, ulong player, Layer layer, [Out] Isometry[] poses, UIntPtr capacity);
        [DllImport(Library)] public static extern Status hf_peer_expressions(
            PeerHandle peer, ulong player, [Out] float[] expressions, UIntPtr capacity);
        [DllImport(Library)] public static extern Status hf_peer_set_visible(
            PeerHandle peer, ulong player, byte visible);
        [DllImport(Library)] public static extern Status hf_peer_feedback(PeerHandle peer, out Feedback feedback);
        [DllImport(Library)] public static extern Status hf_peer_next_event(PeerHandle peer, out PeerEvent next);
        [DllImport(Library)] public static extern Status hf_peer_event_text(
            PeerHandle peer, [Out] byte[] text, UIntPtr capacity, out UIntPtr length);

        [DllImport(Library)] public static extern Status hf_peer_connected(PeerHandle peer, ulong player);
        [DllImport(Library)] public static extern Status hf_peer_disconnected(PeerHandle peer, ulong player);
        [DllImport(Library)] public static extern Status hf_peer_receive(
            PeerHandle peer, double now, ulong from, byte[] bytes, UIntPtr length);
        [DllImport(Library)] public static extern Status hf_peer_next_packet(
            PeerHandle peer, out Envelope envelope, [Out] byte[] bytes, UIntPtr capacity);
        [DllImport(Library)] public static extern Status hf_peer_send_message(
            PeerHandle peer, ulong[] to, byte reliable, byte[] bytes, UIntPtr length);
        [DllImport(Library)] public static extern Status hf_peer_next_message(
            PeerHandle peer, out Envelope envelope, [Out] byte[] bytes, UIntPtr capacity);

        [DllImport(Library)] public static extern Status hf_peer_allow_anyone(PeerHandle peer, Part hold, Part touch);
        [DllImport(Library)] public static extern Status hf_peer_allow_player(
            PeerHandle peer, ulong player, Part hold, Part touch);
        [DllImport(Library)] public static extern Status hf_peer_forget_rule(PeerHandle peer, ulong player);
        [DllImport(Library)] public static extern Status hf_peer_set_blocked(
            PeerHandle peer, ulong player, byte blocked);
        [DllImport(Library)] public static extern Status hf_peer_shake_off(PeerHandle peer);

        [DllImport(Library)] public static extern Status hf_peer_set_avatar(PeerHandle peer, AvatarHandle avatar);
        [DllImport(Library)] public static extern Status hf_peer_share_avatar(
            PeerHandle peer, AvatarHandle avatar, byte confirmed);
        [DllImport(Library)] public static extern Status hf_peer_answer_avatar(
            PeerHandle peer, ulong player, byte fetch);
        [DllImport(Library)] public static extern Status hf_peer_take_avatar(
            PeerHandle peer, ulong player, out AvatarHandle avatar);
        [DllImport(Library)] public static extern Status hf_peer_player_body(
            PeerHandle peer, ulong player, out AvatarHandle avatar);

        [DllImport(Library)] public static extern Status hf_object_defaults(out ObjectKind kind);
        [DllImport(Library)] public static extern Status hf_peer_add_object(
            PeerHandle peer, ulong id, ref ObjectKind kind, byte[] label, ref Isometry pose);
        [DllImport(Library)] public static extern Status hf_peer_spawn_object(
            PeerHandle peer, ref ObjectKind kind, byte[] label, ref Isometry pose, out ulong id);
        [DllImport(Library)] public static extern Status hf_peer_remove_object(PeerHandle peer, ulong id);
        [DllImport(Library)] public static extern Status hf_peer_move_object(
            PeerHandle peer, ulong id, ref RawMotion motion);
        [DllImport(Library)] public static extern Status hf_peer_claim_object(PeerHandle peer, ulong id);
        [DllImport(Library)] public static extern Status hf_peer_set_authority(PeerHandle peer, ulong player);
        [DllImport(Library)] public static extern Status hf_peer_objects(
            PeerHandle peer, [Out] ObjectState[] objects, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library)] public static extern Status hf_peer_object_label(
            PeerHandle peer, ulong id, [Out] byte[] text, UIntPtr capacity, out UIntPtr length);
    }
}
