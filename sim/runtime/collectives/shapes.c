/* The trees, rings and halvings that several operations' patterns share. */
#include "runtime/collectives/algorithms.h"

/* ---- Trees of blocks ---- */

int fc_tree_levels(const fc_round *round, int radix) {
    int bits = MAX(fc_lg(radix), 1);
    return (fc_lg(round->size) + bits - 1) / bits;
}

/* The radix is a power of two. */
fc_block fc_block_of(const fc_round *round, int member, int level, int radix) {
    int shift = level * fc_lg(radix);
    int first = member >> shift << shift;
    int end = MIN(first + (1 << shift), round->size);
    return (fc_block){first, end, round->root >= first && round->root < end ? round->root : first};
}

void fc_tree_level(fc_round *round, int level, int radix, bool by_block, fc_edge_move *as_parent,
                   fc_edge_move *as_child) {
    fc_block own = fc_block_of(round, round->me, level, radix);
    fc_block joined = fc_block_of(round, round->me, level + 1, radix);
    if (own.head != round->me)
        return;
    if (joined.head != round->me)
        as_child(round, joined.head, by_block ? fc_pieces(round, own.first, own.end) : fc_whole(round));
    for (int first = joined.first; joined.head == round->me && first < joined.end;) {
        fc_block child = fc_block_of(round, first, level, radix);
        if (child.head != round->me)
            as_parent(round, child.head,
                      by_block ? fc_pieces(round, child.first, child.end) : fc_whole(round));
        first = child.end;
    }
}

/* ---- Channels ---- */

/* Whether channels can enter the nodes at different GPUs. */
static bool knows_nodes(const fc_round *round) {
    return round->member->schedule->fused && round->phase->scope == FC_EVERYONE;
}

int fc_channels(const fc_round *round, int64_t bytes) {
    enum { LEAST_BYTES = 32 << 10, MOST = 16 };
    const fc_schedule *schedule = round->member->schedule;
    if (!knows_nodes(round) || schedule->map->nodes == 1 || !schedule->divisible)
        return 1;
    return (int)CLAMP(bytes / LEAST_BYTES, 1, MIN(schedule->map->narrowest, MOST));
}

/* A ring leaves a node by the GPU before the one at which it entered. It enters the next node by the GPU of
 * that same number, and so keeps to a rail. This gives the member at a position of the ring, or with a
 * `direction` of -1 the position of a member. */
static int turned(const fc_round *round, int number, int channel, int channels, int direction) {
    if (channels == 1)
        return number;
    const fc_node_map *map = round->member->schedule->map;
    int node = map->node_of[number];
    int first = map->first[node];
    int width = map->first[node + 1] - first;
    int turn = channel * width / channels - node % width;
    return first + (number - first + width + direction * turn) % width;
}

static int ring_position(const fc_round *round, int member, int channel, int channels) {
    return turned(round, member, channel, channels, -1);
}

int fc_along_ring(const fc_round *round, int channel, int channels, int places) {
    return turned(round, fc_after(round, ring_position(round, round->me, channel, channels), places), channel,
                  channels, 1);
}

/* ---- Trees that segments flow through ---- */

static void add_child(fc_branch *branch, int child, int depth) {
    branch->children[branch->count] = child;
    branch->depths[branch->count++] = depth;
}

fc_branch fc_chain_shape(const fc_round *round, int channel, int channels) {
    int depth = fc_after(round, ring_position(round, round->me, channel, channels),
                         -ring_position(round, round->root, channel, channels));
    fc_branch branch = {depth > 0 ? fc_along_ring(round, channel, channels, -1) : -1, depth,
                        .height = round->size - 1};
    if (depth < branch.height)
        add_child(&branch, fc_along_ring(round, channel, channels, 1), depth + 1);
    return branch;
}

