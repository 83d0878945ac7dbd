#include "read/runs.h"

#include "read/boots.h"
#include "read/reader.h"

/* What the metadata of one input says. Inputs are opened one at a time, to keep memory small. */
struct run_member {
    const char *input;
    char *boot; /* NULL unless it is CTF of one boot. */
    char *host;
    char *session; /* What its rotated chunks have in common, or NULL. */
    bool has_kernel;
    bool has_other;
    struct run_member *leader; /* The input whose run it is in. */
    GPtrArray *run;
};

bool input_is_ctf_directory(const char *input)
{
    g_autofree char *name = g_path_get_basename(input);
    g_autofree char *imported = import_find_in_directory(input);
    return !imported && !g_str_equal(input, "-") &&
           g_file_test(input,
                       g_str_equal(name, "metadata") ? G_FILE_TEST_EXISTS : G_FILE_TEST_IS_DIR);
}

/* LTTng draws a trace's UUID at random. Other tracers may give every run the same. */
static char *identify_session(const struct schema *schema)
{
    const char *tracer = schema_env_text(schema, "tracer_name");
    bool is_lttng =
        tracer && g_str_has_prefix(tracer, "lttng") && !schema_find_env(schema, "converter");
    return is_lttng && schema->has_uuid ? g_base64_encode(schema->uuid, sizeof schema->uuid) : NULL;
}

static void examine(struct run_member *member)
{
    if (!input_is_ctf_directory(member->input))
        return;
    struct report quiet = {0};
    AUTO(reader)
    reader = reader_create((const char *const[]){member->input, NULL}, &(struct reader_options){0},
                           &quiet, NULL);
    const GPtrArray *directories = reader ? reader_directories(reader) : NULL;
    for (unsigned i = 0; directories && i < directories->len; i++) {
        const struct trace_directory *trace = directories->pdata[i];
        *(boots_is_of_kernel(trace->schema) ? &member->has_kernel : &member->has_other) = true;
        if (i > 0)
            continue;
        member->boot = boots_identify(trace->schema, trace->path);
        member->host = g_strdup(schema_env_text(trace->schema, "hostname"));
        member->session = identify_session(trace->schema);
    }
}

static bool are_of_different_hosts(const struct run_member *members, size_t count)
{
    g_autoptr(GHashTable) boots = g_hash_table_new(g_str_hash, g_str_equal);
    for (const struct run_member *member = members; member < members + count; member++) {
        const char *boot = member->host ? g_hash_table_lookup(boots, member->host) : NULL;
        if (!member->host || (boot && member->leader == member))
            return false;
        if (member->leader == member)
            g_hash_table_insert(boots, member->host, member->boot);
    }
    return true;
}

static void join_chunks(struct run_member *members, size_t count)
{
    g_autoptr(GHashTable) sessions = g_hash_table_new(g_str_hash, g_str_equal);
    for (struct run_member *member = members; member < members + count; member++) {
        struct run_member *first =
            member->session ? g_hash_table_lookup(sessions, member->session) : NULL;
        if (first)
            member->leader = first;
        else if (member->session)
            g_hash_table_insert(sessions, member->session, member);
    }
}

/* As within one input, a trace belongs to the kernel trace that it lies with, or to none. */
static void join_kernel(struct run_member *member, const GPtrArray *kernels)
{
    size_t best = 0;
    for (unsigned i = 0; kernels && i < kernels->len; i++) {
        struct run_member *kernel = kernels->pdata[i];
        size_t nearness = 1 + count_shared_directories(kernel->input, member->input);
        if (nearness >= best)
            member->leader = nearness > best ? kernel : member;
        best = MAX(best, nearness);
    }
}

static void join_kernels(struct run_member *members, size_t count)
{
    g_autoptr(GHashTable) kernels =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (struct run_member *member = members; member < members + count; member++) {
        if (!member->has_kernel || member->has_other || member->leader != member)
            continue;
        if (!g_hash_table_contains(kernels, member->boot))
            g_hash_table_insert(kernels, member->boot, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(kernels, member->boot), member);
    }
    for (struct run_member *member = members; member < members + count; member++) {
        if (member->boot && !member->has_kernel && member->leader == member)
            join_kernel(member, g_hash_table_lookup(kernels, member->boot));
    }
}

static GPtrArray *list_runs(struct run_member *members, size_t count, bool is_one)
{
    GPtrArray *runs = g_ptr_array_new();
    for (struct run_member *member = members; member < members + count; member++) {
        struct run_member *leader = is_one ? members : member->leader->leader;
        if (!leader->run)
            g_ptr_array_add(runs, leader->run = g_ptr_array_new());
        g_ptr_array_add(leader->run, g_strdup(member->input));
    }
    for (unsigned i = 0; i < runs->len; i++) {
        g_ptr_array_add(runs->pdata[i], NULL);
        runs->pdata[i] = g_ptr_array_free(runs->pdata[i], false);
    }
    g_ptr_array_set_free_func(runs, (GDestroyNotify)g_strfreev);
    return runs;
}

GPtrArray *runs_find(const char *const *inputs, bool joins_machines)
{
    size_t count = g_strv_length((char **)inputs);
    g_autofree struct run_member *members = g_new(struct run_member, count);
    for (size_t i = 0; i < count; i++) {
        members[i] = (struct run_member){inputs[i], .leader = &members[i]};
        if (count > 1)
            examine(&members[i]);
    }
    join_chunks(members, count);
    join_kernels(members, count);
    GPtrArray *runs =
        list_runs(members, count, joins_machines && are_of_different_hosts(members, count));
    for (size_t i = 0; i < count; i++) {
        g_free(members[i].boot);
        g_free(members[i].host);
        g_free(members[i].session);
    }
    return runs;
}
