// The C# package's own work: layouts, axes, humanoids and errors. Checks.exe AVATAR.vrm

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Handfast;

static class Checks
{
    static readonly AvatarBody Body = AvatarBody.Mannequin();
    static readonly byte[] Buffer = new byte[Peer.MaxMessage];
    static readonly List<PeerEvent> Events = new List<PeerEvent>();
    static double now;

    static void Assert(bool isTrue, string what)
    {
        if (!isTrue) throw new Exception("not true: " + what);
    }

    static void Near(Vec3 found, float x, float y, float z, float tolerance, string what) =>
        Assert(found.Distance(new Vec3(x, y, z)) < tolerance, $"{what}: {found.X}, {found.Y}, {found.Z}");

    static void Fails(Status status, string text, Action call)
    {
        try { call(); }
        catch (HandfastException error) when (error.Status == status && error.Message.Contains(text)) { return; }
        throw new Exception("no error: " + text);
    }

    static Vec3 Turned(Quat by, Vec3 vector)
    {
        Quat turned = by * new Quat(vector.X, vector.Y, vector.Z, 0) * by.Inverse;
        return new Vec3(turned.X, turned.Y, turned.Z);
    }

    // Plays two seconds, and keeps the first one's events.
    static void Play(PeerBase a, PeerBase b)
    {
        Events.Clear();
        for (double end = now + 2; now < end; now += 1 / 90.0)
        {
            foreach (PeerBase peer in new[] { a, b })
            {
                peer.Step(now);
                while (peer == a && a.NextEvent(out PeerEvent next)) Events.Add(next);
                while (peer.NextPacket(Buffer, out Envelope packet)) (peer == a ? b : a).Receive(now, peer.Id, Buffer, packet.Length);
            }
        }
    }

    static BodyPose Shown(PeerBase screen, ulong player)
    {
        var pose = new BodyPose();
        Assert(screen.GetPose(player, pose), "the player is shown");
        return pose;
    }

    static Peer Standing(ulong id, string name, Isometry origin)
    {
        var peer = new Peer(id, name, Body);
        peer.SetPose(Body.Rest());
        peer.SetOrigin(origin);
        peer.Connected(3 - id);
        return peer;
    }

    static void DevicesAreInUnitysAxes()
    {
        Near(Body.Rest()[BodyBone.LeftHand].Position, -0.72f, 1.4f, -0.015f, 1e-4f, "the left hand is at -X");
        Assert(Body.Capsule(BodyBone.LeftUpperArm).End.X < -0.2f, "the left arm's capsule runs along -X");
        Assert((int)BodyBone.UpperChest == 54 && (int)BodyBone.LeftHand == 17 && (int)BodyBone.RightThumbProximal == 39, "Unity's numbers");

        // A quarter turn to the right, with a controller held upright: its grip's +Z runs up the handle.
        var peer = new Peer(1, "", Body);
        var right = new Quat(0, 0.7071f, 0, 0.7071f);
        var upright = right * new Quat(-0.5f, 0, 0, 0.866f);
        peer.SetTrackers(
            new Tracker(Role.Headset, new Isometry(new Vec3(1, 1.6f, 2), right)),
            new Tracker(Role.RightController, new Isometry(new Vec3(1.35f, 1.2f, 1.8f), upright)));
        Play(peer, new Peer(2, "", Body));
        BodyPose pose = Shown(peer, 1);
        Near(Turned(pose[BodyBone.Head].Rotation, new Vec3(0, 0, 1)), 1, 0, 0, 0.01f, "the face looks along +X");
        Near(pose[BodyBone.Head].Position, 1 - Body.Eye.Z, 1.6f - Body.Eye.Y, 2, 0.01f, "the head is behind the eyes");
        Near(pose.Palm(Side.Right).Position, 1.35f, 1.2f, 1.8f, 0.04f, "the palm is on the controller");
        Near(Turned(pose.Palm(Side.Right).Rotation, new Vec3(0, -1, 0)), 0, 0, 1, 0.1f, "the palm faces the player's left");
        Near(Turned(pose.Palm(Side.Right).Rotation, new Vec3(1, 0, 0)), 1, 0, 0, 0.1f, "the fingers point ahead");
    }

