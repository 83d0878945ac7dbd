#include "link/plan/declarations.h"

#include "link/elf/debug_info.h"
#include "os/file.h"

#include <dwarf.h>

struct declarations {
    struct elf_object *object;
    struct debug_info *info;
    GHashTable *parameter_names; /* Arrays of strings or NULL, by function. */
};

static bool is_identifier(const char *token)
{
    return g_ascii_isalpha(*token) || *token == '_' || (uint8_t)*token >= 0x80;
}

/* Of preprocessed C. Punctuation comes a character at a time. */
static GPtrArray *split_tokens(const char *text)
{
    GPtrArray *tokens = words_new(NULL);
    for (const char *at = text, *start; *(start = at);) {
        if (*at == '#') {
            at += strcspn(at, "\n");
            continue;
        }
        if (*at == '"' || *at == '\'') {
            while (*++at && *at != *start)
                at += at[0] == '\\' && at[1];
        }
        while (is_identifier(at) || g_ascii_isdigit(*at))
            at++;
        at += *at && (at == start || *start == '"' || *start == '\'');
        if (!g_ascii_isspace(*start))
            g_ptr_array_add(tokens, g_strndup(start, (size_t)(at - start)));
    }
    return tokens;
}

static int nesting_step(const char *token)
{
    return (strchr("([{", *token) != NULL) - (strchr(")]}", *token) != NULL);
}

static bool is_listed(const char *token, const char *list)
{
    g_autofree char *word = g_strconcat(" ", token, " ", NULL);
    return strstr(list, word);
}

/*
 * DWARF leaves out the names in a declaration. In each parameter, the name is the first identifier
 * after the type. A mistake here can only mislabel a value.
 */
static GPtrArray *read_parameter_names(char **token)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const char *name = NULL;
    bool has_type = false;
    bool is_past_name = false;
    for (int depth = 0; *token && depth >= 0; token++) {
        depth += nesting_step(*token);
        if (depth < 0 || (depth == 0 && **token == ',')) {
            /* System headers hide their names behind underscores. */
            g_ptr_array_add(
                names, name && name[strspn(name, "_")] ? g_strdup(name + strspn(name, "_")) : NULL);
            name = NULL;
            has_type = is_past_name = false;
        }
        is_past_name |= name || (has_type && is_listed(*token, " ) [ __attribute__ "));
        if (is_past_name || !is_identifier(*token) ||
            is_listed(*token, " const volatile restrict __restrict __restrict__ register struct "
                              "union enum _Atomic _Nullable _Nonnull "))
            continue;
        if (has_type && !is_listed(*token, " char short int long signed unsigned float double "
                                           "_Complex __int128 "))
            name = *token;
        has_type = true;
    }
    return names;
}

static void find_declared(struct declarations *declarations, const char *text, GHashTable *names)
{
    g_autoptr(GPtrArray) split = split_tokens(text);
    g_auto(GStrv) tokens = words_to_strv(split);
    int depth = 0;
    int braces = 0;
    for (char **token = tokens; *token && token[1]; token++) {
        depth += nesting_step(*token);
        braces += (**token == '{') - (**token == '}');
        /* The name may be in parentheses of its own, to keep a macro off it. */
        int own = *token[1] == ')' && token > tokens && *token[-1] == '(';
        if (braces == 0 && depth == own && token[1 + own] && *token[1 + own] == '(' &&
            g_hash_table_contains(names, *token) &&
            !g_hash_table_contains(declarations->parameter_names, *token))
            g_hash_table_insert(declarations->parameter_names, g_strdup(*token),
                                read_parameter_names(token + 2 + own));
    }
}

static bool include_headers(GString *text, char **headers, GError **error)
{
    for (; headers && *headers; headers++) {
        bool is_path = g_file_test(*headers, G_FILE_TEST_IS_REGULAR);
        g_autofree char *name =
            is_path ? g_canonicalize_filename(*headers, NULL) : g_strdup(*headers);
        if (strpbrk(name, is_path ? "\"\r\n" : ">\r\n"))
            return error_set(error, ERROR_USAGE, "--header %s: #include cannot name this",
                             *headers);
        g_string_append_printf(text, is_path ? "#include \"%s\"\n" : "#include <%s>\n", name);
    }
    return true;
}

