#include "read/boots.h"

enum trace_domain {
    DOMAIN_KERNEL,     /* A boot has one for each CPU. */
    DOMAIN_USER_SPACE, /* LTTng-UST's, of which a boot has any number. */
    DOMAIN_OTHER,      /* A second one may be another run, on a clock whose UUID is built in. */
};

/* A boot, and what its traces have taken. */
struct boot_claim {
    const struct boot *boot;
    const char *path;
    GHashTable *cpus;
    bool has_other;
};

static void claim_destroy(void *data)
{
    g_hash_table_unref(((struct boot_claim *)data)->cpus);
    g_free(data);
}

static bool has_event(const struct schema *schema, const char *name)
{
    for (unsigned i = 0; i < schema->stream_classes->len; i++) {
        const GPtrArray *classes =
            ((struct stream_class *)schema->stream_classes->pdata[i])->event_classes;
        for (unsigned j = 0; j < classes->len; j++) {
            if (g_strcmp0(((struct event_class *)classes->pdata[j])->name, name) == 0)
                return true;
        }
    }
    return false;
}

static enum trace_domain domain_of(const struct schema *schema)
{
    const char *stated = schema_env_text(schema, "domain");
    if (g_strcmp0(stated, "kernel") == 0 || has_event(schema, "sched_switch"))
        return DOMAIN_KERNEL;
    return g_strcmp0(stated, "ust") == 0 ? DOMAIN_USER_SPACE : DOMAIN_OTHER;
}

/*
 * LTTng's clock UUID is the boot id. A converted trace's is alike for runs that begin alike, so
 * such traces, and those with none, must also lie side by side.
 */
char *boots_identify(const struct schema *schema, const char *trace_path)
{
    const struct clock_class *clock = schema->clocks->len > 0 ? schema->clocks->pdata[0] : NULL;
    const char *uuid = clock ? clock->uuid : NULL;
    const char *host = schema_env_text(schema, "hostname");
    g_autofree char *path = g_canonicalize_filename(trace_path, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    return g_strdup_printf("%s\n%s\n%s", uuid ? uuid : "", host ? host : "",
                           !uuid || schema_find_env(schema, "converter") ? parent : "");
}

static char *identify_boot(const struct found_trace *trace)
{
    g_autofree char *identity = boots_identify(trace->schema, trace->path);
    return g_strdup_printf("%u\n%s", ((struct stream *)trace->streams->pdata[0])->origin.recording,
                           identity);
}

bool boots_is_of_kernel(const struct schema *schema)
{
    return domain_of(schema) == DOMAIN_KERNEL;
}

static bool has_cpu(const struct boot_claim *claim, int64_t cpu)
{
    const int64_t any = CPU_UNKNOWN;
    return cpu == any ? g_hash_table_size(claim->cpus) > 0
                      : g_hash_table_contains(claim->cpus, &cpu) ||
                            g_hash_table_contains(claim->cpus, &any);
}

static bool has_room(const struct boot_claim *claim, const struct found_trace *trace,
                     enum trace_domain domain)
{
    for (unsigned i = 0; domain == DOMAIN_KERNEL && i < trace->streams->len; i++) {
        if (has_cpu(claim, ((struct stream *)trace->streams->pdata[i])->cpu))
            return false;
    }
    return domain != DOMAIN_OTHER || !claim->has_other;
}

size_t count_shared_directories(const char *left, const char *right)
{
    size_t count = 0;
    for (; *left && *left == *right; left++, right++)
        count += *left == G_DIR_SEPARATOR;
    return count;
}

/* Of several sessions in one boot, a trace belongs to the one that it lies with, or to none. */
static struct boot_claim *find_nearest(const GPtrArray *claims, const struct found_trace *trace,
                                       enum trace_domain domain)
{
    struct boot_claim *nearest = NULL;
    size_t best = 0;
    for (unsigned i = 0; i < claims->len; i++) {
        struct boot_claim *claim = claims->pdata[i];
        size_t nearness = 1 + count_shared_directories(claim->path, trace->path);
        if (nearness >= best)
            nearest = nearness > best ? claim : NULL;
        best = MAX(best, nearness);
    }
    return nearest && has_room(nearest, trace, domain) ? nearest : NULL;
}

static struct boot_claim *find_claim(struct feed *feed, GHashTable *claims_by_boot,
                                     const struct found_trace *trace, enum trace_domain domain)
{
    g_autofree char *identity = identify_boot(trace);
    GPtrArray *claims = g_hash_table_lookup(claims_by_boot, identity);
    if (!claims) {
        claims = g_ptr_array_new_with_free_func(claim_destroy);
        g_hash_table_insert(claims_by_boot, g_steal_pointer(&identity), claims);
    }
    struct boot_claim *claim = find_nearest(claims, trace, domain);
    if (claim)
        return claim;
    claim = g_new(struct boot_claim, 1);
    *claim = (struct boot_claim){
        .boot = feed_add_boot(feed, schema_env_text(trace->schema, "hostname"), trace->input),
        .path = trace->path,
        .cpus = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    g_ptr_array_add(claims, claim);
    return claim;
}

static void assign(struct boot_claim *claim, const struct found_trace *trace,
                   enum trace_domain domain)
{
    claim->has_other |= domain == DOMAIN_OTHER;
    for (unsigned i = 0; i < trace->streams->len; i++) {
        struct stream *stream = trace->streams->pdata[i];
        stream->origin.boot = claim->boot;
        if (domain == DOMAIN_KERNEL)
            g_hash_table_add(claim->cpus, &stream->cpu);
    }
}

void boots_assign(struct feed *feed, const GPtrArray *traces)
{
    for (unsigned i = traces->len; i-- > 0;) {
        struct found_trace *trace = traces->pdata[i];
        if (trace->earlier_chunk) {
            g_ptr_array_extend(trace->earlier_chunk->streams, trace->streams, NULL, NULL);
            g_ptr_array_set_size(trace->streams, 0);
        }
    }
    g_autoptr(GHashTable) claims =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (enum trace_domain domain = DOMAIN_KERNEL; domain <= DOMAIN_OTHER; domain++) {
        for (unsigned i = 0; i < traces->len; i++) {
            const struct found_trace *trace = traces->pdata[i];
            if (trace->streams->len > 0 && domain_of(trace->schema) == domain)
                assign(find_claim(feed, claims, trace, domain), trace, domain);
        }
    }
}

void boots_separate(struct feed *feed)
{
    g_autoptr(GPtrArray) streams = g_ptr_array_new();
    for (unsigned i = 0; i < feed->recordings->len; i++) {
        GPtrArray *own = ((struct recording *)feed->recordings->pdata[i])->streams;
        g_ptr_array_extend(streams, own, NULL, NULL);
        g_free(g_ptr_array_steal(own, NULL));
    }
    g_ptr_array_set_size(feed->recordings, 0);
    g_autofree struct recording **by_boot = g_new0(struct recording *, feed->boots->len);
    for (unsigned i = 0; i < streams->len; i++) {
        struct stream *stream = streams->pdata[i];
        struct recording **recording = &by_boot[stream->origin.boot->index];
        if (!*recording)
            *recording = feed_add_recording(feed);
        (*recording)->is_complete = true;
        stream->origin.recording = (*recording)->number;
        g_ptr_array_add((*recording)->streams, stream);
    }
}