    static void AHumanoidsOwnAxesAreKept()
    {
        // A rig without an upper chest or toes, each of whose bones rests at a rotation of its own.
        BodyPose rest = Body.Rest();
        var transforms = BodyPose.Bones.Except(new[] { BodyBone.UpperChest, BodyBone.LeftToes, BodyBone.RightToes }).ToDictionary(
            bone => bone,
            bone => new Isometry(rest[bone].Position, new Quat(0.6f * (float)Math.Sin((int)bone), 0.6f * (float)Math.Cos((int)bone), 0.8f, 0)));
        var tPose = new Dictionary<BodyBone, Isometry>(transforms);
        var humanoid = new Humanoid(bone => tPose.ContainsKey(bone) ? tPose[bone] : (Isometry?)null);
        var peer = new Peer(1, "", humanoid.Body);
        peer.SetTrackers(
            new Tracker(Role.Head, new Isometry(new Vec3(0.1f, 1.3f, 0.3f), new Quat(0.3f, 0.3f, 0, 0.905f))),
            new Tracker(Role.LeftPalm, Isometry.At(-0.2f, 1.1f, 0.6f)));
        Play(peer, new Peer(2, "", Body));
        BodyPose shown = Shown(peer, 1);
        humanoid.Write(shown, (bone, pose) => transforms[bone] = pose);

        // An engine puts each joint where its parent's rotation takes it.
        BodyBone[] chain = { BodyBone.Hips, BodyBone.Spine, BodyBone.Chest, BodyBone.LeftShoulder, BodyBone.LeftUpperArm, BodyBone.LeftLowerArm, BodyBone.LeftHand };
        Vec3 at = transforms[BodyBone.Hips].Position;
        for (int link = 1; link < chain.Length; link++)
        {
            Vec3 from = tPose[chain[link - 1]].Position, to = tPose[chain[link]].Position;
            Quat turn = transforms[chain[link - 1]].Rotation * tPose[chain[link - 1]].Rotation.Inverse;
            Vec3 step = Turned(turn, new Vec3(to.X - from.X, to.Y - from.Y, to.Z - from.Z));
            at = new Vec3(at.X + step.X, at.Y + step.Y, at.Z + step.Z);
        }
        Assert(at.Distance(shown[BodyBone.LeftHand].Position) < 0.001f, "the model's hand is where it is shown");

        var again = new BodyPose();
        humanoid.Read(bone => transforms[bone], again);
        peer.SetPose(again);
        Play(peer, new Peer(2, "", Body));
        Assert(Shown(peer, 1).Palm(Side.Left).Position.Distance(shown.Palm(Side.Left).Position) < 0.001f, "reading undoes writing");
        Fails(Status.BadAvatar, "has no hips", () => new Humanoid(_ => null));

        Func<Func<Vec3, Isometry>, Action> measured = place => () => new Humanoid(bone => place(rest[bone].Position));
        Fails(Status.BadAvatar, "shoulders are turned", measured(it => Isometry.At(-it.X, it.Y, -it.Z)));
        Fails(Status.BadAvatar, "shoulders are turned", measured(it => Isometry.At(it.Z, it.Y, -it.X)));
        Fails(Status.BadAvatar, "not on the floor", measured(it => Isometry.At(it.X, it.Y + 2, it.Z)));
        Fails(Status.BadAvatar, "not above the origin", measured(it => Isometry.At(it.X + 3, it.Y, it.Z)));
        measured(it => Isometry.At(0.2f * it.X, 0.2f * it.Y, 0.2f * it.Z))();
    }

