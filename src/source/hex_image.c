#include "source/hex_image.h"

#include "base/error.h"

#include <inttypes.h>

enum {
    /* A count of up to 255, and what Intel's leaves out: itself, address, type and checksum. */
    INTEL_OVERHEAD = 5,
    LINE_LIMIT = 1 + 2 * (255 + INTEL_OVERHEAD),
    RUN_LIMIT = 1024,
};

enum intel_type {
    INTEL_DATA = 0,
    INTEL_END = 1,
    INTEL_SEGMENT_BASE = 2,
    INTEL_LINEAR_BASE = 4,
    INTEL_LAST_TYPE = 5,
};

struct hex_image {
    struct byte_sink sink;
    const char *name;
    hex_image_handler *handle;
    void *context;
    GString *bytes; /* These two are in the order of the file. */
    GArray *runs;
    uint64_t base;
    uint64_t line_number;
    size_t length;
    char line[LINE_LIMIT];
};

bool hex_image_recognises(const uint8_t *bytes)
{
    /* After any byte order mark. */
    size_t step = memcmp(bytes, "\xff\xfe", 2) == 0 ? 2 : 1;
    size_t at = step == 2 ? 2 : memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (at < BYTE_SINK_SIGNATURE_SIZE / 2 && g_ascii_isspace(bytes[at]))
        at += step;
    bool is_record = bytes[at] == ':' || (bytes[at] == 'S' && g_ascii_isdigit(bytes[at + step]));
    for (at += step; at < BYTE_SINK_SIGNATURE_SIZE; at += step)
        is_record &= g_ascii_isxdigit(bytes[at]);
    return is_record;
}

static uint64_t load_number(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

static void append(GString *to, GArray *runs, uint64_t address, const void *bytes, size_t size)
{
    struct hex_run *last = runs->len ? &g_array_index(runs, struct hex_run, runs->len - 1) : NULL;
    if (last && last->address + last->size == address)
        last->size += size;
    else if (size > 0)
        g_array_append_val(runs, ((struct hex_run){address, to->len, size}));
    g_string_append_len(to, bytes, (gssize)size);
}

/* These three return what is wrong with the record, or NULL. */
static const char *take_intel(struct hex_image *image, const uint8_t *record)
{
    size_t size = record[0];
    uint8_t type = record[3];
    const uint8_t *data = record + 4;
    bool is_base = type == INTEL_SEGMENT_BASE || type == INTEL_LINEAR_BASE;
    if (type > INTEL_LAST_TYPE || (is_base && size != 2))
        return "is of no known type";
    if (type == INTEL_DATA)
        append(image->bytes, image->runs, image->base + load_number(record + 1, 2), data, size);
    else if (type == INTEL_END) /* Another file may follow. */
        image->base = 0;
    else if (is_base)
        image->base = load_number(data, 2) << (type == INTEL_LINEAR_BASE ? 16 : 4);
    return NULL;
}

static const char *take_motorola(struct hex_image *image, char type, const uint8_t *record)
{
    if (type < '1' || type > '3')
        return NULL;
    size_t address_size = (size_t)(type - '0') + 1;
    if (record[0] < address_size + 1)
        return "is too short for its address";
    append(image->bytes, image->runs, load_number(record + 1, address_size),
           record + 1 + address_size, record[0] - address_size - 1);
    return NULL;
}

static const char *take_record(struct hex_image *image, const char *line, size_t length)
{
    bool is_intel = line[0] == ':';
    if (!is_intel && (line[0] != 'S' || length < 2 || !g_ascii_isdigit(line[1])))
        return "begins with neither ':' nor 'S' and a digit";
    uint8_t record[LINE_LIMIT / 2] = {0};
    size_t size = 0;
    uint8_t sum = 0;
    size_t at = is_intel ? 1 : 2;
    for (; at + 1 < length; at += 2) {
        int high = g_ascii_xdigit_value(line[at]);
        int low = g_ascii_xdigit_value(line[at + 1]);
        if (high < 0 || low < 0)
            return "has a character that is no hexadecimal digit";
        sum += record[size++] = (uint8_t)(high << 4 | low);
    }
    if (at < length || size == 0 || size != record[0] + (is_intel ? INTEL_OVERHEAD : 1U))
        return "does not have the length that it states";
    if (sum != (is_intel ? 0 : 0xff))
        return "has a wrong checksum";
    return is_intel ? take_intel(image, record) : take_motorola(image, line[1], record);
}

static bool refuse(const struct hex_image *image, const char *fault, GError **error)
{
    return error_set(error, ERROR_INVALID,
                     "%s: line %" PRIu64 ": the record %s; save the memory again", image->name,
                     image->line_number, fault);
}

static bool end_line(struct hex_image *image, GError **error)
{
    const char *fault = image->length > 0 ? take_record(image, image->line, image->length) : NULL;
    image->length = 0;
    return !fault || refuse(image, fault, error);
}

/* Whatever is not printable ASCII is passed over: byte order marks, the zeros of UTF-16, Ctrl-Z. */
static bool hex_image_write(struct byte_sink *sink, const uint8_t *bytes, size_t size,
                            GError **error)
{
    struct hex_image *image = (struct hex_image *)sink;
    for (const uint8_t *at = bytes; at < bytes + size; at++) {
        if (g_ascii_isgraph(*at)) {
            if (image->length == LINE_LIMIT)
                return refuse(image, "is too long", error);
            image->line[image->length++] = (char)*at;
        } else if ((*at == '\n' || *at == '\r') && !end_line(image, error)) {
            return false;
        }
        image->line_number += *at == '\n';
    }
    return true;
}

static int compare_runs(const void *left, const void *right)
{
    uint64_t a = ((const struct hex_run *)left)->address;
    uint64_t b = ((const struct hex_run *)right)->address;
    return (a > b) - (a < b);
}

static bool hex_image_finish(struct byte_sink *sink, G_GNUC_UNUSED enum ending ending,
                             GError **error)
{
    struct hex_image *image = (struct hex_image *)sink;
    if (!end_line(image, error))
        return false;
    g_array_sort(image->runs, compare_runs);
    g_autoptr(GString) bytes = g_string_sized_new(image->bytes->len);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(struct hex_run));
    for (guint i = 0; i < image->runs->len; i++) {
        const struct hex_run *run = &g_array_index(image->runs, struct hex_run, i);
        if (i > 0 && run[-1].address + run[-1].size > run->address)
            return error_set(error, ERROR_INVALID, "%s: two records give the address 0x%" PRIx64,
                             image->name, run->address);
        append(bytes, runs, run->address, image->bytes->str + run->offset, run->size);
    }
    if (runs->len > RUN_LIMIT)
        return error_set(error, ERROR_UNSUPPORTED, "%s: the memory is in more than %d pieces",
                         image->name, RUN_LIMIT);
    return image->handle(image->context, bytes, runs, error);
}

static void hex_image_destroy(struct byte_sink *sink)
{
    struct hex_image *image = (struct hex_image *)sink;
    g_string_free(image->bytes, true);
    g_array_unref(image->runs);
    g_free(image);
}

struct byte_sink *hex_image_create(const char *name, hex_image_handler *handle, void *context)
{
    struct hex_image *image = g_new(struct hex_image, 1);
    *image = (struct hex_image){
        .sink = {.write = hex_image_write,
                 .finish = hex_image_finish,
                 .destroy = hex_image_destroy},
        .name = name,
        .handle = handle,
        .context = context,
        .bytes = g_string_new(NULL),
        .runs = g_array_new(false, false, sizeof(struct hex_run)),
        .line_number = 1,
    };
    return &image->sink;
}
