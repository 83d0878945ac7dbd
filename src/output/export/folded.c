#include "output/export/folded.h"

#include "base/digits.h"
#include "base/escape.h"
#include "base/heap.h"
#include "base/id_map.h"

#include <inttypes.h>

/* A stack: its parent and one more function. That of a thread alone has neither. */
struct stack_node {
    unsigned index;
    const struct stack_node *parent;
    const struct function *function;
    const struct thread *thread;
    uint64_t self_ns;
};

struct folded {
    struct observer observer;
    GPtrArray *nodes;
    struct id_map children;
    GPtrArray *paths; /* By thread: its own node, then those of the open calls found so far. */
};

static struct stack_node *add_node(struct folded *folded, const struct stack_node *parent,
                                   const struct function *function, const struct thread *thread)
{
    struct stack_node node = {folded->nodes->len, parent, function, thread, 0};
    g_ptr_array_add(folded->nodes, heap_copy(&node, sizeof node));
    return folded->nodes->pdata[node.index];
}

static inline struct stack_node *find_child(struct folded *folded, const struct stack_node *parent,
                                            const struct function *function)
{
    uint64_t id = (uint64_t)(parent->index * 0x9e3779b1U) << 32 | function->index;
    struct stack_node *child = id_map_find(&folded->children, id);
    if (G_UNLIKELY(!child)) {
        child = add_node(folded, parent, function, parent->thread);
        id_map_set(&folded->children, id, child);
    }
    return child;
}

static void cut_path(GPtrArray *path, const struct call *call)
{
    if (path && path->len > call->depth + 1)
        g_ptr_array_set_size(path, (int)call->depth + 1);
}

static void on_hidden_call(struct observer *observer, const struct call *call)
{
    cut_path(*array_place(((struct folded *)observer)->paths, call->thread->index), call);
}

static void on_call(struct observer *observer, const struct call *call)
{
    struct folded *folded = (struct folded *)observer;
    if (!call->thread)
        return;
    void **place = array_place(folded->paths, call->thread->index);
    if (G_UNLIKELY(!*place))
        g_ptr_array_add(*place = g_ptr_array_new(), add_node(folded, NULL, NULL, call->thread));
    GPtrArray *path = *place;
    cut_path(path, call);
    while (path->len <= call->depth)
        g_ptr_array_add(path, find_child(folded, path->pdata[path->len - 1],
                                         call->callers[path->len - 1].function));
    if (call->duration.extent == EXTENT_WHOLE)
        find_child(folded, path->pdata[call->depth], call->function)->self_ns +=
            (uint64_t)call->self_ns;
}

static void path_destroy(void *path)
{
    if (path)
        g_ptr_array_unref(path);
}

struct folded *folded_create(struct tracker *tracker)
{
    struct folded *folded = g_new0(struct folded, 1);
    folded->observer.call = on_call;
    folded->observer.hidden_call = on_hidden_call;
    folded->nodes = g_ptr_array_new_with_free_func(g_free);
    folded->paths = g_ptr_array_new_with_free_func(path_destroy);
    tracker_add_observer(tracker, &folded->observer);
    return folded;
}

void folded_destroy(struct folded *folded)
{
    g_ptr_array_unref(folded->nodes);
    g_ptr_array_unref(folded->paths);
    id_map_clear(&folded->children);
    g_free(folded);
}

static char *name_frame(const struct stack_node *node)
{
    const char *name = node->function ? node->function->name : node->thread->name;
    if (*name)
        return g_strdelimit(g_strdup(name), ";", ':');
    return node->function          ? g_strdup_printf("0x%" PRIx64, node->function->address)
           : node->thread->id >= 0 ? g_strdup_printf("%" PRId64, node->thread->id)
                                   : g_strdup_printf("CPU %" PRId64, MAX(node->thread->cpu->id, 0));
}

static void write_line(const struct stack_node *leaf, struct text_buffer *text)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const struct stack_node *node = leaf; node; node = node->parent)
        g_ptr_array_add(names, name_frame(node));
    for (unsigned i = names->len; i-- > 0;) {
        escape_add(text, names->pdata[i], ESCAPE_CONTROLS);
        text_buffer_add(text, i > 0 ? ";" : " ");
    }
    text->at = put_unsigned(text_buffer_reserve(text, MAX_NUMBER_LENGTH), leaf->self_ns);
    text_buffer_add(text, "\n");
}

bool folded_write(const struct folded *folded, struct output *output)
{
    bool has_any = false;
    for (unsigned i = 0; i < folded->nodes->len; i++) {
        const struct stack_node *node = folded->nodes->pdata[i];
        if (node->self_ns == 0)
            continue;
        write_line(node, &output->text);
        output_drain(output);
        has_any = true;
    }
    return has_any;
}