    static void HoldsFollowConsent(Peer ada, Peer ben)
    {
        ada.SetHand(Side.Right, true, Target.OnBody(2, BodyBone.RightLowerArm));
        Play(ada, ben);
        PeerEvent refusal = Events.Single(it => it.Kind == EventKind.Refused);
        Assert(refusal.Side == Side.Right && refusal.Part == Part.Arms && refusal.Target.Id == 2 && refusal.Target.Bone == BodyBone.RightLowerArm, "the refusal");
        ben.AllowPlayer(1, Part.Hands | Part.Arms);
        Play(ada, ben);
        Player seen = ben.Players().Last();
        Assert(seen.Id == 1 && seen.IsShown && seen.RightHold.Kind == HoldKind.Grabbed && seen.LeftHold.Kind == HoldKind.Free, "the hold");
        Assert(ada.Feedback.RightMagnetization == 1 && ada.Feedback.LeftMagnetization == 0, "the magnetization");
        ben.ShakeOff();
        Play(ada, ben);
        Assert(Events.Single(it => it.Kind == EventKind.Released).Reason == Release.ShakenOff, "the shake");
        ada.SetHand(Side.Right, false);
        Play(ada, ben);
        ada.SetHand(Side.Right, true, Target.OnBody(2, BodyBone.RightHand), clasp: Clasp.Hook);
        Play(ada, ben);
        Assert(ben.Players().Last().RightHold.Clasp == Clasp.Hook, "the clasp");
        ada.SetHand(Side.Right, false);
        Play(ada, ben);
        ben.AllowPlayer(1, Part.Chest, touch: Part.Back);
        ada.SetHand(Side.Right, true, Target.OnBody(2, BodyBone.Chest), spot: new Vec3(0, 0, -0.2f));
        Play(ada, ben);
        Assert(Events.Single(it => it.Kind == EventKind.Refused).Part == Part.Back, "the back may not be held");
        ada.SetHand(Side.Right, false);
    }

    static void ObjectsFacesMessagesAndAvatarsTravel(Peer ada, Peer ben, string vrm)
    {
        ObjectKind kind = ObjectKind.Default;
        kind.Shape = Shape.Box;
        kind.Size = new Vec3(0.1f, 0.2f, 0.3f);
        ulong[] ids = Enumerable.Range(0, 20).Select(n => ben.Objects.Spawn(kind, Isometry.At(3, 1, n), "箱")).ToArray();
        ben.SendMessage(new byte[] { 7, 8 }, to: 1);
        var face = new float[Peer.ExpressionCount];
        face[(int)Expression.Aa] = 0.5f;
        ben.SetExpressions(face);
        ben.SetRecording(true);
        ben.SetGlitchGuard(false);
        AvatarBody worn = AvatarBody.Read(vrm, File.ReadAllBytes(vrm));
        ben.ShareAvatar(worn, confirmed: true);
        Play(ada, ben);

        Assert(ada.Players().Last().IsRecording && ben.Players().First().IsRecording && !ada.Players().First().IsRecording, "the recorder");
        ObjectState box = ada.Objects.List().Single(it => it.Id == ids[19]);
        Near(box.Pose.Position, 3, 1, 19, 1e-3f, "the box");
        Assert(box.Owner == 2 && box.Kind.Size.Z == 0.3f && box.Kind.IsMovable && box.Scale == 1 && !box.IsHeld, "its state");
        Assert(ada.Objects.Label(box.Id) == "箱" && ada.NameOf(2) == "Bén", "texts");
        Fails(Status.Refused, "belongs to someone else", () => ada.Objects.Move(box.Id, box.Pose));
        Assert(ada.NextMessage(Buffer, out Envelope message) && message.Player == 2 && message.Length == 2 && Buffer[1] == 8, "the message");
        var seen = new float[Peer.ExpressionCount];
        Assert(ada.GetExpressions(2, seen) && seen.SequenceEqual(face), "the face");

        ada.AnswerAvatar(Events.Single(it => it.Kind == EventKind.AvatarOffered).Player, fetch: true);
        Play(ada, ben);
        Assert(ada.TakeAvatar(2).File().SequenceEqual(worn.File()) && ada.Players().Last().WearsTakenAvatar, "the avatar");
        Assert(ada.TakeAvatar(2) == null && ada.BodyOf(2).Height == worn.Height, "its height");
    }

