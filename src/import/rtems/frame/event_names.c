#include "import/rtems/frame/event_names.h"

#include "base/error.h"
#include "os/text_file.h"

#define SECTION "[EventNames]"

/* "Pump #2" is a name. */
static bool starts_comment(const char *line, const char *at)
{
    if (at == line)
        return *at == ';' || *at == '#';
    return g_ascii_isspace(at[-1]) && (*at == ';' || (*at == '#' && !g_ascii_isdigit(at[1])));
}

static char *strip_comment(char *line)
{
    for (char *at = g_strstrip(line); *at; at++) {
        if (starts_comment(line, at)) {
            *at = '\0';
            break;
        }
    }
    return g_strchomp(line);
}

static bool take_name(struct event_names *names, const char *line, GError **error)
{
    char *end;
    guint64 number = g_ascii_strtoull(line, &end, 0);
    const char *separator = end + strspn(end, " \t");
    if (end == line || (*separator != '=' && *separator != ':'))
        return error_set(error, ERROR_INVALID, "expected NUMBER = NAME, not '%s'", line);
    if (number >= RTEMS_EVENT_COUNT)
        return error_set(error, ERROR_INVALID, "event numbers go from 0 to %d, not %.*s",
                         RTEMS_EVENT_COUNT - 1, (int)(end - line), line);
    const char *name = separator + 1 + strspn(separator + 1, " \t");
    if (!*name)
        return error_set(error, ERROR_INVALID, "expected a name after '%c'", *separator);
    g_free(names->names[number]);
    size_t length = strlen(name);
    bool is_quoted = length > 2 && strchr("\"'", *name) && name[length - 1] == *name;
    names->names[number] = is_quoted ? g_strndup(name + 1, length - 2) : g_strdup(name);
    return true;
}

static bool take_line(struct event_names *names, const char *line, bool *is_in_section,
                      GError **error)
{
    if (*line != '[' && *is_in_section)
        return take_name(names, line, error);
    *is_in_section = g_ascii_strcasecmp(line, SECTION) == 0;
    return *is_in_section ||
           error_set(error, ERROR_INVALID, "expected " SECTION ", not '%s'", line);
}

/* People edit a copy of the defaults. What they left alone must not rename another version's
 * events. */
static void forget_defaults(struct event_names *names)
{
    for (unsigned version = RTEMS_OLDEST_VERSION; version <= RTEMS_NEWEST_VERSION; version++) {
        g_autofree struct rtems_events *events = rtems_events_create(version);
        for (size_t i = 0; i < RTEMS_EVENT_COUNT; i++) {
            if (g_strcmp0(names->names[i], events->names[i]) == 0)
                g_clear_pointer(&names->names[i], g_free);
        }
    }
}

struct event_names *event_names_create(const char *path, GError **error)
{
    g_auto(GStrv) lines = text_file_read_lines(path, error);
    if (!lines)
        return NULL;

    AUTO(event_names) names = g_new0(struct event_names, 1);
    bool is_in_section = false;
    for (size_t i = 0; lines[i]; i++) {
        const char *line = strip_comment(lines[i]);
        if (*line && !take_line(names, line, &is_in_section, error)) {
            g_prefix_error(error, "%s: line %zu: ", path, i + 1);
            return NULL;
        }
    }
    forget_defaults(names);
    return g_steal_pointer(&names);
}

void event_names_destroy(struct event_names *names)
{
    for (size_t i = 0; i < RTEMS_EVENT_COUNT; i++)
        g_free(names->names[i]);
    g_free(names);
}

char *event_names_format_defaults(void)
{
    g_autofree struct rtems_events *events = rtems_events_create(RTEMS_NEWEST_VERSION);
    GString *text = g_string_new(SECTION "\n");
    for (size_t i = 0; i < RTEMS_EVENT_COUNT; i++)
        g_string_append_printf(text, "%zu = %s\n", i, events->names[i]);
    return g_string_free(text, false);
}
