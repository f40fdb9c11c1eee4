#include "trace/event.h"

#include "flopcast/kernels.h"

fc_event fc_call_event(const fc_call *call, fc_event_kind kind) {
    return (fc_event){.kind = kind,
                      .kernel = fc_kernel_slot(call->kernel ? call->kernel : &fc_timed),
                      .m = call->m,
                      .n = call->n,
                      .k = call->k};
}

fc_event fc_operation_event(const fc_operation *operation, fc_stream_role role) {
    const fc_call *call = &operation->call;
    fc_event event = fc_call_event(call, (fc_event_kind)(FC_EVENT_LAUNCH + operation->kind));
    event.peer = role.thread;
    event.tag = role.number;
    event.message = operation->label;
    event.name = operation->name;
    if (operation->kind != FC_LAUNCH) {
        event.kernel = fc_kernel_slot(&fc_copy);
        event.bytes = call->m;
        event.m = (call->m + fc_doubles(1) - 1) / fc_doubles(1);
        event.n = 1;
    }
    return event;
}

const char *fc_event_name(const fc_event *event) {
    if (event->name)
        return event->name;
    if (event->kind == FC_EVENT_COPY_IN || event->kind == FC_EVENT_COPY_OUT)
        return event->kind == FC_EVENT_COPY_IN ? "copy in" : "copy out";
    return fc_kernels[event->kernel]->name;
}
