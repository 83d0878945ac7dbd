/* Loads and unloads an object. PLUGIN is its path on the host. */
#include "system.h"

#include <dlfcn.h>

__asm__(".section .rodata\n"
        "plugin_start: .incbin \"" PLUGIN "\"\n"
        "plugin_end:\n"
        ".previous");
extern const char plugin_start[], plugin_end[];

static void run(void)
{
    FILE *file = fopen("/plugin.o", "wb");
    fwrite(plugin_start, 1, (size_t)(plugin_end - plugin_start), file);
    CHECK(fclose(file));

    void *plugin = dlopen("/plugin.o", RTLD_NOW | RTLD_GLOBAL);
    assert(plugin);
    printf("test: plugin address=%" PRIuPTR "\n", (uintptr_t)dlsym(plugin, "plugin_answer"));
    CHECK(dlclose(plugin));
}
