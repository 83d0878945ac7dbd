/* Usage: ust_workload COUNT [LIBRARY...]. Emits COUNT events, then the address of each `plugin`. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "probes.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static void *emit(void *count)
{
    static const char *const texts[] = {"ready", "link up", "frame received from the radio",
                                        "it's \"odd\"?\t\\ \033 \xc3\xa9"};
    static const int16_t numbers[] = {-300, 2, 30000, -4, 5, 60, 700};
    uint64_t state = (uintptr_t)count;
    for (uintptr_t i = 0; i < (uintptr_t)count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint32_t random = (uint32_t)(state >> 32);
        if (random % 16 == 0)
            lttng_ust_tracepoint(demo, kinds, (double)(int32_t)random / (1 << i % 31), numbers,
                                 random % 7);
        else if (random % 16 < 4)
            lttng_ust_tracepoint(demo, message, texts[random % 61 == 0 ? 3 : random % 3],
                                 (int64_t)state >> i % 64);
        else
            lttng_ust_tracepoint(demo, sample, i % 8, random >> 16);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    uintptr_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    pthread_t thread;
    if (pthread_create(&thread, NULL, emit, (void *)(count / 2)) != 0)
        return EXIT_FAILURE;
    emit((void *)(count - count / 2));
    pthread_join(thread, NULL);

    lttng_ust_tracepoint(demo, place, (uintptr_t)emit);
    for (int i = 2; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        if (!library)
            return EXIT_FAILURE;
        uintptr_t address = (uintptr_t)dlsym(library, "plugin");
        lttng_ust_tracepoint(demo, place, address);
        dlclose(library);
        lttng_ust_tracepoint(demo, place, address);
    }
    return EXIT_SUCCESS;
}
