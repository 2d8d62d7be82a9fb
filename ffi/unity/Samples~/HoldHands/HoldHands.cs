using System;
using System.Collections.Generic;
using Handfast;

/// <summary>Two players take each other's hand through 500 ms of latency, while both of them sway.</summary>
public static class HoldHands
{
    private const int Rate = 90, Latency = Rate / 2;

    /// <summary>Prints the widest gap between the palms, and returns 1 if it is over 1 cm.</summary>
    public static int Main()
    {
        using (AvatarBody body = AvatarBody.Mannequin())
        using (Peer ada = new Peer(1, "Ada", body), ben = new Peer(2, "Ben", body))
        {
            // They stand face to face, 80 cm apart.
            ada.SetOrigin(Isometry.At(0, 0, -0.4f));
            ben.SetOrigin(new Isometry(new Vec3(0, 0, 0.4f), Quat.HalfTurn));
            Line[] lines = { new Line(ada, ben), new Line(ben, ada) };
            ada.SetHand(Side.Right, true, Target.OnBody(ben.Id, BodyBone.RightHand));
            ben.SetHand(Side.Right, true, Target.OnBody(ada.Id, BodyBone.RightHand));

            float without = 0, with = 0;
            for (int frame = 0; frame < 8 * Rate; frame++)
            {
                foreach (Peer peer in new[] { ada, ben })
                {
                    Track(peer, (float)frame / Rate);
                    peer.Step((double)frame / Rate);
                    // By then they have met, and the hands have closed.
                    if (frame < 4 * Rate) continue;
                    without = Math.Max(without, Gap(peer, Layer.Base));
                    with = Math.Max(with, Gap(peer, Layer.Shown));
                }
                foreach (Line line in lines) line.Carry(frame);
            }
            Console.WriteLine($"The widest gap between the palms: {with:F2} cm, and {without:F1} cm without Handfast.");
            return with <= 1 ? 0 : 1;
        }
    }

    // Stands in for a headset and two controllers. The right hand is held out, and swings.
    private static void Track(Peer peer, float seconds)
    {
        float swing = 0.12f * (float)Math.Sin(3 * seconds);
        peer.SetTrackers(
            new Tracker(Role.Headset, Isometry.At(0, 1.6f, 0.08f)),
            new Tracker(Role.LeftController, Isometry.At(-0.25f, 0.85f, 0.05f)),
            new Tracker(Role.RightController, Isometry.At(swing, 1.15f + swing, 0.38f)));
    }

    // Between the two right palms on one player's screen, in centimetres.
    private static float Gap(Peer screen, Layer layer)
    {
        BodyPose ada = new BodyPose(), ben = new BodyPose();
        if (!screen.GetPose(1, ada, layer) || !screen.GetPose(2, ben, layer)) return float.PositiveInfinity;
        return 100 * ada.Palm(Side.Right).Position.Distance(ben.Palm(Side.Right).Position);
    }

    // Stands in for the network, in one direction.
    private sealed class Line
    {
        private readonly Queue<KeyValuePair<int, byte[]>> inFlight = new Queue<KeyValuePair<int, byte[]>>();
        private readonly byte[] buffer = new byte[PeerBase.MaxPacket];
        private readonly Peer from, to;

        public Line(Peer from, Peer to)
        {
            this.from = from;
            this.to = to;
            from.Connected(to.Id);
        }

        public void Carry(int frame)
        {
            while (from.NextPacket(buffer, out Envelope envelope))
            {
                var packet = new byte[envelope.Length];
                Array.Copy(buffer, packet, packet.Length);
                inFlight.Enqueue(new KeyValuePair<int, byte[]>(frame + Latency, packet));
            }
            while (inFlight.Count > 0 && inFlight.Peek().Key <= frame)
            {
                byte[] packet = inFlight.Dequeue().Value;
                to.Receive((double)frame / Rate, from.Id, packet, packet.Length);
            }
        }
    }
}
