// Two players take each other's hand through 500 ms of latency, while both of them sway.
//
//   cargo build --release -p handfast-ffi
//   cc ffi/examples/hold_hands.c -Iffi/include -Ltarget/release -lhandfast_ffi -lm -o hold_hands
//   LD_LIBRARY_PATH=target/release ./hold_hands

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "handfast.h"

enum { RATE = 90, FRAMES = 8 * RATE, LATENCY = RATE / 2, MOST_IN_FLIGHT = 1024 };

// Stands in for the network: the packets on their way to one player.
typedef struct {
    struct {
        int due;
        uint32_t length;
        uint8_t *bytes;
    } packets[MOST_IN_FLIGHT];
    size_t sent, received;
} Line;

static void fail(const char *cause) {
    fprintf(stderr, "error: %s\n", cause);
    exit(2);
}

// False when a call had nothing to give.
static bool check(HfStatus status) {
    if (status < 0) fail(hf_error_message());
    return status == HF_STATUS_OK;
}

static void send_all(HfPeer *peer, Line *line, int frame) {
    static uint8_t bytes[HF_MAX_PACKET];
    HfEnvelope envelope;
    while (check(hf_peer_next_packet(peer, &envelope, bytes, sizeof bytes))) {
        if (line->sent - line->received == MOST_IN_FLIGHT) fail("the line is full");
        size_t slot = line->sent++ % MOST_IN_FLIGHT;
        uint8_t *copy = malloc(envelope.length);
        if (!copy) fail("out of memory");
        line->packets[slot].due = frame + LATENCY;
        line->packets[slot].length = envelope.length;
        line->packets[slot].bytes = memcpy(copy, bytes, envelope.length);
    }
}

static void receive_all(HfPeer *peer, uint64_t from, Line *line, int frame) {
    for (; line->received < line->sent; line->received++) {
        size_t slot = line->received % MOST_IN_FLIGHT;
        if (line->packets[slot].due > frame) break;
        uint8_t *bytes = line->packets[slot].bytes;
        check(hf_peer_receive(peer, (double)frame / RATE, from, bytes, line->packets[slot].length));
        free(bytes);
    }
}

// Stands in for a headset and two controllers. The right hand is held out, and swings.
static void track(HfPeer *peer, float seconds) {
    float swing = 0.12f * sinf(3.0f * seconds);
    HfTracker trackers[] = {
        {HF_ROLE_HEAD, {{0.0f, 1.53f, 0.0f}, {0.0f, 0.0f, 0.0f, 1.0f}}},
        {HF_ROLE_LEFT_PALM, {{0.25f, 0.85f, 0.05f}, {0.0f, 0.0f, -0.707f, 0.707f}}},
        {HF_ROLE_RIGHT_PALM, {{swing, 1.15f + swing, 0.38f}, {0.5f, 0.5f, 0.5f, 0.5f}}},
    };
    check(hf_peer_set_trackers(peer, trackers, 3));
}

// Between the two right palms on one player's screen, in centimetres.
static float gap(const HfPeer *screen, HfLayer layer) {
    HfPose ada[HF_JOINT_COUNT], ben[HF_JOINT_COUNT];
    if (!check(hf_peer_pose(screen, 1, layer, ada, HF_JOINT_COUNT)) ||
        !check(hf_peer_pose(screen, 2, layer, ben, HF_JOINT_COUNT))) {
        return INFINITY;
    }
    HfVec3 a = ada[HF_JOINT_RIGHT_PALM].position, b = ben[HF_JOINT_RIGHT_PALM].position;
    return 100.0f * hypotf(hypotf(a.x - b.x, a.y - b.y), a.z - b.z);
}

int main(void) {
    if (hf_interface_version() != HF_INTERFACE_VERSION) fail("the header is not the library's");

    // They stand face to face, 80 cm apart.
    const uint64_t ids[] = {1, 2};
    const char *names[] = {"Ada", "Ben"};
    const HfPose origins[] = {{{0.0f, 0.0f, -0.4f}, {0.0f, 0.0f, 0.0f, 1.0f}},
                              {{0.0f, 0.0f, 0.4f}, {0.0f, 1.0f, 0.0f, 0.0f}}};
    static Line lines[2];
    HfPeer *peers[2];
    HfAvatar *body;
    check(hf_avatar_mannequin(&body));
    for (int me = 0; me < 2; me++) {
        HfHand hand = {.target = {ids[1 - me], HF_TARGET_KIND_BODY, HF_JOINT_RIGHT_HAND}, .grip = true};
        check(hf_peer_new(ids[me], names[me], body, 0, &peers[me]));
        check(hf_peer_connected(peers[me], ids[1 - me]));
        check(hf_peer_set_origin(peers[me], &origins[me], false));
        check(hf_peer_set_hand(peers[me], HF_SIDE_RIGHT, &hand));
    }
    hf_avatar_free(body);

    float without = 0.0f, with = 0.0f;
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int me = 0; me < 2; me++) {
            receive_all(peers[me], ids[1 - me], &lines[me], frame);
            track(peers[me], (float)frame / RATE);
            check(hf_peer_step(peers[me], (double)frame / RATE));
            send_all(peers[me], &lines[1 - me], frame);
            // By then they have met, and the hands have closed.
            if (frame >= 4 * RATE) {
                without = fmaxf(without, gap(peers[me], HF_LAYER_BASE));
                with = fmaxf(with, gap(peers[me], HF_LAYER_SHOWN));
            }
        }
    }
    for (int me = 0; me < 2; me++) {
        receive_all(peers[me], ids[1 - me], &lines[me], FRAMES + LATENCY);
        hf_peer_free(peers[me]);
    }

    printf("The widest gap between the palms: %.2f cm, and %.1f cm without Handfast.\n", with, without);
    return with <= 1.0f ? 0 : 1;
}
