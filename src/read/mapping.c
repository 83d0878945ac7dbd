#include "read/mapping.h"

#include "base/error.h"
#include "ctf/packet_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct mapped_range {
    void *start;
    size_t size;
};

static void unmap(void *data)
{
    struct mapped_range *range = data;
    munmap(range->start, range->size);
    g_free(range);
}

static GBytes *refuse(const char *name, GError **error)
{
    error_set_errno(error, "cannot map %s%s", name,
                    errno == ENOMEM ? " within vm.max_map_count and 'ulimit -v'" : "");
    return NULL;
}

static GBytes *map(int descriptor, size_t size, const char *name, GError **error)
{
    /* Reading past a file's last page faults, so the file is laid over slightly more zeros. */
    struct mapped_range range = {.size = size + PACKET_BLOCK_SLACK};
    range.start = mmap(NULL, range.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range.start == MAP_FAILED)
        return refuse(name, error);
    g_autoptr(GBytes) bytes =
        g_bytes_new_with_free_func(range.start, size, unmap, g_memdup2(&range, sizeof range));
    if (size > 0 &&
        mmap(range.start, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == MAP_FAILED)
        return refuse(name, error);
    return g_steal_pointer(&bytes);
}

GBytes *mapping_open(const char *path, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    GBytes *bytes = NULL;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        error_set_errno(error, "cannot read %s", path);
    else
        bytes = map(descriptor, (size_t)status.st_size, path, error);
    if (descriptor >= 0)
        close(descriptor);
    return bytes;
}
