#include "model/blocks.h"

#include <math.h>
#include <string.h>

enum { FEWEST_FOLDED_WAVES = 4 }; /* that repay the unfolding */

typedef struct {
    GList link;
    double end_s;    /* on its kernel's clock */
    int64_t repeats; /* further waves in the same places, which that end includes */
    int blocks, sms;
    struct {
        uint16_t sm, blocks;
    } parts[];
} cohort;

fc_sms fc_sms_new(const fc_scheduler *scheduler) {
    const fc_sm *sm = &scheduler->sm;
    fc_sms sms = {scheduler, g_new(fc_sm_room, (size_t)scheduler->sms)};
    for (int i = 0; i < scheduler->sms; i++)
        sms.free[i] =
            (fc_sm_room){(int)sm->warps, (int)sm->blocks, (int)sm->registers, (int)sm->shared_bytes};
    return sms;
}

void fc_sms_clear(fc_sms *sms) {
    g_free(sms->free);
}

void fc_sms_submit(fc_sms *sms, fc_grid_run *run) {
    GList *before = sms->line.tail;
    while (before && ((fc_grid_run *)before->data)->priority > run->priority)
        before = before->prev;
    run->in_line.data = run->in_running.data = run;
    g_queue_insert_after_link(&sms->line, before, &run->in_line);
}

static int room_for(const fc_sms *sms, const fc_grid_run *run, int sm) {
    const fc_block_size *size = &run->cost.size;
    const fc_sm_room *left = &sms->free[sm];
    if (left->warps < size->warps)
        return 0;
    int room =
        MIN(MIN(left->blocks, size->most - (run->on_sm ? run->on_sm[sm] : 0)), left->warps / size->warps);
    if (room * (int64_t)size->registers > left->registers)
        room = left->registers / size->registers;
    return room * (int64_t)size->shared_bytes > left->shared_bytes ? left->shared_bytes / size->shared_bytes
                                                                   : room;
}

/* Takes a cohort's room, or with a sign of -1 gives it back. */
static void occupy(fc_sms *sms, fc_grid_run *run, const cohort *group, int sign) {
    const fc_block_size *size = &run->cost.size;
    for (int i = 0; i < group->sms; i++) {
        unsigned sm = group->parts[i].sm;
        int blocks = sign * group->parts[i].blocks;
        fc_sm_room *left = &sms->free[sm];
        *left = (fc_sm_room){left->warps - blocks * size->warps, left->blocks - blocks,
                             left->registers - blocks * size->registers,
                             left->shared_bytes - blocks * size->shared_bytes};
        run->on_sm[sm] = (uint8_t)(run->on_sm[sm] + blocks);
        sms->freed[sm / 64] |= (uint64_t)(sign < 0) << sm % 64;
    }
    run->resident += (int64_t)sign * group->blocks;
    sms->warps += (int64_t)sign * group->blocks * size->warps;
}

/* The SMs with room for the kernel, in order, each with its room as its blocks. */
static cohort *survey(fc_sms *sms, const fc_grid_run *run) {
    int count = (int)sms->scheduler->sms;
    int words = (count + 63) / 64;
    if (sms->stuck != run)
        memset(sms->freed, 0xff, sizeof(uint64_t) * (size_t)words);
    int candidates = 0;
    for (int word = 0; word < words; word++)
        candidates += __builtin_popcountll(sms->freed[word]);
    cohort *group = g_malloc(sizeof *group + (size_t)candidates * sizeof group->parts[0]);
    *group = (cohort){.link = {group}};
    for (int word = 0; word < words; word++) {
        for (; sms->freed[word]; sms->freed[word] &= sms->freed[word] - 1) {
            int sm = 64 * word + __builtin_ctzll(sms->freed[word]);
            int room = sm < count ? room_for(sms, run, sm) : 0;
            if (room == 0)
                continue;
            group->parts[group->sms].sm = (uint16_t)sm;
            group->parts[group->sms++].blocks = (uint16_t)room;
        }
    }
    return group;
}

