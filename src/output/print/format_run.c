/* Prints an event by a compiled format string. */
#include "output/print/format_piece.h"

static void add_repr_character(struct text_buffer *buffer, gunichar character, char quote,
                               bool is_ascii_only)
{
    char text[16];
    const char *special = character && character < 0x80 ? strchr("\t\n\r\\", (int)character) : NULL;
    bool is_printable =
        character == ' ' || (g_unichar_isgraph(character) && !g_unichar_isspace(character) &&
                             g_unichar_type(character) != G_UNICODE_PRIVATE_USE);
    if (special || character == (gunichar)quote)
        g_snprintf(text, sizeof text, "\\%c",
                   character == '\t'   ? 't'
                   : character == '\n' ? 'n'
                   : character == '\r' ? 'r'
                                       : (char)character);
    else if (is_printable && (character < 0x80 || !is_ascii_only))
        text[g_unichar_to_utf8(character, text)] = '\0';
    else
        g_snprintf(text, sizeof text,
                   character < 0x100     ? "\\x%02x"
                   : character < 0x10000 ? "\\u%04x"
                                         : "\\U%08x",
                   character);
    text_buffer_add(buffer, text);
}

/* As repr() and ascii() quote a string. */
static void add_repr(struct text_buffer *buffer, const struct value *value, bool is_ascii_only)
{
    g_autofree char *text =
        g_utf8_make_valid(value->length ? value->text : "", (gssize)value->length);
    char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';
    text_buffer_append(buffer, &quote, 1);
    for (const char *next = text; *next; next = g_utf8_next_char(next))
        add_repr_character(buffer, g_utf8_get_char(next), quote, is_ascii_only);
    text_buffer_append(buffer, &quote, 1);
}

static bool add_integer(struct text_buffer *buffer, const struct format_spec *spec,
                        const struct type *type, const struct value *value)
{
    uint64_t number = type->kind == TYPE_BOOLEAN ? value->u != 0 : value->u;
    bool is_negative = type->is_signed && value->i < 0;
    return format_integer(buffer, spec, is_negative ? -number : number, is_negative);
}

bool format_labels(struct text_buffer *buffer, const struct field *field, uint64_t value)
{
    size_t count = 0;
    for (size_t i = 0; i < field->type->mapping_count; i++) {
        if (!field_has_mapping(field, &field->type->mappings[i], value))
            continue;
        if (count++ > 0)
            text_buffer_add(buffer, "|");
        const char *label = field->type->mappings[i].label;
        format_append_safely(buffer, label, strlen(label));
    }
    return count > 0;
}

/* As str() or repr() would give it. */
static void add_as_text(struct text_buffer *buffer, const struct format_piece *piece,
                        const struct event *event, const struct value *frame)
{
    static const struct format_spec plain = {.precision = -1};
    const struct field *field = piece->path.target;
    const struct value *value = &frame[field->slot];
    if (piece->plan)
        print_plan_run(piece->plan, event, frame, buffer);
    else if (field->type->kind == TYPE_STRING && piece->conversion == 's')
        text_buffer_append(buffer, value->text, value->length);
    else if (field->type->kind == TYPE_STRING)
        add_repr(buffer, value, piece->conversion == 'a');
    else if (field->type->kind == TYPE_FLOAT)
        format_real(buffer, &plain, field_real(field, value));
    else if (field->type->kind == TYPE_BOOLEAN)
        text_buffer_add(buffer, value->u ? "True" : "False");
    else if (!format_labels(buffer, field, value->u))
        add_integer(buffer, &plain, field->type, value);
}

