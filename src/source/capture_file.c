#include "source/capture_file.h"

#include "base/error.h"
#include "os/file.h"

#include <inttypes.h>

/* A twentieth of the disk is left free, up to this. */
#define MAX_RESERVE_BYTES (UINT64_C(1) << 30)
#define CHECK_INTERVAL_BYTES ((uint64_t)256 * 1024)
#define MAX_NAME_LENGTH 64

/* As the XDG Base Directory Specification has it. */
static char *find_state_directory(void)
{
    const char *state = g_getenv("XDG_STATE_HOME");
    return state && g_path_is_absolute(state)
               ? g_build_filename(state, "contrail", NULL)
               : g_build_filename(g_get_home_dir(), ".local", "state", "contrail", NULL);
}

/* Such as 2026-03-01T174622-target-1234. */
static char *make_name(const char *input)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%dT%H%M%S");
    g_autofree char *address = g_strndup(input, strcspn(input, "?"));
    g_autofree char *target = g_path_get_basename(address);
    g_strcanon(target, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".", '-');
    return g_strdup_printf("%s-%.*s", time, MAX_NAME_LENGTH, target);
}

static void create_in_state_directory(struct capture_file *capture, const char *input)
{
    g_autofree char *name = make_name(input);
    g_autofree char *directory = find_state_directory();
    g_autofree char *stem = g_build_filename(directory, name, NULL);
    capture->path = g_strconcat(stem, ".bin", NULL);
    if (g_mkdir_with_parents(directory, 0700) != 0)
        return;
    for (unsigned count = 2; (capture->fd = file_create(capture->path)) < 0 && errno == EEXIST;
         count++) {
        g_free(capture->path);
        capture->path = g_strdup_printf("%s-%u.bin", stem, count);
    }
}

/* Whether the disk can take these bytes and all until the next check. If not, it sets errno. */
static bool has_room(struct capture_file *capture, size_t size)
{
    if (!capture->report || capture->size + size < capture->checked_size)
        return true;
    capture->checked_size = capture->size + size + CHECK_INTERVAL_BYTES;
    uint64_t free_bytes, total_bytes;
    /* Some file systems give no size. */
    if (!file_measure_space(capture->fd, &free_bytes, &total_bytes) || total_bytes == 0)
        return true;
    errno = ENOSPC;
    return free_bytes >= MIN(total_bytes / 20, MAX_RESERVE_BYTES) + size + CHECK_INTERVAL_BYTES;
}

struct capture_file *capture_file_create(const char *path, const char *input, struct report *report,
                                         GError **error)
{
    struct capture_file *capture = g_new(struct capture_file, 1);
    *capture = (struct capture_file){
        .fd = -1, .path = g_strdup(path), .report = report, .is_asked_for = path != NULL};
    if (path)
        capture->fd = file_create(path);
    else
        create_in_state_directory(capture, input);
    if (capture->fd >= 0 && has_room(capture, 0)) {
        file_announce_input(capture->path, NULL); /* So that no output replaces it. */
        return capture;
    }
    error_set(error, ERROR_SYSTEM,
              "cannot keep the bytes in %s: %s; give %s--save FILE or --no-save", capture->path,
              g_strerror(errno), path ? "another " : "");
    capture_file_destroy(capture);
    return NULL;
}

void capture_file_destroy(struct capture_file *capture)
{
    file_close(capture->fd);
    if (capture->fd >= 0 && capture->size == 0)
        file_remove(capture->path);
    g_free(capture->path);
    g_free(capture);
}

static void give_up(struct capture_file *capture, const char *cause)
{
    report_add(capture->report, REPORT_WARNING,
               "%s ends after %" PRIu64 " bytes, and the rest is not kept: %s", capture->path,
               capture->size, cause);
    file_close(capture->fd);
    capture->fd = -1;
}

bool capture_file_write(struct capture_file *capture, const void *bytes, size_t size,
                        GError **error)
{
    if (capture->fd < 0)
        return true;
    if (capture->size == 0 && capture->report && !capture->is_asked_for)
        report_add(capture->report, REPORT_SUMMARY, "Keeping the bytes in %s", capture->path);
    if (!has_room(capture, size))
        give_up(capture, "the disk is nearly full");
    else if (file_write_all(capture->fd, bytes, size))
        capture->size += size;
    else if (capture->report && !capture->is_asked_for)
        give_up(capture, g_strerror(errno));
    else
        return error_set_errno(error, "cannot keep the bytes in %s", capture->path);
    return true;
}
