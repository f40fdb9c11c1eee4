#include "trace/event.h"

fc_event fc_call_event(const fc_kernel_table *kernels, const fc_call *call, fc_event_kind kind) {
    return (fc_event){.kind = kind,
                      .kernel = call->kernel ? fc_kernel_slot(kernels, call->kernel) : FC_SPENT_SLOT,
                      .m = call->m,
                      .n = call->n,
                      .k = call->k};
}

fc_event fc_operation_event(const fc_kernel_table *kernels, const fc_operation *operation,
                            fc_stream_role role) {
    const fc_call *call = &operation->call;
    fc_event event = fc_call_event(kernels, call, (fc_event_kind)(FC_EVENT_LAUNCH + operation->kind));
    event.peer = role.thread;
    event.tag = role.number;
    event.message = operation->label;
    event.name = operation->name;
    if (operation->kind != FC_LAUNCH) {
        event.kernel = FC_TRANSFER_SLOT;
        event.bytes = call->m;
        event.m = (call->m + fc_doubles(1) - 1) / fc_doubles(1);
        event.n = 1;
    }
    return event;
}

const char *fc_event_name(const fc_kernel_table *kernels, const fc_event *event) {
    if (event->name)
        return event->name;
    if (event->kind == FC_EVENT_COPY_IN || event->kind == FC_EVENT_COPY_OUT)
        return event->kind == FC_EVENT_COPY_IN ? "copy in" : "copy out";
    return kernels->kernels[event->kernel]->name;
}

int fc_cast_devices(const fc_cast *cast) {
    int devices = 0;
    fc_place last = {.node = -1};
    for (const fc_place *place = cast->places; place < cast->places + cast->ranks; place++) {
        if (place->accelerator >= 0 && (place->node != last.node || place->accelerator > last.accelerator)) {
            last = *place;
            devices++;
        }
    }
    return devices;
}
