#include "link/driver/command.h"

#include "os/file.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/libiberty.h>
#include <string.h>

#define ONE_OF(text, ...) g_strv_contains((const char *const[]){__VA_ARGS__, NULL}, text)

static bool takes_value(const char *option)
{
    return ONE_OF(option, "-L", "-I", "-D", "-U", "-B", "-T", "-u", "-e", "-z", "-G", "-MF", "-MT",
                  "-MQ", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot",
                  "-iprefix", "--sysroot", "-specs", "--specs", "-target", "--param", "-Xassembler",
                  "-Xpreprocessor", "-Xclang", "-mllvm", "-dumpdir", "-dumpbase", "--config",
                  "--entry", "-Ttext", "-Tdata", "-Tbss", "-rpath");
}

static bool is_target_option(const char *option)
{
    static const char *const prefixes[] = {
        "-m",
        "-I",
        "-D",
        "-U",
        "-B",
        "-G",
        "-isys",
        "-iquote",
        "-idirafter",
        "--sysroot",
        "-specs",
        "--specs",
        "-target",
        "--target",
        "--config",
        "--gcc-",
        "-qrtems",
        "-fshort-",
        "-fno-short-",
        "-ffixed-",
        "-fpcc-",
        "-freg-struct",
        "-fuse-ld",
        "-EB",
        "-EL",
        "-nostdinc",
        "-ffreestanding",
        "-fcf-protection",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(option, prefixes[i]))
            return true;
    return false;
}

static bool is_source(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && ONE_OF(dot + 1, "c", "i", "cc", "cp", "cpp", "cxx", "c++", "C", "CPP", "ii", "s",
                         "S", "sx");
}

static void add_word(struct link_command *command, const char *text, enum word_role role,
                     const char *language)
{
    struct command_word word = {g_strdup(text), role, g_strdup(language)};
    g_array_append_val(command->words, word);
}

static void clear_word(void *element)
{
    struct command_word *word = element;
    g_free(word->text);
    g_free(word->language);
}

/* The same routine reads GCC's and ld's response files. It passes over the first word. */
static char **expand_response_files(char **words)
{
    char **expanded = words;
    int count = (int)g_strv_length(words);
    expandargv(&count, &expanded);
    return expanded == words ? g_strdupv(words) : expanded;
}

/* Of an option of one letter, which it may touch or follow. */
static const char *take_value(char ***at)
{
    return (**at)[2] || !(*at)[1] ? **at + 2 : *++*at;
}

static bool take_output(struct link_command *command, char ***at)
{
    const char *path;
    if (g_str_has_prefix(**at, "--output="))
        path = strchr(**at, '=') + 1;
    else if (g_str_equal(**at, "--output") && (*at)[1])
        path = *++*at;
    else if (g_str_has_prefix(**at, "-o"))
        path = take_value(at);
    else
        return false;
    g_free(command->output);
    command->output = g_strdup(path);
    return true;
}

/* `list` is the whole option, -Wl,a,b. */
static void add_linker_words(struct link_command *command, const char *list)
{
    g_auto(GStrv) parts = g_strsplit(list, ",", -1);
    g_auto(GStrv) words = expand_response_files(parts);
    for (char **word = words + 1; *word; word++)
        if (!take_output(command, &word))
            add_word(command, *word, ROLE_LINKER, NULL);
}

static void add_words(struct link_command *command, char **at)
{
    const char *language = NULL;
    for (; *at; at++) {
        if (take_output(command, &at))
            continue;
        if (g_str_has_prefix(*at, "-l")) {
            g_autofree char *joined = g_strconcat("-l", take_value(&at), NULL);
            add_word(command, joined, ROLE_LIBRARY, NULL);
        } else if (command->is_bare_linker) {
            add_word(command, *at, ROLE_LINKER, NULL);
        } else if (**at != '-' || g_str_equal(*at, "-")) {
            add_word(command, *at, language || is_source(*at) ? ROLE_SOURCE : ROLE_FILE, language);
        } else if (g_str_has_prefix(*at, "-x")) {
            language = take_value(&at);
            language = g_str_equal(language, "none") ? NULL : language;
        } else if (g_str_has_prefix(*at, "-Wl,")) {
            add_linker_words(command, *at);
        } else if (g_str_equal(*at, "-Xlinker") && at[1]) {
            add_word(command, *++at, ROLE_LINKER, NULL);
        } else {
            enum word_role role = is_target_option(*at) ? ROLE_TARGET_OPTION : ROLE_OPTION;
            add_word(command, *at, role, NULL);
            if (takes_value(*at) && at[1])
                add_word(command, *++at, role, NULL);
        }
    }
}

static const struct command_word *word_at(const struct link_command *command, size_t index)
{
    return &g_array_index(command->words, struct command_word, index);
}

static bool makes_a_program(const struct link_command *command)
{
    bool has_input = false;
    for (size_t i = 0; i < command->words->len; i++) {
        const struct command_word *word = word_at(command, i);
        if (word->role == ROLE_OPTION &&
            ONE_OF(word->text, "-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-###"))
            return false;
        if (word->role == ROLE_LINKER && ONE_OF(word->text, "--version", "--help"))
            return false;
        has_input |=
            word->role >= ROLE_LIBRARY && (word->role != ROLE_LINKER || word->text[0] != '-');
    }
    return has_input;
}