/* Numbered from the root, level by level. */
fc_branch fc_binary_shape(const fc_round *round, int channel, int channels) {
    int me = fc_after(round, round->me, -round->root);
    fc_branch branch = {me > 0 ? fc_after(round, round->root, (me - 1) / 2) : -1, fc_lg(me + 2) - 1,
                        .height = fc_lg(round->size + 1) - 1};
    for (int child = 2 * me + 1; child <= 2 * me + 2 && child < round->size; child++)
        add_child(&branch, fc_after(round, round->root, child), branch.depth + 1);
    return branch;
}

/* The second tree is the first one mirrored, or for an odd count shifted. Its leaves are then the first one's
 * inner nodes. */
static int node_in_tree(int number, int nodes, bool second, int shift) {
    return !second ? number : nodes % 2 == 0 ? nodes - 1 - number : (number + nodes + shift) % nodes;
}

/* The GPU of a node at that link of a channel's chain. `map` is NULL if each member counts as a node. */
static int in_chain(const fc_node_map *map, int node, int link, int channel, int channels) {
    if (!map)
        return node;
    int width = map->first[node + 1] - map->first[node];
    return map->first[node] + (channel / 2 * width / ((channels + 1) / 2) + link) % width;
}

/* A binary tree over the nodes in their own order, in which a node's lowest set bit gives its level. A chain
 * through each node's GPUs hangs from the one that the channel enters by. */
fc_branch fc_double_tree_shape(const fc_round *round, int channel, int channels) {
    const fc_node_map *map = knows_nodes(round) ? round->member->schedule->map : NULL;
    int nodes = map ? map->nodes : round->size;
    int own = map ? map->node_of[round->me] : round->me;
    int width = map ? map->first[own + 1] - map->first[own] : 1;
    int levels = fc_lg(nodes);
    bool second = channel % 2;
    int node = node_in_tree(own, nodes, second, -1);
    int bit = node > 0 ? node & -node : 1 << levels;
    int link = (round->me + width - in_chain(map, own, 0, channel, channels)) % width;
    fc_branch branch = {-1, levels - fc_lg(bit) + link, .height = levels + (map ? map->widest : 1) - 1};
    int above = ((node ^ bit) | 2 * bit) < nodes ? (node ^ bit) | 2 * bit : node ^ bit;
    if (link > 0)
        branch.parent = in_chain(map, own, link - 1, channel, channels);
    else if (node > 0)
        branch.parent = in_chain(map, node_in_tree(above, nodes, second, 1), 0, channel, channels);
    int right = bit / 2;
    while (right > 0 && node + right >= nodes)
        right /= 2;
    if (link == 0 && node > 0 && bit > 1)
        add_child(&branch,
                  in_chain(map, node_in_tree(node - bit / 2, nodes, second, 1), 0, channel, channels),
                  branch.depth + 1);
    if (link == 0 && right > 0)
        add_child(&branch, in_chain(map, node_in_tree(node + right, nodes, second, 1), 0, channel, channels),
                  levels - fc_lg(right));
    if (link + 1 < width)
        add_child(&branch, in_chain(map, own, link + 1, channel, channels), branch.depth + 1);
    return branch;
}

/* Segments grow beyond their usual size where a call would otherwise have millions of messages. */
static int segments_of(const fc_round *round, int channels) {
    enum { MOST = 1024, FEWEST_ALLOWED = 4, MOST_MESSAGES = 1 << 21 };
    if (round->parameter == 0 || !round->member->schedule->divisible)
        return 1;
    int64_t allowed = CLAMP(MOST_MESSAGES / channels / round->size, FEWEST_ALLOWED, MOST);
    return (int)CLAMP((round->bytes / channels + round->parameter - 1) / round->parameter, 1, allowed);
}

typedef struct {
    fc_round *round;
    fc_range vector; /* of this channel */
    int segments;
    int next;
} flow;

/* Whether an edge whose first segment crosses in round `start` has one in this round. */
static bool crosses(flow *through, int start, fc_range *segment) {
    int number = through->round->number - start;
    if (number + 1 < through->segments)
        through->next = MIN(through->next, MAX(start, through->round->number + 1));
    if (number < 0 || number >= through->segments)
        return false;
    *segment = fc_slice(through->round, through->vector, number, through->segments);
    return true;
}