/* Giving each block to the roomiest SM, and to the first of equals, brings the rooms down to one level. */
static void deal(cohort *group, int64_t blocks) {
    int with_room[FC_MAX_SM_BLOCKS + 1] = {0};
    for (int i = 0; i < group->sms; i++)
        with_room[group->parts[i].blocks]++;
    int level = FC_MAX_SM_BLOCKS;
    for (int reached = 0; level > 0 && blocks >= reached + with_room[level]; level--) {
        reached += with_room[level];
        blocks -= reached;
    }
    int used = 0;
    for (int i = 0; i < group->sms; i++) {
        int above = group->parts[i].blocks - level;
        int given = above < 0 ? 0 : above + (level > 0 && blocks-- > 0);
        group->parts[used].sm = group->parts[i].sm;
        group->parts[used].blocks = (uint16_t)given;
        group->blocks += given;
        used += given > 0;
    }
    group->sms = used;
}

static void place_blocks(fc_sms *sms, fc_grid_run *run, double now_s) {
    cohort *group = survey(sms, run);
    deal(group, run->cost.blocks - run->placed);
    run->placed += group->blocks;
    sms->stuck = run->placed < run->cost.blocks ? run : NULL;
    if (group->blocks == 0) {
        g_free(group);
        return;
    }
    if (!run->started) {
        run->started = true;
        run->start_s = now_s;
        run->on_sm = g_malloc0((size_t)sms->scheduler->sms);
    }
    if (run->resident == 0)
        g_queue_push_tail_link(&sms->running, &run->in_running);
    group->end_s = run->progress_s + run->cost.block_s;
    g_queue_push_tail_link(&run->cohorts, &group->link);
    occupy(sms, run, group, 1);
}

/* Until something else happens, each cohort of a stuck kernel is followed by another in its place. */
static void fold(fc_sms *sms, fc_grid_run *run) {
    int64_t waves = run->resident > 0 ? (run->cost.blocks - run->placed - 1) / run->resident : 0;
    if (waves < FEWEST_FOLDED_WAVES)
        return;
    for (GList *link = run->cohorts.head; link; link = link->next) {
        cohort *group = link->data;
        group->repeats = waves;
        group->end_s += (double)waves * run->cost.block_s;
    }
    run->placed += waves * run->resident;
    sms->folded = run;
}

static int by_end(const void *a, const void *b, void *unused) {
    double difference = ((const cohort *)a)->end_s - ((const cohort *)b)->end_s;
    return (difference > 0) - (difference < 0);
}

/* Ends that differ by rounding alone are one end. */
static double tolerance_s(const fc_grid_run *run) {
    return 1e-9 * run->cost.block_s + 1e-15 * run->progress_s;
}

/* Takes back the waves that have not begun. */
static void unfold(fc_grid_run *run) {
    for (GList *link = run->cohorts.head; link; link = link->next) {
        cohort *group = link->data;
        double ahead = floor((group->end_s - run->progress_s + tolerance_s(run)) / run->cost.block_s);
        int64_t waves = (int64_t)CLAMP(ahead, 0, (double)group->repeats);
        group->end_s -= (double)waves * run->cost.block_s;
        group->repeats = 0;
        run->placed -= waves * group->blocks;
    }
    g_queue_sort(&run->cohorts, by_end, NULL);
}

