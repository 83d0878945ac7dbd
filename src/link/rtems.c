#include "link/rtems.h"

#include "base/words.h"
#include "os/text_file.h"

/* The calls that wait, wake or change something. Getters would drown them. */
static const struct api {
    const char *name;
    const char *headers;
    const char *functions;
} apis[] = {
    {"classic", "rtems.h",
     "rtems_task_create rtems_task_construct rtems_task_start rtems_task_restart rtems_task_delete "
     "rtems_task_suspend rtems_task_resume rtems_task_set_priority rtems_task_set_affinity "
     "rtems_task_mode rtems_task_wake_after rtems_task_wake_when rtems_semaphore_* "
     "rtems_message_queue_* rtems_event_send rtems_event_receive rtems_signal_catch "
     "rtems_signal_send rtems_barrier_* rtems_rate_monotonic_create rtems_rate_monotonic_period "
     "rtems_rate_monotonic_cancel rtems_rate_monotonic_delete rtems_timer_* rtems_partition_* "
     "rtems_region_*"},
    {"posix", "pthread.h semaphore.h mqueue.h sched.h signal.h time.h",
     "pthread_create pthread_join pthread_detach pthread_cancel pthread_kill pthread_setschedparam "
     "pthread_setschedprio pthread_mutex_* pthread_cond_* pthread_rwlock_* pthread_barrier_* "
     "sem_init sem_destroy sem_close sem_unlink sem_post sem_*wait mq_close mq_unlink mq_*send "
     "mq_*receive mq_notify timer_create timer_delete timer_settime nanosleep clock_nanosleep "
     "sched_yield"},
};

static bool add_api(const char *name, struct relink_options *options, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(apis); i++) {
        if (g_ascii_strcasecmp(name, apis[i].name) != 0)
            continue;
        g_auto(GStrv) headers = g_strsplit(apis[i].headers, " ", -1);
        g_auto(GStrv) functions = g_strsplit(apis[i].functions, " ", -1);
        strv_extend(&options->declarations.headers, headers);
        strv_extend(&options->lenient_traces, functions);
        return true;
    }
    return error_set(error, ERROR_USAGE, "--rtems-calls: expected classic or posix, not '%s'",
                     name);
}

static void add_serial_device(const char *device, struct relink_options *options)
{
    g_autofree char *escaped = g_strescape(device, NULL);
    g_autofree char *flag = g_strdup_printf("-DCONTRAIL_RTEMS_SERIAL=\"%s\"", escaped);
    strv_extend(&options->compile_flags, (char *[]){flag, NULL});
}

/* The first choice steps over a comment. */
#define MARKER_DEFINITION                                                                          \
    "/\\*(?s:.*?)\\*/(*SKIP)(*FAIL)|"                                                              \
    "^\\h*#\\h*define\\h+([A-Za-z_][A-Za-z0-9_]*)_PERF_ID\\h+"                                     \
    "\\(?\\h*(0[xX][0-9a-fA-F]{1,8}|[0-9]{1,9})[uU]?\\h*\\)?\\h*(?=$|/[/*])"

/* Each `#define NAME_PERF_ID number` gives the span NAME. The first name for a number counts. */
static bool add_markers(const char *path, struct relink_options *options, GError **error)
{
    g_autofree char *text = text_file_read(path, TEXT_FILE_SIZE_LIMIT, error);
    if (!text)
        return false;
    g_autoptr(GRegex) definition = g_regex_new(MARKER_DEFINITION, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GString) flag = g_string_new("-DCONTRAIL_CFS_MARKERS(X)=");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(definition, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *digits = g_match_info_fetch(match, 2);
        g_autofree char *number =
            g_strdup_printf("%u", (unsigned)g_ascii_strtoull(digits, NULL, 0));
        if (g_hash_table_add(seen, g_strdup(name)) && g_hash_table_add(seen, g_strdup(number)))
            g_string_append_printf(flag, "X(%s,%s)", name, number);
    }
    if (g_hash_table_size(seen) == 0)
        return error_set(error, ERROR_INVALID,
                         "%s: expected lines such as '#define SAMPLE_APP_PERF_ID 91'", path);
    strv_extend(&options->compile_flags, (char *[]){flag->str, NULL});
    return true;
}

bool rtems_apply_options(const struct rtems_link_options *rtems, struct relink_options *options,
                         GError **error)
{
    if (!rtems->is_rtems && !rtems->apis && !rtems->serial_device && !rtems->has_all_locks &&
        !rtems->marker_header)
        return true;
    if (options->port && !g_str_equal(options->port, "rtems"))
        return error_set(error, ERROR_USAGE, "--port %s cannot go with --rtems", options->port);
    g_free(options->port);
    options->port = g_strdup("rtems");
    if (rtems->serial_device)
        add_serial_device(rtems->serial_device, options);
    if (rtems->has_all_locks)
        strv_extend(&options->compile_flags, (char *[]){"-DCONTRAIL_RTEMS_ALL_LOCKS=1", NULL});
    if (rtems->marker_header && !add_markers(rtems->marker_header, options, error))
        return false;
    g_auto(GStrv) names = g_strsplit(rtems->apis ?: "", ",", -1);
    for (char **name = names; *name; name++)
        if (!add_api(g_strstrip(*name), options, error))
            return false;
    return true;
}
