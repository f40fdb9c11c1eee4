#include "trace/simgrid/requests.h"

enum { FEW = 16 };

static int by_name(const fc_named_request *x, const fc_named_request *y) {
    if (x->from != y->from)
        return x->from < y->from ? -1 : 1;
    if (x->to != y->to)
        return x->to < y->to ? -1 : 1;
    return (x->tag > y->tag) - (x->tag < y->tag);
}

static int in_order(const void *a, const void *b, void *context) {
    const fc_named_request *x = a;
    const fc_named_request *y = b;
    int order = by_name(x, y);
    return order != 0 ? order : (x->number > y->number) - (x->number < y->number);
}

static void add_to_tree(GTree *tree, const fc_named_request *request) {
    g_tree_insert(tree, g_memdup2(request, sizeof *request), NULL);
}

void fc_named_requests_add(fc_named_requests *set, const fc_named_request *request) {
    if (!set->many && set->count == FEW) {
        set->many = g_tree_new_full(in_order, NULL, g_free, NULL);
        for (int i = 0; i < FEW; i++)
            add_to_tree(set->many, &set->few[i]);
    }
    int place = set->count++;
    if (set->many) {
        add_to_tree(set->many, request);
        return;
    }
    if (!set->few)
        set->few = g_new0(fc_named_request, FEW);
    for (; place > 0 && in_order(&set->few[place - 1], request, NULL) < 0; place--)
        set->few[place] = set->few[place - 1];
    set->few[place] = *request;
}

void fc_named_requests_clear(fc_named_requests *set) {
    g_clear_pointer(&set->many, g_tree_unref);
    g_clear_pointer(&set->few, g_free);
    set->count = 0;
}

static bool take_from_tree(fc_named_requests *set, const fc_named_request *like, fc_named_request *taken) {
    GTreeNode *node =
        like ? g_tree_lower_bound(set->many, &(fc_named_request){like->from, like->to, like->tag})
             : g_tree_node_first(set->many);
    if (!node || (like && by_name(g_tree_node_key(node), like) != 0))
        return false;
    *taken = *(const fc_named_request *)g_tree_node_key(node);
    g_tree_remove(set->many, taken);
    if (--set->count == 0)
        fc_named_requests_clear(set);
    return true;
}

bool fc_named_requests_take(fc_named_requests *set, const fc_named_request *like, fc_named_request *taken) {
    if (set->many)
        return take_from_tree(set, like, taken);
    int place = set->count - 1;
    while (like && place >= 0 && by_name(&set->few[place], like) != 0)
        place--;
    if (place < 0)
        return false;
    *taken = set->few[place];
    for (set->count--; place < set->count; place++)
        set->few[place] = set->few[place + 1];
    return true;
}
