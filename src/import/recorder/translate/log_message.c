#include "import/recorder/translate/log_message.h"

#include "import/recorder/translate/printf_format.h"

#define MAX_ARGUMENTS 16
#define MESSAGE_NAME "msg"

struct log_message {
    const char *format;
    const struct type *arguments;
    struct type *payload;
    bool is_big_endian;
    struct report *report; /* NULL once it has been told of a fault. */
};

static bool is_argument(const struct member *member)
{
    const struct type *type = member->type;
    bool is_number = (type->kind == TYPE_INTEGER && type->size_bits >= 32) ||
                     (type->kind == TYPE_FLOAT && type->size_bits == 64);
    return (is_number || type->kind == TYPE_STRING) && strcmp(member->name, MESSAGE_NAME) != 0;
}

struct log_message *log_message_create(const struct description *description,
                                       const struct type *arguments, struct schema *schema,
                                       struct report *report)
{
    if (strlen(description->format) > CONTRAIL_MAX_LOG_FORMAT)
        return NULL;
    struct member members[MAX_ARGUMENTS + 1];
    size_t count = arguments->member_count;
    for (size_t i = 0; i < count; i++) {
        if (i == MAX_ARGUMENTS || !is_argument(&arguments->members[i]))
            return NULL;
        members[i] = arguments->members[i];
    }
    members[count] = (struct member){.name = MESSAGE_NAME, .type = schema_new_string(schema)};
    struct log_message message = {
        .format = schema_copy_text(schema, description->format),
        .arguments = arguments,
        .payload = schema_new_struct(schema, members, count + 1),
        .is_big_endian = description->is_big_endian,
        .report = report,
    };
    message.payload->hints.format = "{" MESSAGE_NAME "}";
    return schema_copy(schema, &message, sizeof message);
}

struct type *log_message_payload(const struct log_message *message)
{
    return message->payload;
}

static struct printf_argument take_argument(const struct type *type, const uint8_t **at,
                                            bool big_endian)
{
    if (type->kind == TYPE_STRING) {
        const char *text = (const char *)*at;
        *at += strlen(text) + 1;
        return (struct printf_argument){PRINTF_TEXT, .text = text};
    }
    struct printf_argument number = {
        .type = type->kind == TYPE_FLOAT ? PRINTF_REAL : PRINTF_INTEGER,
        .size_bits = type->size_bits,
        .integer = type->size_bits == 32 ? load_u32(*at, big_endian) : load_u64(*at, big_endian),
    };
    memcpy(&number.real, &number.integer, sizeof number.real);
    *at += type->size_bits / 8;
    return number;
}

static const char *default_format(const struct type *type)
{
    return type->kind == TYPE_STRING  ? " \"%s\""
           : type->kind == TYPE_FLOAT ? " %.17g"
           : type->display_base == 16 ? " %p"
           : type->is_signed          ? " %d"
                                      : " %u";
}

static size_t line_length(const char *text, size_t length)
{
    return length - (length > 0 && text[length - 1] == '\n');
}

static void add_unformatted(const struct log_message *message,
                            const struct printf_argument *arguments, struct text_buffer *buffer)
{
    text_buffer_append(buffer, message->format,
                       line_length(message->format, strlen(message->format)));
    text_buffer_add(buffer, " [arguments:");
    for (size_t i = 0; i < message->arguments->member_count; i++)
        printf_format(buffer, default_format(message->arguments->members[i].type), &arguments[i],
                      1);
    text_buffer_add(buffer, "]");
}

void log_message_append(struct log_message *message, const uint8_t *fields,
                        struct text_buffer *buffer)
{
    struct printf_argument arguments[MAX_ARGUMENTS];
    size_t count = message->arguments->member_count;
    for (size_t i = 0; i < count; i++)
        arguments[i] =
            take_argument(message->arguments->members[i].type, &fields, message->is_big_endian);

    size_t start = text_buffer_size(buffer);
    const char *problem = printf_format(buffer, message->format, arguments, count);
    char *text = buffer->start + start;
    /* An event is a line already. */
    buffer->at = problem ? text : text + line_length(text, (size_t)(buffer->at - text));
    if (problem)
        add_unformatted(message, arguments, buffer);
    if (problem && message->report)
        report_add(g_steal_pointer(&message->report), REPORT_WARNING,
                   "the log \"%.200s\" is shown with its arguments after it: %s", message->format,
                   problem);
    text_buffer_append(buffer, "", 1);
}
