/*
 * Stands between the program and what it calls, through the linker's --wrap. Input lies in
 * large buffers, where a read past its end would go unseen.
 */
#include "fuzz.h"

#include "base/heap.h"
#include "source/source.h"

#include <elfutils/libdw.h>
#include <sanitizer/lsan_interface.h>

INTERPOSE(dwarf_getscopes);
INTERPOSE(g_get_monotonic_time);
INTERPOSE(g_get_num_processors);
INTERPOSE(source_read);

/* In elfutils 0.188 it does not free its array when it fails. */
int __wrap_dwarf_getscopes(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Die **scopes)
{
    __lsan_disable();
    int count = __real_dwarf_getscopes(unit, address, scopes);
    __lsan_enable();
    return count;
}

/* Time passes the same way on every run, and fast enough for live input to be flushed. */
gint64 __wrap_g_get_monotonic_time(void)
{
    static __thread gint64 now_us;
    return now_us += 30000;
}

/* Threads would make a run's coverage a matter of chance. */
guint __wrap_g_get_num_processors(void)
{
    return 1;
}

/* Half of all files come in small pieces, as from a link. Each piece is an allocation of its own.
 */
enum source_status __wrap_source_read(struct source *source, const uint8_t **bytes, size_t *size,
                                      GError **error)
{
    static const uint8_t *block;
    static size_t left, pick;
    static uint8_t *piece;
    g_clear_pointer(&piece, g_free);
    if (left == 0 || source_offset(source) == 0) {
        left = 0;
        enum source_status status = __real_source_read(source, &block, &left, error);
        if (status != SOURCE_DATA)
            return status;
        pick = left / 16;
    }
    *size = pick % 2 ? MIN(left, 1 + pick / 2 % 509) : left;
    *bytes = piece = heap_copy(block, *size);
    block += *size;
    left -= *size;
    return SOURCE_DATA;
}
