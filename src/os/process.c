#include "os/process.h"

#include "base/error.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <unistd.h>

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number)
{
    interrupted = signal_number;
}

const volatile sig_atomic_t *process_catch_interrupt(void)
{
    interrupted = 0;
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) /* Under nohup, the capture goes on. */
        sigaction(SIGHUP, &action, NULL);
    return &interrupted;
}

void process_defer_interrupts(bool defers)
{
    static _Thread_local sigset_t before;
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP};
    sigset_t deferred;
    sigemptyset(&deferred);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&deferred, numbers[i]);
    if (defers)
        pthread_sigmask(SIG_BLOCK, &deferred, &before);
    else
        pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool process_has_deferred_interrupt(void)
{
    sigset_t pending;
    sigpending(&pending);
    return interrupted || sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM);
}

void process_survive_failed_writes(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

unsigned process_id(void)
{
    return (unsigned)getpid();
}

char *process_program_directory(GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    return program ? g_path_get_dirname(program) : NULL;
}

bool process_become(const char *program, char **argv, GError **error)
{
    execvp(program, argv);
    return error_set_errno(error, "cannot run %s", program);
}

bool process_load_plugin(const char *path, const char *symbol, const void **address, GError **error)
{
    /* Without a slash, dlopen() would search the system's libraries. */
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    void *object = dlopen(absolute, RTLD_NOW | RTLD_LOCAL);
    if (!object)
        return error_set(error, ERROR_SYSTEM, "cannot load a plugin: %s", dlerror());
    *address = dlsym(object, symbol);
    return true;
}

bool process_find_symbol(const char *library, const char *symbol, void **address, GError **error)
{
    void *object = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    *address = object ? dlsym(object, symbol) : NULL;
    return *address || error_set(error, ERROR_SYSTEM, "cannot load a library: %s", dlerror());
}

/* Or Ctrl-C would end the browser too. */
static void leave_terminal(G_GNUC_UNUSED void *context)
{
    setsid();
}

bool process_start_browser(const char *url)
{
    const char *browser = g_getenv("BROWSER");
    char *command[] = {browser && *browser ? (char *)browser : "xdg-open", (char *)url, NULL};
    GSpawnFlags quietly =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    return g_spawn_async(NULL, command, NULL, quietly, leave_terminal, NULL, NULL, NULL);
}

char *process_make_secret(GError **error)
{
    uint64_t bits[2];
    if (getentropy(bits, sizeof bits) == 0)
        return g_strdup_printf("%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    error_set_errno(error, "cannot make a token");
    return NULL;
}
