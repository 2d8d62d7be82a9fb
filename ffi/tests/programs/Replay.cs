// Plays a script of ffi/tests/ffi/replay.rs, for two players: Replay.exe SCRIPT OUTPUT
// The files are right-handed, so it converts to Unity's axes and back by itself.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Handfast;

static class Replay
{
    static readonly BodyBone[] Tracked =
        { BodyBone.Head, BodyBone.LeftHand, BodyBone.RightHand, BodyBone.Hips, BodyBone.LeftFoot, BodyBone.RightFoot };

    static float[] Read(BinaryReader script, int count) =>
        Enumerable.Range(0, count).Select(_ => script.ReadSingle()).ToArray();

    static Isometry ReadPose(BinaryReader script)
    {
        float[] n = Read(script, 7);
        return new Isometry(new Vec3(-n[0], n[1], n[2]), new Quat(n[3], -n[4], -n[5], n[6]));
    }

    static void Write(BinaryWriter output, Isometry pose)
    {
        Vec3 p = pose.Position;
        Quat q = pose.Rotation;
        foreach (float number in new[] { -p.X, p.Y, p.Z, q.X, -q.Y, -q.Z, q.W }) output.Write(number);
    }

    static void SetInput(Peer peer, BinaryReader script)
    {
        peer.SetOrigin(ReadPose(script));
        var pose = new BodyPose();
        foreach (BodyBone bone in BodyPose.Bones.Take(22)) pose[bone] = ReadPose(script);
        if (peer.Id == 1) peer.SetPose(pose);
        else peer.SetTrackers(Tracked.Select((bone, role) => new Tracker((Role)role, pose[bone])).ToArray());
        peer.SetFingers(Side.Left, Read(script, 5));
        float[] held = Read(script, 2);
        if (held[0] > 0) peer.SetHand(Side.Left, true, Target.OnBody((ulong)held[0], BodyPose.Bones[(int)held[1]]));
    }

    static void Main(string[] paths)
    {
        var script = new BinaryReader(File.OpenRead(paths[0]));
        float[] header = Read(script, 3);
        Peer[] peers = { new Peer(1, "", AvatarBody.Mannequin(), 1), new Peer(2, "", AvatarBody.Mannequin(), 1) };
        var inboxes = peers.Select(_ => new Queue<Tuple<float, byte[]>>()).ToArray();
        var buffer = new byte[PeerBase.MaxPacket];
        foreach (Peer peer in peers) peer.Connected(3 - peer.Id);
        using (var output = new BinaryWriter(File.Create(paths[1])))
        {
            for (int frame = 0; frame < header[1]; frame++)
            {
                foreach (Peer peer in peers)
                {
                    var inbox = inboxes[peer.Id - 1];
                    while (inbox.Count > 0 && inbox.Peek().Item1 <= frame)
                        peer.Receive(frame / 90.0, 3 - peer.Id, inbox.Peek().Item2, inbox.Dequeue().Item2.Length);
                    SetInput(peer, script);
                    peer.Step(frame / 90.0);
                    while (peer.NextPacket(buffer, out Envelope packet))
                        inboxes[packet.Player - 1].Enqueue(Tuple.Create(frame + header[2], buffer.Take(packet.Length).ToArray()));
                }
                output.Write(0f);
                for (int shown = 0; shown < 4; shown++)
                {
                    var pose = new BodyPose();
                    peers[shown / 2].GetPose((ulong)shown % 2 + 1, pose);
                    foreach (BodyBone bone in BodyPose.Bones) Write(output, pose[bone]);
                    Write(output, pose.Palm(Side.Left));
                    Write(output, pose.Palm(Side.Right));
                }
            }
        }
    }
}