/* A GPU library has several segments of a channel under way, so only the first pays the latency. */
static void send_segment(const flow *through, int to, fc_range segment) {
    fc_moves *moves = through->round->moves;
    fc_move_send(through->round, to, segment);
    moves->items[moves->count - 1].streaming =
        through->round->member->schedule->fused && segment.first > through->vector.first;
}

static void flow_up(flow *through, const fc_branch *branch) {
    fc_round *round = through->round;
    fc_range segment;
    for (int i = 0; i < branch->count; i++) {
        if (!crosses(through, branch->height - branch->depths[i], &segment))
            continue;
        fc_range landing = i == 0 ? fc_in(FC_SECOND, segment)
                                  : fc_moved(segment, FC_TEMPORARY, (i - 1) * round->bytes + segment.first);
        fc_move_receive(round, branch->children[i], landing);
        fc_move_fold(round, segment, landing);
    }
    if (branch->parent >= 0 && crosses(through, branch->height - branch->depth, &segment))
        send_segment(through, branch->parent, segment);
}

static void flow_down(flow *through, const fc_branch *branch, int start) {
    fc_range segment;
    if (branch->parent >= 0 && crosses(through, start + branch->depth - 1, &segment))
        fc_move_receive(through->round, branch->parent, segment);
    for (int i = 0; i < branch->count; i++)
        if (crosses(through, start + branch->depths[i] - 1, &segment))
            send_segment(through, branch->children[i], segment);
}

int fc_pipeline(fc_round *round, fc_tree_shape *shape, int channels, unsigned directions) {
    flow through = {round, .segments = segments_of(round, channels), .next = INT_MAX};
    int height = 0;
    for (int channel = 0; channel < channels; channel++) {
        fc_branch branch = shape(round, channel, channels);
        through.vector = fc_slice(round, fc_whole(round), channel, channels);
        height = branch.height;
        if (directions & FC_UP)
            flow_up(&through, &branch);
        if (directions & FC_DOWN)
            flow_down(&through, &branch, directions & FC_UP ? height : 0);
    }
    round->next = through.next;
    return (directions == (FC_UP | FC_DOWN) ? 2 : 1) * height + through.segments - 1;
}

/* ---- Recursive doubling and halving. Members are numbered from the root. ---- */

fc_core fc_core_of(const fc_round *round, bool far) {
    int me = fc_after(round, round->me, -round->root);
    int size = fc_power_of_two_within(round->size);
    fc_core core = {size, round->size - size, me, -1, far};
    int partner = far ? me ^ size : me ^ 1;
    if (far ? partner < round->size : me < 2 * core.surplus) {
        core.partner = fc_after(round, round->root, partner);
        core.me = partner < me ? -1 : far ? me : me / 2;
    } else if (!far) {
        core.me = me - core.surplus;
    }
    return core;
}

int fc_core_member(const fc_round *round, const fc_core *core, int number) {
    return fc_after(round, round->root, core->far ? number : number + MIN(number, core->surplus));
}

void fc_core_gather(fc_round *round, const fc_core *core) {
    if (core->me < 0)
        fc_move_send(round, core->partner, fc_whole(round));
    else if (core->partner >= 0)
        fc_move_absorb(round, core->partner, fc_whole(round));
}

void fc_halves(const fc_round *round, int me, int level, fc_range *mine, fc_range *theirs) {
    *mine = *theirs = fc_whole(round);
    for (int above = 0; above <= level; above++) {
        int64_t middle = mine->first + fc_doubles((mine->end - mine->first) / fc_doubles(2));
        *theirs = *mine;
        *(me >> above & 1 ? &mine->first : &mine->end) = middle;
        *(me >> above & 1 ? &theirs->end : &theirs->first) = middle;
    }
}

void fc_halve(fc_round *round, const fc_core *core, int level) {
    fc_range mine;
    fc_range theirs;
    int partner = fc_core_member(round, core, core->me ^ 1 << level);
    fc_halves(round, core->me, level, &mine, &theirs);
    fc_move_absorb(round, partner, mine);
    fc_move_send(round, partner, theirs);
}
