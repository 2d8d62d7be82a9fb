// Plays a script of ffi/tests/ffi/replay.rs, for two players: replay SCRIPT OUTPUT

#include <assert.h>
#include <stdio.h>

#include "handfast.h"

typedef struct {
    HfPose origin, bones[HF_BONE_COUNT];
    float curls[5], partner, bone;
} Record;

static struct {
    struct {
        int due;
        HfEnvelope envelope;
        uint8_t bytes[4096];
    } packets[2048];
    int sent, received;
} inboxes[2];

static bool ok(HfStatus status) {
    if (status < 0) fprintf(stderr, "%s\n", hf_error_message());
    assert(status >= 0);
    return status == HF_STATUS_OK;
}

static void set_input(HfPeer *peer, bool has_trackers, const Record *record) {
    const HfJoint tracked[] = {HF_JOINT_HEAD, HF_JOINT_LEFT_HAND, HF_JOINT_RIGHT_HAND,
                               HF_JOINT_HIPS, HF_JOINT_LEFT_FOOT, HF_JOINT_RIGHT_FOOT};
    HfTracker trackers[6];
    for (HfRole role = 0; role < 6; role++) trackers[role] = (HfTracker){role, record->bones[tracked[role]]};
    ok(has_trackers ? hf_peer_set_trackers(peer, trackers, 6) : hf_peer_set_pose(peer, record->bones, HF_BONE_COUNT));
    ok(hf_peer_set_origin(peer, &record->origin, false));
    ok(hf_peer_set_fingers(peer, HF_SIDE_LEFT, record->curls, 5));
    HfHand hand = {.target = {(uint64_t)record->partner, HF_TARGET_KIND_BODY, (uint32_t)record->bone}, .grip = true};
    if (record->partner > 0) ok(hf_peer_set_hand(peer, HF_SIDE_LEFT, &hand));
}

int main(int count, char **paths) {
    assert(count == 3);
    FILE *script = fopen(paths[1], "rb"), *output = fopen(paths[2], "wb");
    float header[3], untimed = 0;
    assert(script && output && fread(header, sizeof header, 1, script) == 1);
    HfAvatar *body;
    HfPeer *peers[2];
    ok(hf_avatar_mannequin(&body));
    for (int me = 0; me < 2; me++) {
        ok(hf_peer_new(me + 1, "", body, 1, &peers[me]));
        ok(hf_peer_connected(peers[me], 2 - me));
    }
    for (int frame = 0; frame < header[1]; frame++) {
        for (int me = 0; me < 2; me++) {
            for (int *at = &inboxes[me].received; *at < inboxes[me].sent && inboxes[me].packets[*at].due <= frame; ++*at) {
                uint32_t length = inboxes[me].packets[*at].envelope.length;
                ok(hf_peer_receive(peers[me], frame / 90.0, 2 - me, inboxes[me].packets[*at].bytes, length));
            }
            Record record;
            assert(fread(&record, sizeof record, 1, script) == 1);
            set_input(peers[me], me == 1, &record);
            ok(hf_peer_step(peers[me], frame / 90.0));
            for (int *at = &inboxes[1 - me].sent;; ++*at) {
                assert(*at < 2048);
                inboxes[1 - me].packets[*at].due = frame + (int)header[2];
                HfEnvelope *envelope = &inboxes[1 - me].packets[*at].envelope;
                if (!ok(hf_peer_next_packet(peers[me], envelope, inboxes[1 - me].packets[*at].bytes, 4096))) break;
            }
        }
        fwrite(&untimed, sizeof untimed, 1, output);
        for (int shown = 0; shown < 4; shown++) {
            HfPose joints[HF_JOINT_COUNT] = {0};
            ok(hf_peer_pose(peers[shown / 2], shown % 2 + 1, HF_LAYER_SHOWN, joints, HF_JOINT_COUNT));
            fwrite(joints, sizeof joints, 1, output);
        }
    }
    hf_peer_free(peers[0]);
    hf_peer_free(peers[1]);
    hf_avatar_free(body);
    return fclose(script) | fclose(output);
}