static void note_linker_options(struct link_command *command)
{
    const char *before = "";
    for (size_t i = 0; i < command->words->len; i++) {
        const struct command_word *word = word_at(command, i);
        const char *text = word->text + g_str_has_prefix(word->text, "--");
        command->is_partial |= ONE_OF(text, "-r", "-relocatable", "-Ur");
        if (word->role != ROLE_LINKER)
            continue;
        if (g_str_has_prefix(text, "-wrap=") || (g_str_equal(before, "-wrap") && *text != '-'))
            g_hash_table_add(command->wrapped,
                             g_strdup(*text == '-' ? strchr(text, '=') + 1 : text));
        before = text;
    }
}

static bool gives_path(const struct link_command *command, const char *path)
{
    g_autofree char *wanted = file_resolve(path);
    g_autofree char *base = g_path_get_basename(path);
    for (size_t i = 0; i < command->words->len; i++) {
        const struct command_word *word = word_at(command, i);
        if (word->role < ROLE_LINKER || !g_str_has_suffix(word->text, base))
            continue;
        g_autofree char *given = g_str_equal(word->text, path) ? NULL : file_resolve(word->text);
        if (!given || g_str_equal(given, wanted))
            return true;
    }
    return false;
}

struct link_command *link_command_create(char **argv, GError **error)
{
    AUTO(link_command) command = g_new0(struct link_command, 1);
    command->driver = g_ptr_array_new_with_free_func(g_free);
    command->words = g_array_new(false, false, sizeof(struct command_word));
    g_array_set_clear_func(command->words, clear_word);
    command->output = g_strdup("a.out");
    command->wrapped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (; argv[1] && ONE_OF(lbasename(*argv), "ccache", "sccache", "distcc"); argv++)
        g_ptr_array_add(command->driver, g_strdup(*argv));
    g_ptr_array_add(command->driver, g_strdup(*argv));
    command->is_bare_linker =
        g_regex_match_simple("(^|-)ld(\\.\\w+(-\\d+)?)?$", lbasename(*argv), 0, 0);
    g_auto(GStrv) words = expand_response_files(argv);
    add_words(command, words + 1);
    note_linker_options(command);
    command->is_link = makes_a_program(command);

    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    link_command_select(command, ROLE_FILE, inputs);
    link_command_select(command, ROLE_SOURCE, inputs);
    g_autofree char *output = file_resolve(command->output);
    for (size_t i = 0; command->is_link && i < inputs->len; i++) {
        g_autofree char *input = file_resolve(inputs->pdata[i]);
        if (g_str_equal(input, output) && g_file_test(input, G_FILE_TEST_IS_REGULAR)) {
            error_set(error, ERROR_USAGE, "%s is both an input and the output", command->output);
            return NULL;
        }
    }
    return g_steal_pointer(&command);
}

void link_command_destroy(struct link_command *command)
{
    g_ptr_array_unref(command->driver);
    g_array_unref(command->words);
    g_hash_table_unref(command->wrapped);
    g_free(command->output);
    g_free(command);
}

bool link_command_has(const struct link_command *command, const char *option)
{
    for (size_t i = 0; i < command->words->len; i++)
        if (g_str_equal(word_at(command, i)->text, option))
            return true;
    return false;
}

bool link_command_wraps(const struct link_command *command, const char *name)
{
    return g_hash_table_contains(command->wrapped, name);
}

bool link_command_writes_map(const struct link_command *command)
{
    for (size_t i = 0; i < command->words->len; i++)
        if (word_at(command, i)->role == ROLE_LINKER && strstr(word_at(command, i)->text, "-Map"))
            return true;
    return false;
}

bool link_command_names(const struct link_command *command, const char *path)
{
    const char *base = lbasename(path);
    g_autofree char *exact = g_strconcat("-l:", base, NULL);
    if (link_command_has(command, exact) || gives_path(command, path))
        return true;
    if (!g_str_has_prefix(base, "lib") || !strchr(base, '.'))
        return false;
    g_autofree char *option =
        g_strdup_printf("-l%.*s", (int)(strrchr(base, '.') - base) - 3, base + 3);
    return link_command_has(command, option) &&
           !ONE_OF(option, "-lc", "-lgcc", "-lstdc++", "-lsupc++");
}

void link_command_select(const struct link_command *command, enum word_role role, GPtrArray *to)
{
    for (size_t i = 0; i < command->words->len; i++)
        if (word_at(command, i)->role == role)
            g_ptr_array_add(to, g_strdup(word_at(command, i)->text));
}

bool link_command_strips(const char *option, bool is_for_linker)
{
    return is_for_linker
               ? ONE_OF(option, "-s", "-S", "-x", "--strip-all", "--strip-debug", "--discard-all")
               : g_str_equal(option, "-s");
}

void link_command_spell(const struct link_command *command, GHashTable *copies, bool may_strip,
                        GPtrArray *to)
{
    for (size_t i = 0; i < command->words->len; i++) {
        const struct command_word *word = word_at(command, i);
        if (!may_strip && link_command_strips(word->text, word->role == ROLE_LINKER))
            continue;
        g_autofree char *path =
            copies && word->role >= ROLE_LINKER ? file_resolve(word->text) : NULL;
        const char *copy = path ? g_hash_table_lookup(copies, path) : NULL;
        if (word->role == ROLE_LINKER)
            g_ptr_array_add(to, g_strdup("-Xlinker"));
        g_ptr_array_add(to, g_strdup(copy ? copy : word->text));
    }
}
