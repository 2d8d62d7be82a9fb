// Two peers meet in a real room and join hands, and a third is turned away: room ADDRESS

#define _POSIX_C_SOURCE 199309L
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "handfast.h"

static bool ok(HfStatus status) {
    if (status < 0) fprintf(stderr, "%s\n", hf_error_message());
    assert(status >= 0);
    return status == HF_STATUS_OK;
}

static double next_frame(void) {
    struct timespec time = {0, 10000000};
    nanosleep(&time, NULL);
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static bool sees_hands_joined(const HfPeer *peer) {
    HfPlayer players[2];
    HfPose a[HF_JOINT_COUNT], b[HF_JOINT_COUNT];
    size_t count;
    ok(hf_peer_players(peer, players, 2, &count));
    if (count < 2 || !players[1].shown || players[1].holds[HF_SIDE_LEFT].kind != HF_HOLD_KIND_GRABBED) return false;
    ok(hf_peer_pose(peer, players[0].id, HF_LAYER_SHOWN, a, HF_JOINT_COUNT));
    ok(hf_peer_pose(peer, players[1].id, HF_LAYER_SHOWN, b, HF_JOINT_COUNT));
    HfVec3 p = a[HF_JOINT_LEFT_PALM].position, q = b[HF_JOINT_LEFT_PALM].position;
    return hypotf(hypotf(p.x - q.x, p.y - q.y), p.z - q.z) < 0.01f;
}

// Steps a peer until it has an event of this kind.
static void wait_for(HfPeer *peer, HfEventKind kind) {
    for (double end = next_frame() + 10, now;;) {
        assert((now = next_frame()) < end);
        ok(hf_peer_step(peer, now));
        for (HfEvent event; ok(hf_peer_next_event(peer, &event));) {
            if (event.kind == kind) return;
        }
    }
}

int main(int count, char **arguments) {
    assert(count == 2);
    const char *identities[] = {"ada.key", "ben.key"};
    const HfPose origins[] = {{{0, 0, 0}, {0, 0, 0, 1}}, {{0.7f, 0, 0.5f}, {0, 1, 0, 0}}};
    HfPose rest[HF_JOINT_COUNT];
    HfAvatar *body;
    HfPeer *peers[2], *stranger;
    ok(hf_avatar_mannequin(&body));
    ok(hf_avatar_rest(body, rest, HF_JOINT_COUNT));
    for (int me = 0; me < 2; me++) {
        ok(hf_peer_join(arguments[1], identities[me], NULL, "", body, &peers[me]));
        ok(hf_peer_set_pose(peers[me], rest, HF_BONE_COUNT));
        ok(hf_peer_set_origin(peers[me], &origins[me], false));
    }
    for (double end = next_frame() + 30, now; !sees_hands_joined(peers[0]) || !sees_hands_joined(peers[1]);) {
        assert((now = next_frame()) < end);
        for (int me = 0; me < 2; me++) {
            ok(hf_peer_step(peers[me], now));
            for (HfEvent event; ok(hf_peer_next_event(peers[me], &event));) {
                HfHand hand = {.target = {event.player, HF_TARGET_KIND_BODY, HF_JOINT_LEFT_HAND}, .grip = true};
                if (event.kind == HF_EVENT_KIND_JOINED) ok(hf_peer_set_hand(peers[me], HF_SIDE_LEFT, &hand));
            }
        }
    }

    char text[256];
    size_t length;
    assert(hf_peer_join("http://localhost", "eve.key", NULL, "", body, &stranger) == HF_STATUS_INVALID_ARGUMENT);
    snprintf(text, sizeof text, "%s-guessed", arguments[1]);
    ok(hf_peer_join(text, "eve.key", NULL, "", body, &stranger));
    wait_for(stranger, HF_EVENT_KIND_ROOM_FAILED);
    ok(hf_peer_event_text(stranger, text, sizeof text, &length));
    assert(strstr(text, "the secret is wrong"));

    ok(hf_peer_leave(peers[0]));
    wait_for(peers[1], HF_EVENT_KIND_LEFT);
    hf_peer_free(stranger);
    hf_peer_free(peers[0]);
    hf_peer_free(peers[1]);
    hf_avatar_free(body);
}