/* A pointer to each function's type draws the type into DWARF, and needs nothing to link. */
static void add_variables(GString *text, const struct declarations *declarations,
                          GHashTable *prototypes, GHashTable *names)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, names);
    for (char *name; g_hash_table_iter_next(&iterator, (void **)&name, NULL);) {
        const char *prototype = prototypes ? g_hash_table_lookup(prototypes, name) : NULL;
        if (g_hash_table_contains(declarations->parameter_names, name))
            g_string_append_printf(text, "#undef %1$s\n__typeof__(%1$s) *contrail_type_%1$s;\n",
                                   name);
        else if (prototype)
            g_string_append_printf(text, "__typeof__(%s) *contrail_type_%s;\n", prototype, name);
    }
}

static bool compile(struct toolchain *toolchain, const GString *text, const char *const *options,
                    char **output, GError **error)
{
    const char *source = toolchain_path(toolchain, "declarations.c");
    g_autoptr(GPtrArray) words = words_new(toolchain->compiler);
    words_add(words, "-w", "-I.", "-x", "c", source, NULL);
    words_add_all(words, options);
    return toolchain_write(source, text->str, text->len, error) &&
           toolchain_run(toolchain, words, "read the declarations (--cflags gives -I and -D)",
                         output, error);
}

struct declarations *declarations_create(struct toolchain *toolchain,
                                         const struct declaration_sources *sources,
                                         GHashTable *names, GError **error)
{
    AUTO(declarations) declarations = g_new0(struct declarations, 1);
    declarations->parameter_names =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GString) text = g_string_new(sources->preamble);
    g_autofree char *preprocessed = NULL;
    if (!include_headers(text, sources->headers, error) ||
        !compile(toolchain, text, (const char *[]){"-E", NULL}, &preprocessed, error))
        return NULL;
    find_declared(declarations, preprocessed, names);

    add_variables(text, declarations, sources->prototypes, names);
    const char *output = toolchain_path(toolchain, "declarations.o");
    const char *options[] = {"-g", "-fno-lto", "-fno-common", "-c", "-o", output, NULL};
    g_autofree char *ignored = NULL;
    g_autoptr(GBytes) bytes =
        compile(toolchain, text, options, &ignored, error) ? file_load_own(output, error) : NULL;
    if (!bytes)
        return NULL;
    if (!(declarations->object = elf_object_create(bytes, SHT_SYMTAB))) {
        error_set(error, ERROR_UNSUPPORTED, "the compiler does not make ELF objects");
        return NULL;
    }
    declarations->info = debug_info_create(declarations->object);
    return g_steal_pointer(&declarations);
}

void declarations_destroy(struct declarations *declarations)
{
    g_clear_pointer(&declarations->info, debug_info_destroy);
    g_clear_pointer(&declarations->object, elf_object_destroy);
    g_hash_table_unref(declarations->parameter_names);
    g_free(declarations);
}

struct signature *declarations_find(const struct declarations *declarations,
                                    struct type_reader *reader, const char *name)
{
    g_autofree char *variable = g_strconcat("contrail_type_", name, NULL);
    Dwarf_Die *die = g_hash_table_lookup(declarations->info->variables, variable);
    Dwarf_Die type;
    if (!die || !die_follow(die, DW_AT_type, &type) || !die_follow(&type, DW_AT_type, &type) ||
        dwarf_peel_type(&type, &type) != 0 || dwarf_tag(&type) != DW_TAG_subroutine_type)
        return NULL;
    struct signature *signature = type_reader_read_signature(reader, &type);
    const GPtrArray *names = g_hash_table_lookup(declarations->parameter_names, name);
    for (size_t i = 0; signature && names && i < MIN(names->len, signature->parameters->len); i++)
        g_array_index(signature->parameters, struct parameter, i).name = names->pdata[i];
    return signature;
}
