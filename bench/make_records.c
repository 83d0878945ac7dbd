/*
 * Writes a long RTEMS record stream of a simulated system, with the mix of events that the real
 * recordings have but in a random order, which no branch predictor learns.
 *
 * Usage: make_records FORMAT VERSION CPUS MEGABYTES [ADDRESS...] > FILE
 * FORMAT is le32, le64, be32 or be64. The addresses are those of functions, in hex.
 */
#include "import/rtems/frame/format.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    FREQUENCY_HZ = 100000000,
    DRAIN_TICKS = FREQUENCY_HZ / 50,
    ANCHOR_TICKS = FREQUENCY_HZ / 1000 * 41,
    RING_SIZE = 8192,
    THREADS_PER_CPU = 8,
    LONGEST_STEP_TICKS = 12000,
    ADDRESS_LIMIT = 256,
};

struct cpu {
    unsigned index;
    uint64_t ticks;
    uint64_t anchor_ticks;
    uint32_t thread;
    uint32_t position;
};

struct simulation {
    struct rtems_format format;
    GHashTable *numbers;
    GRand *random;
    GByteArray *bytes;
    uint64_t addresses[ADDRESS_LIMIT];
    int address_count;
};

static void put_word(struct simulation *simulation, uint64_t value, size_t size)
{
    uint8_t bytes[8];
    for (size_t i = 0; i < size; i++)
        bytes[simulation->format.is_big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
    g_byte_array_append(simulation->bytes, bytes, (guint)size);
}

static void put(struct simulation *simulation, const char *event, uint64_t ticks, uint64_t data)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(simulation->numbers, event));
    put_word(simulation, ticks << RTEMS_EVENT_BITS | number, 4);
    put_word(simulation, data, simulation->format.item_size - 4);
}

static uint32_t pick(struct simulation *simulation, int count)
{
    return (uint32_t)g_rand_int_range(simulation->random, 0, count);
}

static uint32_t thread_id(unsigned cpu, unsigned index)
{
    return index == 0 ? 0x09010001 + cpu : 0x0a010000 + cpu * THREADS_PER_CPU + index;
}

static void put_activity(struct simulation *simulation, struct cpu *cpu)
{
    static const char *const user_events[] = {"USER_0", "USER_1", "USER_2", "USER_5", "USER_9"};
    uint64_t address = simulation->addresses[pick(simulation, simulation->address_count)];
    uint64_t later = cpu->ticks + pick(simulation, 1000);
    uint32_t choice = pick(simulation, 100);
    if (choice < 29) {
        put(simulation, "THREAD_SWITCH_OUT", cpu->ticks, cpu->thread);
        put(simulation, "THREAD_STACK_CURRENT", cpu->ticks, pick(simulation, 4096));
        cpu->thread = thread_id(cpu->index, pick(simulation, THREADS_PER_CPU));
        put(simulation, "THREAD_SWITCH_IN", cpu->ticks, cpu->thread);
    } else if (choice < 58) {
        put(simulation, "INTERRUPT_ENTRY", cpu->ticks, choice % 8);
        put(simulation, "INTERRUPT_EXIT", later, choice % 8);
    } else if (choice < 76) {
        put(simulation, "FUNCTION_ENTRY", cpu->ticks, address);
        put(simulation, "FUNCTION_EXIT", later, address);
    } else if (choice < 85) {
        put(simulation, "CALLER", cpu->ticks, address + 4);
        put(simulation, "LINE", cpu->ticks, address + 8);
        put(simulation, "ARG_0", cpu->ticks, choice);
    } else {
        put(simulation, user_events[choice % G_N_ELEMENTS(user_events)], cpu->ticks, cpu->position);
    }
    cpu->ticks = later + pick(simulation, LONGEST_STEP_TICKS);
}