/* Returns what is wrong, or NULL. */
static const char *add_laid_out(struct format *format, const struct format_piece *piece,
                                const struct event *event, const struct value *frame,
                                struct text_buffer *buffer)
{
    const struct field *field = piece->path.target;
    const struct value *value = &frame[field->slot];
    if (piece->kind == PIECE_REAL) {
        format_real(buffer, &piece->spec, field_real(field, value));
    } else if (piece->kind == PIECE_STRING || piece->kind == PIECE_PLAIN_STRING) {
        format_text(buffer, &piece->spec, value->text, value->length);
    } else if (piece->kind != PIECE_AS_TEXT) {
        if (!add_integer(buffer, &piece->spec, field->type, value))
            return "the number for `c` is no character";
    } else if (piece->plan && !piece->conversion) {
        print_plan_run(piece->plan, event, frame, buffer);
    } else {
        format->scratch.at = format->scratch.start;
        add_as_text(&format->scratch, piece, event, frame);
        format_text(buffer, &piece->spec, format->scratch.start,
                    text_buffer_size(&format->scratch));
    }
    return NULL;
}

static const char *run(struct format *format, const GArray *pieces, const struct event *event,
                       const struct value *owner_frame, struct text_buffer *buffer);

/* The specification is written at the end of the buffer, parsed, and taken back. */
static const char *respecify(struct format *format, struct format_piece *piece,
                             const struct event *event, const struct value *owner_frame,
                             struct text_buffer *buffer)
{
    size_t start = text_buffer_size(buffer);
    const char *problem = run(format, piece->spec_pieces, event, owner_frame, buffer);
    size_t length = text_buffer_size(buffer) - start;
    buffer->at = buffer->start + start;
    return problem ? problem : piece_specify(piece, buffer->at, length);
}

static const char *run(struct format *format, const GArray *pieces, const struct event *event,
                       const struct value *owner_frame, struct text_buffer *buffer)
{
    struct format_piece *first = (struct format_piece *)pieces->data;
    for (guint i = 0; i < pieces->len; i++) {
        struct format_piece *piece = &first[i];
        char *at = text_buffer_reserve(buffer, piece->literal_length + MAX_NUMBER_LENGTH);
        for (size_t done = 0; done < piece->literal_length; done += 32)
            memcpy(at + done, piece->literal + done, 32);
        buffer->at = at + piece->literal_length;
        const char *problem = NULL;
        if (G_UNLIKELY(piece->spec_pieces) &&
            (problem = respecify(format, piece, event, owner_frame, buffer)))
            return problem;
        if (piece->kind == PIECE_NOTHING)
            break;
        struct value scratch;
        const struct value *frame = field_path_follow(&piece->path, event, owner_frame, &scratch);
        if (G_UNLIKELY(!frame))
            return "an event lacks the element or option that it names";
        const struct value *value = &frame[piece->path.target->slot];
        if (piece->kind == PIECE_PLAIN_UNSIGNED)
            buffer->at = put_unsigned(buffer->at, value->u);
        else if (piece->kind == PIECE_PLAIN_SIGNED)
            buffer->at = put_signed(buffer->at, value->i);
        else if (piece->kind == PIECE_PLAIN_HEX)
            buffer->at = put_lower_hex(
                piece->spec.is_alternate ? mempcpy(buffer->at, "0x", 2) : buffer->at, value->u);
        else if (piece->kind == PIECE_PLAIN_STRING &&
                 copy_if_plain(text_buffer_reserve(buffer, value->length), value->text,
                               value->length))
            buffer->at += value->length;
        else if ((problem = add_laid_out(format, piece, event, frame, buffer)))
            return problem;
    }
    return NULL;
}

void format_print(struct field_printer *printer, const struct event *event,
                  const struct value *frame, struct text_buffer *buffer)
{
    struct format *format = (struct format *)printer;
    size_t start = text_buffer_size(buffer);
    const char *problem = run(format, format->pieces, event, frame, buffer);
    if (G_LIKELY(!problem))
        return;
    if (!format->fallback) {
        format->scope.warn(format->scope.hinter, format->event, format->owner->type->hints.format,
                           problem);
        format->fallback = print_plan_create(&format->inner_style, format->event);
        print_plan_add_field(format->fallback, format->owner);
        print_plan_finish(format->fallback);
    }
    buffer->at = buffer->start + start;
    print_plan_run(format->fallback, event, frame, buffer);
}