    static void BadInputThrowsAndChangesNothing(Peer ada, Peer ben)
    {
        Fails(Status.InvalidArgument, "origin", () => ada.SetOrigin(Isometry.At(float.NaN, 0, 0)));
        Fails(Status.InvalidArgument, "not a unit quaternion", () => ada.SetPose(new BodyPose()));
        Fails(Status.InvalidArgument, "now", () => ada.Step(double.NaN));
        Fails(Status.ShortBuffer, "curls", () => ada.SetFingers(Side.Left, new float[2]));
        Fails(Status.ShortBuffer, "does not hold 9", () => ada.Receive(now, 2, new byte[4], 9));
        Fails(Status.NullPointer, "name", () => ada.SetName(null));
        Fails(Status.BadAvatar, "me.vrm", () => AvatarBody.Read("me.vrm", new byte[] { 103, 108, 84, 70, 2 }));
        Fails(Status.InvalidArgument, "no side", () => Body.Rest().Palm((Side)(-1)));
        var humanoid = new Humanoid(bone => Body.Rest()[bone]);
        foreach (Action call in new Action[]
        {
            () => new Peer(3, "", null), () => Peer.Join("ws://127.0.0.1/a", "", null), () => ada.SetAvatar(null),
            () => ada.ShareAvatar(null), () => ada.SetPose(null), () => ada.GetPose(1, null), () => ada.SetTrackers(null),
            () => ada.SendMessage(null), () => new Overlay(1).SetBody(1, null, Body.Rest()),
            () => new Overlay(1).SetBody(1, Body, null), () => new Humanoid(null), () => humanoid.Write(null, (bone, at) => { }),
            () => humanoid.Write(Body.Rest(), null), () => humanoid.Read(null, Body.Rest()),
            () => humanoid.Read(bone => Isometry.At(0, 0, 0), null),
        })
            Fails(Status.NullPointer, "is null", call);
        PeerSettings settings = ada.Settings;
        Assert(settings.ShakeGesture && settings.LongestPlacement == 3, "the default settings");
        settings.Magnet = Magnet.Off;
        ada.Settings = settings;
        Play(ada, ben);
        Near(Shown(ada, 1)[BodyBone.Hips].Position, 0, 0.96f, 0, 1e-3f, "the peer goes on");
        Assert(ada.Settings.Magnet == Magnet.Off, "the new settings");
        ada.Dispose();
        try { ada.Step(now); } catch (ObjectDisposedException) { return; }
        throw new Exception("a disposed peer was used");
    }

    static void AnOverlayJoinsHands()
    {
        Overlay[] screens = { new Overlay(1), new Overlay(2) };
        BodyPose beside = Body.Rest();
        foreach (BodyBone bone in BodyPose.Bones)
        {
            Vec3 joint = beside[bone].Position;
            beside[bone] = Isometry.At(joint.X + 1.4f, joint.Y, joint.Z + 0.2f);
        }
        foreach (Overlay screen in screens)
        {
            screen.Connected(3 - screen.Id);
            screen.SetBody(1, Body, Body.Rest());
            screen.SetBody(2, Body, beside, delay: 0.25f);
        }
        screens[0].SetHand(Side.Right, true, Target.OnBody(2, BodyBone.LeftHand));
        screens[1].SetHand(Side.Left, true, Target.OnBody(1, BodyBone.RightHand));
        Play(screens[0], screens[1]);
        foreach (Overlay screen in screens)
            Assert(Shown(screen, 1).Palm(Side.Right).Position.Distance(Shown(screen, 2).Palm(Side.Left).Position) < 0.01f, "joined");
        Assert(screens[0].Players().Last().Delay == 0.25f, "the delay");
    }

    static void Main(string[] paths)
    {
        DevicesAreInUnitysAxes();
        AHumanoidsOwnAxesAreKept();
        AnOverlayJoinsHands();
        Peer ada = Standing(1, "Ada", Isometry.At(0, 0, 0)), ben = Standing(2, "Bén", new Isometry(new Vec3(0.9f, 0, 0.4f), Quat.HalfTurn));
        HoldsFollowConsent(ada, ben);
        ObjectsFacesMessagesAndAvatarsTravel(ada, ben, paths[0]);
        BadInputThrowsAndChangesNothing(ada, ben);
    }
}
