#include "control/remote.h"

#include "base/error.h"
#include "control/elf_catalogue.h"
#include "control/numbering.h"
#include "import/recorder/wire/wire_read.h"

/* With it, a batch is checked for its names alone, whatever earlier batches would have changed. */
#define CHECK_PREFIX "reset;"
#define BATCH_LIMIT (CHANNEL_TEXT_LIMIT - strlen(CHECK_PREFIX))

enum {
    LINE_LIMIT = 1 << 17
};

struct remote {
    struct channel *channel;
    bool lacks_names;
    struct elf_catalogue *names; /* Only if it does. */
};

static bool take_names(struct remote *remote, const struct contrail_identity *identity,
                       struct symbols *elf, GError **error)
{
    g_autofree char *build_id = symbols_format_build_id(
        identity->build_id, MIN(identity->build_id_size, sizeof identity->build_id));
    if (!symbols_build_id(elf) || !g_str_has_prefix(symbols_build_id(elf), build_id))
        return error_set(error, ERROR_INVALID,
                         "the ELF file is not the one that the target runs: its build id differs");
    remote->names = elf_catalogue_create(elf, error);
    return remote->names != NULL;
}

struct remote *remote_create(struct channel *channel, struct symbols *elf, GError **error)
{
    const struct channel_reply *reply =
        channel_ask(channel, CONTRAIL_ACTION_IDENTIFY, 0, "", error);
    if (!reply)
        return NULL;
    G_STATIC_ASSERT(sizeof reply->text >= sizeof(struct contrail_identity));
    struct contrail_identity identity =
        wire_read_identity((const uint8_t *)reply->text, reply->is_big_endian);
    AUTO(remote) remote = g_new0(struct remote, 1);
    remote->channel = channel;
    remote->lacks_names = identity.flags & CONTRAIL_DESCRIBED_IN_ELF;
    if (remote->lacks_names && elf && !take_names(remote, &identity, elf, error))
        return NULL;
    return g_steal_pointer(&remote);
}

void remote_destroy(struct remote *remote)
{
    g_clear_pointer(&remote->names, elf_catalogue_destroy);
    g_free(remote);
}

/* A long list of names becomes several statements. */
static bool add_in_parts(struct script *parts, const struct script_statement *statement,
                         GError **error)
{
    const struct contrail_statement *parsed = &statement->parsed;
    if (strlen(statement->text) < BATCH_LIMIT || parsed->verb > CONTRAIL_VERB_ONLY)
        return script_add_text(parts, statement->text, statement->origin, error);
    g_autofree char *head = g_strndup(statement->text, (size_t)(parsed->list.at - statement->text));
    const char *verb = parsed->verb == CONTRAIL_VERB_DISABLE ? "disable" : "enable";
    g_autoptr(GString) part = g_string_new(head);
    size_t head_size = part->len;
    struct contrail_word list = parsed->list;
    for (struct contrail_word word; contrail_list_take(&list, &word);) {
        if (part->len > head_size && part->len + word.size + strlen("'' ") >= BATCH_LIMIT) {
            if (!script_add_text(parts, part->str, statement->origin, error))
                return false;
            g_string_printf(part, "%s%s", verb, head + strcspn(head, " \t,"));
            head_size = part->len;
        }
        /* Or it could be taken for a keyword. */
        bool must_quote = word.is_quoted || (part->len == head_size && g_ascii_isalpha(*word.at));
        script_append_name(part, word.at, word.size, must_quote);
        g_string_append_c(part, ' ');
    }
    return script_add_text(parts, part->str, statement->origin, error);
}

/* The statements of one request. */
struct request_batch {
    GString *text;
    GPtrArray *statements;
    size_t prefix_size;
};

static bool explain_refusal(const struct remote *remote, const struct request_batch *batch,
                            const struct channel_reply *reply, GError **error)
{
    size_t offset = reply->head.position - MIN(reply->head.position, batch->prefix_size);
    const struct script_statement *statement = batch->statements->pdata[0];
    for (guint i = 1; i < batch->statements->len && offset > strlen(statement->text); i++) {
        offset -= strlen(statement->text) + 1;
        statement = batch->statements->pdata[i];
    }
    offset = MIN(offset, strlen(statement->text));
    g_autofree char *reason =
        g_strdup_printf("%.*s%s", (int)strcspn(reply->text, "\n"), reply->text,
                        remote->lacks_names && !remote->names
                            ? "; the target's names are in its ELF file, so give that with -e"
                            : "");
    struct contrail_syntax_error cause = {
        reason,
        {statement->text + offset, MIN(reply->head.word_size, strlen(statement->text) - offset),
         false}};
    return script_refuse(statement, &cause, error);
}

