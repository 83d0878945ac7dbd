#include "fuzz.h"

#include "os/file.h"
#include "rewrite/rewrite.h"

#include <contrail/wire.h>
#include <fcntl.h>
#include <ftw.h>
#include <locale.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_STREAMS = 4,
    SEPARATOR_SIZE = sizeof TRACE_SEPARATOR - 1,
};

static char *scratch;
static int first_stderr;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

void scratch_remove(const char *name)
{
    nftw(scratch_path(name), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void remove_scratch(void)
{
    scratch_remove("");
}

/* The commands' own output is thrown away, but the reason for a failed assertion must be seen. */
static void print_reason(const char *text)
{
    file_write_all(first_stderr, text, strlen(text));
}

static void abort_on_log(G_GNUC_UNUSED const char *domain, GLogLevelFlags level, const char *text,
                         G_GNUC_UNUSED void *context)
{
    if (level & (G_LOG_LEVEL_INFO | G_LOG_LEVEL_DEBUG))
        return;
    g_printerr("%s\n", text);
    abort();
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    first_stderr = dup(STDERR_FILENO);
    g_set_printerr_handler(print_reason);
    g_log_set_default_handler(abort_on_log, NULL);
    scratch = g_dir_make_tmp("contrail-fuzz-XXXXXX", NULL);
    g_assert(scratch);
    return atexit(remove_scratch);
}

void set_frame_size(uint8_t *frame, size_t content_size)
{
    uint16_t size = GUINT16_TO_LE(content_size);
    memcpy(frame + CONTRAIL_FRAME_SIZE_AT, &size, sizeof size);
}

size_t seal_frame(uint8_t *frame)
{
    size_t size = load_u16(frame + CONTRAIL_FRAME_SIZE_AT, false);
    uint32_t crc = contrail_crc(0, frame, CONTRAIL_FRAME_HEADER_CRC_AT);
    uint8_t *content = store_le32(frame + CONTRAIL_FRAME_HEADER_CRC_AT, crc);
    return (size_t)(store_le32(content + size, contrail_crc(crc, content, size)) - frame);
}

const char *scratch_path(const char *name)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    return g_intern_string(path);
}

const char *scratch_write(const char *name, const void *bytes, size_t size)
{
    const char *path = scratch_path(name);
    unlink(path); /* Some file systems write a file out when it is truncated. */
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    g_assert(fd >= 0 && file_write_all(fd, bytes, size));
    close(fd);
    return path;
}

static int lowest_free_descriptor(void)
{
    int fd = dup(STDOUT_FILENO);
    close(fd);
    return fd;
}

enum exit_status run_command(enum exit_status (*command)(char **argv), const char **argv)
{
    int free_before = lowest_free_descriptor();
    enum exit_status status = command((char **)argv);
    g_assert(lowest_free_descriptor() == free_before);
    return status;
}

/* What `print` writes to that descriptor. NULL unless all of the input is sound. */
static char *print_through(int descriptor, const char *path)
{
    const char *listing = scratch_write("listing", "", 0);
    int old = dup(descriptor), file = open(listing, O_WRONLY);
    dup2(file, descriptor);
    bool is_sound = RUN(print, path, "--format=jsonl") == STATUS_DONE;
    dup2(old, descriptor);
    close(old);
    close(file);
    char *bytes = NULL;
    return is_sound && g_file_get_contents(listing, &bytes, NULL, NULL) ? bytes : NULL;
}

static char *list_events(const char *path)
{
    g_autofree char *bytes = print_through(STDOUT_FILENO, path);
    if (!bytes)
        return NULL;
    /* CTF 2 gets the replacement character itself, for a byte of a name that is not UTF-8. */
    char *to = bytes;
    for (const char *at = bytes; *at;) {
        bool is_escape = *at == '\\' && strncmp(at, "\\ufffd", strlen("\\ufffd")) == 0;
        to = is_escape ? mempcpy(to, "\ufffd", strlen("\ufffd")) : mempcpy(to, &(char){*at}, 1);
        at += is_escape ? strlen("\\ufffd") : 1;
    }
    *to = '\0';
    return g_steal_pointer(&bytes);
}

/* Time that goes back is mended on purpose, so that Babeltrace can read the conversion. */
static bool steps_back(const char *path)
{
    g_autofree char *warnings = print_through(STDERR_FILENO, path);
    return warnings && strstr(warnings, "time goes backwards");
}

/* Whatever we write is sound, and a trace has the same events in every version. */
static void convert(const char *path, const char *option)
{
    const char *output = scratch_path("converted");
    if (RUN(convert, path, "-o", output, option) == STATUS_DONE) {
        g_autofree char *after = list_events(output);
        if (!after)
            g_error("convert %s writes a trace that is not sound", option);
        if (g_str_has_prefix(option, "--ctf") &&
            rewrite_is_ctf(path, &(struct reader_options){0})) {
            g_autofree char *before = list_events(path);
            if (g_strcmp0(before, after) != 0 && !steps_back(path))
                g_error("convert %s changes the events", option);
        }
    }
    scratch_remove("converted");
}

void consume(const char *path, size_t pick)
{
    static const char *const conversions[] = {"--ctf=1.8", "--ctf=1.9", "--ctf=2", "--begin=+1ns"};
    static const struct {
        enum exit_status (*command)(char **argv);
        const char *name;
        const char *option;
    } others[] = {
        {command_print, "print", "--format=jsonl"},
        {command_print, "print", "--format=csv"},
        {command_print, "print", "--begin=+1us"},
        {command_info, "info", "--json"},
        {command_info, "info", "--clock-gmt"},
        {command_stats, "stats", "--explain"},
        {command_stats, "stats", "--json"},
        {command_stats, "stats", "--interval=*..*"},
        {command_export, "export", "--format=perfetto"},
        {command_export, "export", "--format=folded"},
        {command_report, "report", "--output=-"},
    };
    if (RUN(print, path) == STATUS_FAILED)
        return;
    pick %= G_N_ELEMENTS(others) + G_N_ELEMENTS(conversions);
    if (pick < G_N_ELEMENTS(conversions)) {
        convert(path, conversions[pick]);
        return;
    }
    pick -= G_N_ELEMENTS(conversions);
    run_command(others[pick].command,
                (const char *[]){others[pick].name, path, others[pick].option, NULL});
}

void consume_bytes(const uint8_t *data, size_t size, size_t pick)
{
    int ends[2];
    if (pick % 7 != 0) {
        consume(scratch_write("input", data, size), pick);
        return;
    }
    g_assert(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, (int)size) > 0);
    g_assert(file_write_all(ends[1], data, size));
    close(ends[1]);
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    RUN(print, "-");
    /* It has caught them, to end the input. */
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
}

size_t trace_metadata_size(const uint8_t *data, size_t size)
{
    const uint8_t *separator = memmem(data, size, TRACE_SEPARATOR, SEPARATOR_SIZE);
    return separator ? (size_t)(separator - data) : size;
}

const char *scratch_write_trace(const uint8_t *data, size_t size)
{
    scratch_remove("trace");
    mkdir(scratch_path("trace"), 0700);
    size_t at = trace_metadata_size(data, size);
    scratch_write("trace/metadata", data, at);
    for (unsigned i = 0; at < size && i < MAX_STREAMS; i++) {
        at += SEPARATOR_SIZE;
        g_autofree char *name = g_strdup_printf("trace/ring_%03u", i);
        size_t length = trace_metadata_size(data + at, size - at);
        scratch_write(name, data + at, length);
        at += length;
    }
    return scratch_path("trace");
}
