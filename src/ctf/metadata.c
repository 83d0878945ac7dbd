#include "ctf/metadata.h"

#include "base/bytes.h"
#include "base/error.h"
#include "ctf/schema/ctf2/ctf2.h"
#include "ctf/schema/tsdl/tsdl.h"

#define PACKET_MAGIC 0x75d11d57

/* Offsets in the header of a metadata packet. */
enum {
    PACKET_UUID = 4,
    PACKET_CONTENT_BITS = 24,
    PACKET_TOTAL_BITS = 28,
    PACKET_SCHEMES = 32, /* Compression, encryption, checksum. */
    PACKET_MAJOR = 35,
    PACKET_MINOR = 36,
    PACKET_HEADER_SIZE_1 = 37,
    PACKET_HEADER_SIZE_2 = 44,
};

static enum packet_order find_packet_order(const uint8_t *bytes, size_t size)
{
    if (size >= 4 && load_u32(bytes, false) == PACKET_MAGIC)
        return PACKETS_LITTLE_ENDIAN;
    return size >= 4 && load_u32(bytes, true) == PACKET_MAGIC ? PACKETS_BIG_ENDIAN : PACKETS_NONE;
}

/* Appends the text of a packet and gives its size. Returns what is wrong with it, or NULL. */
static const char *unpack(const uint8_t *packet, size_t available, const uint8_t *first,
                          GString *text, size_t *packet_size)
{
    bool big_endian = find_packet_order(first, 4) == PACKETS_BIG_ENDIAN;
    if (available < PACKET_HEADER_SIZE_1)
        return "is cut short";
    if (memcmp(packet, first, PACKET_UUID) != 0)
        return "has the wrong magic number";
    if (memcmp(packet + PACKET_UUID, first + PACKET_UUID, 16) != 0)
        return "has the UUID of another trace";
    unsigned major = packet[PACKET_MAJOR], minor = packet[PACKET_MINOR];
    if (!(major == 1 && (minor == 8 || minor == 9)) && !(major == 2 && minor == 0))
        return "is of a version other than 1.8, 1.9 and 2.0";
    if (packet[PACKET_SCHEMES] || packet[PACKET_SCHEMES + 1] || packet[PACKET_SCHEMES + 2])
        return "is compressed, encrypted or has a checksum, which is not supported";
    size_t header_size = major == 1 ? PACKET_HEADER_SIZE_1 : PACKET_HEADER_SIZE_2;
    uint32_t content_bits = load_u32(packet + PACKET_CONTENT_BITS, big_endian);
    uint32_t total_bits = load_u32(packet + PACKET_TOTAL_BITS, big_endian);
    if (content_bits % 8 || total_bits % 8 || content_bits > total_bits ||
        content_bits / 8 < header_size)
        return "has impossible sizes";
    if (content_bits / 8 > available)
        return "is cut short";
    g_string_append_len(text, (const char *)packet + header_size,
                        (gssize)(content_bits / 8 - header_size));
    *packet_size = total_bits / 8;
    return NULL;
}

static bool unpack_all(const char *name, const uint8_t *bytes, size_t size, GString *text,
                       GError **error)
{
    /* A stray byte at the end, such as an editor's newline, cannot be the start of a packet. */
    for (size_t offset = 0, packet_size = 0; offset + 4 <= size; offset += packet_size) {
        const char *problem = unpack(bytes + offset, size - offset, bytes, text, &packet_size);
        if (problem)
            return error_set(error, ERROR_INVALID, "%s: the metadata packet at offset %zu %s", name,
                             offset, problem);
    }
    return true;
}

struct schema *metadata_parse(const char *name_for_messages, const uint8_t *bytes, size_t size,
                              GError **error)
{
    const char *name = name_for_messages;
    if (size > METADATA_MAX_SIZE) {
        error_set(error, ERROR_UNSUPPORTED, "%s: the metadata is larger than %zu MiB", name,
                  METADATA_MAX_SIZE >> 20);
        return NULL;
    }
    if (size >= 2 && (load_u16(bytes, true) == 0xfeff || load_u16(bytes, false) == 0xfeff)) {
        error_set(error, ERROR_INVALID, "%s: the metadata is UTF-16; save it as UTF-8", name);
        return NULL;
    }
    g_autoptr(GString) text = g_string_sized_new(size);
    enum packet_order packets = find_packet_order(bytes, size);
    if (packets == PACKETS_NONE)
        g_string_append_len(text, (const char *)bytes, (gssize)size);
    else if (!unpack_all(name, bytes, size, text, error))
        return NULL;
    if (g_str_has_prefix(text->str, "\xef\xbb\xbf"))
        g_string_erase(text, 0, 3);
    /* A target may write its metadata from a buffer, padding and all. */
    while (text->len && !text->str[text->len - 1])
        g_string_truncate(text, text->len - 1);

    char first = text->str[strspn(text->str, " \t\r\n")];
    if (first == CTF2_SEPARATOR || first == '{')
        return ctf2_parse(name, text->str, text->len, error);
    return tsdl_parse(name, text->str, text->len, packets, error);
}

char *metadata_format(const struct schema *schema, enum ctf_version version, GError **error)
{
    return version == CTF_2 ? ctf2_format(schema, error) : tsdl_format(schema, version, error);
}

bool metadata_can_express(const struct schema *schema, enum ctf_version version, GError **error)
{
    g_autofree char *text = metadata_format(schema, version, error);
    if (!text)
        return false;
    g_autoptr(GError) cause = NULL;
    AUTO(schema) again = metadata_parse("metadata", (const uint8_t *)text, strlen(text), &cause);
    return again || error_set(error, ERROR_UNSUPPORTED,
                              "this version of CTF cannot express it; the result would fail at %s",
                              cause->message);
}
