#include "analysis/modules/intervals/hops.h"

#include "base/error.h"

static void hop_destroy(struct hop *hop)
{
    g_free(hop->text);
    g_free(hop->key);
    g_ptr_array_unref(hop->key_fields);
    g_free(hop);
}

/* The first that lies outside a test's brackets and quotes, or else the end. */
static const char *find_outside_test(const char *at, const char *wanted)
{
    unsigned depth = 0;
    for (char quote = 0; *at && (depth > 0 || strncmp(at, wanted, strlen(wanted)) != 0); at++) {
        if (quote)
            quote = (char)(*at == quote ? 0 : quote);
        else if (depth > 0 && (*at == '"' || *at == '\''))
            quote = *at;
        else if (*at == '[' || (*at == ']' && depth > 0))
            depth = *at == '[' ? depth + 1 : depth - 1;
    }
    return at;
}

static bool split_off_key(struct hop *hop, GError **error)
{
    char *open = (char *)find_outside_test(hop->text, "{");
    if (!*open)
        return true;
    const char *close = strchr(open, '}');
    if (close)
        hop->key = g_strstrip(g_strndup(open + 1, (size_t)(close - open - 1)));
    if (!close || !*hop->key || strpbrk(hop->key, "{, ") || *find_outside_test(close, "{"))
        return error_set(error, ERROR_USAGE,
                         "'%s' has no key: expected one field in braces, like send{sequence}",
                         hop->text);
    memmove(open, close + 1, strlen(close + 1) + 1);
    g_strstrip(hop->text);
    return true;
}

static bool add_hop(GPtrArray *hops, const char *text, size_t length, GError **error)
{
    if (hops->len == MAX_HOPS)
        return error_set(error, ERROR_USAGE, "an interval has at most %d hops", MAX_HOPS);
    struct hop *hop = g_new(struct hop, 1);
    *hop = (struct hop){g_strstrip(g_strndup(text, length)), .index = hops->len,
                        .key_fields = g_ptr_array_new()};
    g_ptr_array_add(hops, hop);
    if (!split_off_key(hop, error))
        return false;
    if (!*hop->text)
        return error_set(error, ERROR_USAGE, "an event's name is missing");
    return !hop->key == !((struct hop *)hops->pdata[0])->key ||
           error_set(error, ERROR_USAGE, "either every hop of an interval has a {key}, or none");
}

GPtrArray *hops_parse(const char *text, GError **error)
{
    if (!*find_outside_test(text, "..")) {
        error_set(error, ERROR_USAGE,
                  "'%s' is not an interval: expected two events, like USER_1..USER_2", text);
        return NULL;
    }
    g_autoptr(GPtrArray) hops = g_ptr_array_new_with_free_func((GDestroyNotify)hop_destroy);
    for (const char *end;; text = end + 2) {
        end = find_outside_test(text, "..");
        if (!add_hop(hops, text, (size_t)(end - text), error))
            return NULL;
        if (!*end)
            return g_steal_pointer(&hops);
    }
}

/* FNV-1a. */
static uint64_t hash_text(const struct value *value)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (uint64_t i = 0; i < value->length && value->bytes[i]; i++)
        hash = (hash ^ value->bytes[i]) * 0x100000001b3;
    return hash;
}

bool hop_read_key(struct hop *hop, const struct event *event, uint64_t *key)
{
    void **place = array_place(hop->key_fields, event->plan->index);
    if (G_UNLIKELY(!*place))
        *place = (void *)event_plan_find(event->plan, hop->key);
    const struct field *field = *place;
    if (!field || (field->type->kind != TYPE_INTEGER && field->type->kind != TYPE_STRING))
        return false;
    const struct value *value = event_value(event, field);
    *key = field->type->kind == TYPE_STRING ? hash_text(value) : value->u;
    return true;
}
