#include "library/worker.h"

#include "base/error.h"
#include "base/pipeline.h"
#include "setup/arguments.h"

#include <pthread.h>

#define RESULTS_AHEAD 4
#define PATIENCE_US 20000

struct result_slot {
    void *result;
    bool is_last;
};

struct worker_message {
    bool is_damage;
    char text[];
};

struct worker {
    const struct work *work;
    char **arguments;
    struct contrail_listener listener;
    struct pipeline *pipeline;
    struct result_slot deliveries[RESULTS_AHEAD];
    volatile sig_atomic_t stop;
    bool has_ended;

    /* The work's own, until its last delivery. */
    struct result_slot *next;
    bool has_run;
    struct front_end front_end;
    struct report report;
    GError *failure;

    pthread_mutex_t lock; /* The work has more threads that report. */
    GQueue messages;
};

static void keep_message(void *context, enum report_level level, const char *text)
{
    struct worker *worker = context;
    if (level == REPORT_SUMMARY)
        return;
    struct worker_message *message = g_malloc(sizeof *message + strlen(text) + 1);
    message->is_damage = level == REPORT_DAMAGE;
    g_stpcpy(message->text, text);
    pthread_mutex_lock(&worker->lock);
    g_queue_push_tail(&worker->messages, message);
    pthread_mutex_unlock(&worker->lock);
}

static void pass_messages(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    GQueue messages = worker->messages;
    g_queue_init(&worker->messages);
    pthread_mutex_unlock(&worker->lock);
    for (struct worker_message *message; (message = g_queue_pop_head(&messages)); g_free(message)) {
        if (worker->listener.hear)
            worker->listener.hear(worker->listener.context, message->is_damage, message->text);
    }
}

struct report *worker_report(struct worker *worker)
{
    return &worker->report;
}

const struct front_end *worker_front_end(struct worker *worker)
{
    return &worker->front_end;
}

bool worker_parse(struct worker *worker, GOptionGroup *group, struct reading *reading,
                  GError **error)
{
    reading->reader_options.source.stop = &worker->stop;
    reading->reader_options.fails_at_stop = !worker->work->ends_at_cancel;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_main_group(context, group);
    return arguments_parse(context, worker->arguments, &reading->inputs, error) &&
           (*reading->inputs || error_set(error, ERROR_USAGE, "no input"));
}

void worker_deliver(struct worker *worker, void *result)
{
    if (!worker->next) {
        worker->work->destroy_result(result);
        return;
    }
    worker->next->result = result;
    worker->next = pipeline_next_job(worker->pipeline);
}

static void run(void *job, void *context)
{
    struct worker *worker = context;
    if (worker->has_run)
        return;
    worker->has_run = true;
    worker->next = job;
    worker->work->run(worker, &worker->failure);
    if (worker->next)
        worker->next->is_last = true;
}

struct worker *worker_create(const struct work *work, const char *const *arguments,
                             const struct contrail_listener *listener)
{
    struct worker *worker = g_new0(struct worker, 1);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_add(all, "contrail");
    do
        g_ptr_array_add(all, (char *)*arguments);
    while (*arguments++);
    worker->work = work;
    worker->arguments = g_strdupv((char **)all->pdata);
    worker->listener = listener ? *listener : (struct contrail_listener){0};
    worker->report = worker->front_end.notices =
        (struct report){.show = keep_message, .context = worker};
    pthread_mutex_init(&worker->lock, NULL);
    worker->pipeline = pipeline_create(run, worker, 1);
    for (size_t i = 0; i < RESULTS_AHEAD; i++)
        pipeline_give(worker->pipeline, &worker->deliveries[i]);
    return worker;
}

void worker_destroy(struct worker *worker)
{
    worker->stop = true;
    pipeline_destroy(worker->pipeline);
    for (size_t i = 0; i < RESULTS_AHEAD; i++)
        g_clear_pointer(&worker->deliveries[i].result, worker->work->destroy_result);
    g_queue_clear_full(&worker->messages, g_free);
    pthread_mutex_destroy(&worker->lock);
    g_clear_error(&worker->failure);
    g_strfreev(worker->arguments);
    g_free(worker);
}

void *worker_next(struct worker *worker, struct contrail_error **error)
{
    const struct contrail_listener *listener = &worker->listener;
    bool is_cancelled = worker->stop && !worker->work->ends_at_cancel;
    while (!worker->has_ended && !is_cancelled) {
        struct result_slot *delivery = pipeline_take_within(worker->pipeline, PATIENCE_US);
        pass_messages(worker);
        if (!worker->stop && listener->goes_on && !listener->goes_on(listener->context))
            worker->stop = true;
        is_cancelled = worker->stop && !worker->work->ends_at_cancel;
        worker->has_ended = delivery && delivery->is_last;
        if (delivery && !delivery->is_last && !is_cancelled) {
            void *result = g_steal_pointer(&delivery->result);
            pipeline_give(worker->pipeline, delivery);
            return result;
        }
    }
    if (is_cancelled)
        error_set((GError **)error, ERROR_SYSTEM, "cancelled");
    else if (error && worker->failure)
        *error = (struct contrail_error *)g_error_copy(worker->failure);
    return NULL;
}