/* A kernel goes at the pace of its own fullest SM, and loses what older ones have taken of its SMs. */
static double arithmetic_rate(const fc_grid_run *run, const double *taken) {
    int fullest = 1;
    for (const GList *link = run->cohorts.head; link; link = link->next)
        for (int i = 0; i < ((const cohort *)link->data)->sms; i++)
            fullest = MAX(fullest, run->on_sm[((const cohort *)link->data)->parts[i].sm]);
    double own = fmin(1, 1 / (fullest * run->cost.sm_share));
    double sum = 0;
    for (const GList *link = run->cohorts.head; link; link = link->next) {
        const cohort *group = link->data;
        for (int i = 0; i < group->sms; i++) {
            int sm = group->parts[i].sm;
            double spare = (1 - taken[sm]) / (run->on_sm[sm] * run->cost.sm_share);
            sum += group->parts[i].blocks * CLAMP(spare, 0, own);
        }
    }
    return sum / (double)run->resident;
}

/* Sets the rates, and returns the time until a block ends. */
static double share_out(fc_sms *sms) {
    double taken[FC_MAX_SMS];
    memset(taken, 0, sizeof(double) * (size_t)sms->scheduler->sms);
    double bandwidth = 1;
    double next_s = INFINITY;
    for (const GList *each = sms->running.head; each; each = each->next) {
        fc_grid_run *run = each->data;
        double wanted = run->cost.memory_share * (double)run->resident;
        run->rate = run->cost.sm_share > 0 ? arithmetic_rate(run, taken) : 1;
        run->rate = wanted * run->rate > bandwidth ? bandwidth / wanted : run->rate;
        bandwidth = fmax(bandwidth - wanted * run->rate, 0);
        for (const GList *link = run->cohorts.head; link && run->cost.sm_share > 0 && each->next;
             link = link->next) {
            const cohort *group = link->data;
            for (int i = 0; i < group->sms; i++)
                taken[group->parts[i].sm] += group->parts[i].blocks * run->cost.sm_share * run->rate;
        }
        if (run->rate > 0 && run->cohorts.head)
            next_s = fmin(next_s,
                          (((const cohort *)run->cohorts.head->data)->end_s - run->progress_s) / run->rate);
    }
    return next_s;
}

double fc_sms_place(fc_sms *sms, double now_s, bool admit) {
    while (sms->line.head && !sms->folded) {
        fc_grid_run *run = sms->line.head->data;
        if (!(admit || run->started) ||
            (run->resident == 0 && sms->running.length >= sms->scheduler->kernels_at_once))
            break;
        place_blocks(sms, run, now_s);
        if (sms->stuck) {
            fold(sms, run);
            break;
        }
        g_queue_unlink(&sms->line, &run->in_line);
    }
    return share_out(sms);
}

double fc_sms_work_left(const fc_sms *sms) {
    double least_s = sms->running.head ? INFINITY : 0;
    for (const GList *each = sms->running.head; each; each = each->next) {
        const fc_grid_run *run = each->data;
        double waves = (double)(run->cost.blocks - run->placed) / (double)run->resident;
        least_s = fmin(least_s, ((const cohort *)run->cohorts.tail->data)->end_s - run->progress_s +
                                    waves * run->cost.block_s);
    }
    return least_s;
}

static void retire(fc_sms *sms, fc_grid_run *run, GPtrArray *ended) {
    while (run->cohorts.head &&
           ((cohort *)run->cohorts.head->data)->end_s <= run->progress_s + tolerance_s(run)) {
        cohort *group = g_queue_pop_head_link(&run->cohorts)->data;
        occupy(sms, run, group, -1);
        g_free(group);
    }
    if (run->resident == 0)
        g_queue_unlink(&sms->running, &run->in_running);
    if (run->resident == 0 && run->placed == run->cost.blocks) {
        g_clear_pointer(&run->on_sm, g_free);
        g_ptr_array_add(ended, run);
    }
}

void fc_sms_advance(fc_sms *sms, double time_s, GPtrArray *ended) {
    for (GList *each = sms->running.head, *next = NULL; each; each = next) {
        fc_grid_run *run = each->data;
        next = each->next;
        run->progress_s += time_s * run->rate;
        if (run == sms->folded)
            unfold(run);
        retire(sms, run, ended);
    }
    sms->folded = NULL;
}