static bool send_batch(struct remote *remote, enum contrail_action action,
                       struct request_batch *batch, GError **error)
{
    if (batch->statements->len == 0)
        return true;
    const struct channel_reply *reply =
        channel_ask(remote->channel, action, 0, batch->text->str, error);
    if (!reply || (reply->head.is_refusal && !explain_refusal(remote, batch, reply, error)))
        return false;
    g_string_truncate(batch->text, batch->prefix_size);
    g_ptr_array_set_size(batch->statements, 0);
    return true;
}

static bool send_all(struct remote *remote, enum contrail_action action,
                     const struct script *script, GError **error)
{
    bool only_checks = action == CONTRAIL_ACTION_CHECK;
    g_autoptr(GString) text = g_string_new(only_checks ? CHECK_PREFIX : "");
    g_autoptr(GPtrArray) statements = g_ptr_array_new();
    struct request_batch batch = {text, statements, text->len};
    bool has_changed_some = false;
    bool is_good = true;
    for (guint i = 0; is_good && i < script->statements->len; i++) {
        struct script_statement *statement = script->statements->pdata[i];
        if (only_checks && statement->parsed.trigger_number > 0)
            continue;
        if (text->len - batch.prefix_size + strlen(statement->text) >= BATCH_LIMIT) {
            is_good = send_batch(remote, action, &batch, error);
            has_changed_some |= is_good && !only_checks;
        }
        g_string_append_printf(text, "%s;", statement->text);
        g_ptr_array_add(statements, statement);
    }
    is_good = is_good && send_batch(remote, action, &batch, error);
    if (!is_good && has_changed_some)
        g_prefix_error(error, "only some of the statements are in force: ");
    return is_good;
}

bool remote_apply(struct remote *remote, const struct script *script, GError **error)
{
    AUTO(script)
    numbered = remote->names ? numbering_apply(script, &remote->names->catalogue, error) : NULL;
    if (remote->names && !(script = numbered))
        return false;
    AUTO(script) parts = script_create();
    for (guint i = 0; i < script->statements->len; i++)
        if (!add_in_parts(parts, script->statements->pdata[i], error))
            return false;
    size_t size = 0;
    for (guint i = 0; i < parts->statements->len; i++) {
        const struct script_statement *part = parts->statements->pdata[i];
        struct contrail_syntax_error cause = {.reason = "it is too long for the control channel"};
        if (strlen(part->text) >= BATCH_LIMIT)
            return script_refuse(part, &cause, error);
        size += strlen(part->text) + 1;
    }
    /* The target itself checks all of a request before it changes anything. */
    return (size <= BATCH_LIMIT || send_all(remote, CONTRAIL_ACTION_CHECK, parts, error)) &&
           send_all(remote, CONTRAIL_ACTION_APPLY, parts, error);
}

static void add_lines(const struct remote *remote, GPtrArray *lines, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "\n", -1);
    for (char **part = parts; *part; part++) {
        char *line =
            remote->names ? numbering_undo(*part, &remote->names->catalogue) : g_strdup(*part);
        if (line && *line)
            g_ptr_array_add(lines, line);
        else
            g_free(line);
    }
}

GPtrArray *remote_describe(struct remote *remote, bool lists_all, GError **error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    enum contrail_action action = lists_all ? CONTRAIL_ACTION_LIST : CONTRAIL_ACTION_SHOW;
    for (uint32_t position = 0;;) {
        const struct channel_reply *reply =
            channel_ask(remote->channel, action, position, "", error);
        if (!reply)
            return NULL;
        if (reply->head.is_refusal || lines->len > LINE_LIMIT ||
            (reply->head.position != 0 && reply->head.position <= position)) {
            error_set(error, ERROR_INVALID, "cannot read the maps: %.*s",
                      reply->head.is_refusal ? (int)strcspn(reply->text, "\n") : INT_MAX,
                      reply->head.is_refusal ? reply->text : "they do not end");
            return NULL;
        }
        add_lines(remote, lines, reply->text);
        position = reply->head.position;
        if (position == 0)
            return g_steal_pointer(&lines);
    }
}
