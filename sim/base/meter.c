#include "base/meter.h"

static fc_meter *innermost;
static fc_meter_watcher *watching;

static double share_of(const fc_meter *meter) {
    if (meter->part == 0)
        return meter->done;
    return (meter->before + meter->done * meter->part) /
           MAX(meter->whole, meter->before + meter->part + meter->after);
}

void fc_meter_tick(void) {
    for (fc_meter *meter = innermost; meter; meter = meter->outer) {
        double done = share_of(meter);
        if (meter->tell)
            meter->tell(done);
        if (meter->outer && meter->outer->part > 0)
            meter->outer->done = done;
        if (!meter->outer && watching)
            watching(meter, done);
    }
}

void fc_meter_begin(fc_meter *meter) {
    meter->outer = innermost;
    innermost = meter;
    if (!meter->outer && watching)
        watching(meter, 0);
}

void fc_meter_end(fc_meter *meter) {
    if (meter != innermost)
        return;
    innermost = meter->outer;
    if (!innermost && watching)
        watching(NULL, 1);
}

void fc_meter_expect(double whole) {
    if (!innermost)
        return;
    innermost->whole = whole;
    innermost->before = innermost->part = innermost->done = 0;
}

void fc_meter_next(double part) {
    if (!innermost || !(part > 0))
        return;
    innermost->before += innermost->done * innermost->part;
    innermost->part = part;
    innermost->done = 0;
}

void fc_meter_rest(void) {
    if (innermost)
        fc_meter_next(innermost->whole - innermost->before - innermost->done * innermost->part);
}

void fc_meter_report(double done) {
    if (innermost)
        innermost->done = CLAMP(done, 0, 1);
    fc_meter_tick();
}

void fc_meter_report_reading(double done) {
    if (innermost && innermost->reads)
        fc_meter_report(done);
}

void fc_meter_watch(fc_meter_watcher *watcher) {
    watching = watcher;
}

bool fc_meter_is_watched(void) {
    for (const fc_meter *meter = innermost; meter; meter = meter->outer)
        if (meter->tell)
            return true;
    return innermost && watching;
}

void fc_meter_forget(void) {
    innermost = NULL;
    watching = NULL;
}