static void put_chunk(struct simulation *simulation, struct cpu *cpu, uint64_t drain_ticks)
{
    GByteArray *output = simulation->bytes;
    g_autoptr(GByteArray) items = simulation->bytes = g_byte_array_new();
    while (cpu->ticks < drain_ticks) {
        if (cpu->ticks >= cpu->anchor_ticks) {
            uint64_t uptime =
                (uint64_t)(((__int128)cpu->ticks << 32) / FREQUENCY_HZ) + (1ULL << 32);
            put(simulation, "UPTIME_LOW", cpu->ticks, (uint32_t)uptime);
            put(simulation, "UPTIME_HIGH", cpu->ticks, uptime >> 32);
            cpu->anchor_ticks += ANCHOR_TICKS;
        }
        put_activity(simulation, cpu);
    }
    simulation->bytes = output;
    uint32_t head = cpu->position + (uint32_t)(items->len / simulation->format.item_size);
    put(simulation, "PROCESSOR", 0, cpu->index);
    if (simulation->format.version == 9) {
        put(simulation, "PER_CPU_TAIL", 0, cpu->position);
        put(simulation, "PER_CPU_HEAD", 0, head);
    }
    cpu->position = head;
    g_byte_array_append(output, items->data, items->len);
}

static void put_head(struct simulation *simulation)
{
    const struct rtems_format *format = &simulation->format;
    put_word(simulation, 0x11111111U * (1 + (format->item_size == 12) + 2 * format->is_big_endian),
             4);
    put_word(simulation, 0x82e14ec1, 4);
    put(simulation, "VERSION", 0, format->version);
    put(simulation, "PROCESSOR_MAXIMUM", 0, format->cpu_count - 1);
    put(simulation, "PER_CPU_COUNT", 0, RING_SIZE);
    put(simulation, "FREQUENCY", 0, FREQUENCY_HZ);
    for (unsigned i = 0; i < format->cpu_count * THREADS_PER_CPU; i++) {
        put(simulation, "THREAD_ID", 0, thread_id(i / THREADS_PER_CPU, i % THREADS_PER_CPU));
        put(simulation, "THREAD_NAME", 0, 'T' | 'S' << 8 | 'K' << 16 | ('A' + i % 26) << 24);
    }
}

int main(int argc, char **argv)
{
    if (argc < 5 || argc > 5 + ADDRESS_LIMIT) {
        fputs("Usage: make_records FORMAT VERSION CPUS MEGABYTES [ADDRESS...]\n", stderr);
        return 2;
    }
    unsigned version = (unsigned)strtoul(argv[2], NULL, 10);
    g_autofree struct rtems_events *events = rtems_events_create(version);
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct simulation simulation = {
        .format = {.item_size = g_str_has_suffix(argv[1], "64") ? 12 : 8,
                   .is_big_endian = g_str_has_prefix(argv[1], "be"),
                   .version = version,
                   .cpu_count = (unsigned)strtoul(argv[3], NULL, 10)},
        .numbers = numbers,
        .random = random,
        .bytes = bytes,
        .address_count = argc > 5 ? argc - 5 : 40,
    };
    for (unsigned number = 0; number < RTEMS_EVENT_COUNT; number++)
        g_hash_table_insert(numbers, events->names[number], GUINT_TO_POINTER(number));
    for (int i = 0; i < simulation.address_count; i++)
        simulation.addresses[i] = argc > 5 ? strtoull(argv[5 + i], NULL, 16) : 0x100000U + 148U * i;

    g_autofree struct cpu *cpus = g_new(struct cpu, simulation.format.cpu_count);
    for (unsigned i = 0; i < simulation.format.cpu_count; i++)
        cpus[i] = (struct cpu){.index = i, .thread = thread_id(i, 0)};
    put_head(&simulation);
    uint64_t wanted_size = strtoull(argv[4], NULL, 10) * 1000000;
    for (uint64_t size = 0, drain_ticks = DRAIN_TICKS; size < wanted_size;
         drain_ticks += DRAIN_TICKS) {
        for (unsigned i = 0; i < simulation.format.cpu_count; i++)
            put_chunk(&simulation, &cpus[i], drain_ticks);
        if (fwrite(bytes->data, bytes->len, 1, stdout) != 1)
            return 1;
        size += bytes->len;
        g_byte_array_set_size(bytes, 0);
    }
    return 0;
}
