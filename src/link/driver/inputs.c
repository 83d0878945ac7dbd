#include "link/driver/inputs.h"

#include "os/file.h"

/* A line is a path, "(archive)member" or "archive(member)". */
bool inputs_split_line(char *line, const char **path, const char **member)
{
    *path = line;
    *member = NULL;
    if (g_file_test(line, G_FILE_TEST_IS_REGULAR))
        return true;
    bool is_first = line[0] == '(';
    if (!is_first && !g_str_has_suffix(line, ")"))
        return false;
    char *divide = strrchr(line, is_first ? ')' : '(');
    if (!divide)
        return false;
    if (!is_first)
        line[strlen(line) - 1] = '\0';
    *divide = '\0';
    /* Before version 2.32, GNU ld printed "-lm (path)". */
    bool is_library = g_str_has_prefix(line, "-l");
    *path = is_library ? divide + 1 : line + is_first;
    *member = is_library ? NULL : divide + 1;
    return g_file_test(*path, G_FILE_TEST_IS_REGULAR);
}

static void destroy_file(void *element)
{
    struct input_file *file = element;
    if (file->archive)
        archive_destroy(file->archive);
    g_hash_table_unref(file->members);
    g_bytes_unref(file->bytes);
    g_free(file->path);
    g_free(file->canonical);
    g_free(file);
}

static void destroy_unit(void *element)
{
    struct input_unit *unit = element;
    g_clear_pointer(&unit->edit, object_edit_destroy);
    g_clear_pointer(&unit->debug_info, debug_info_destroy);
    if (unit->object)
        elf_object_destroy(unit->object);
    g_free(unit->label);
    g_free(unit);
}

static bool is_bitcode(GBytes *bytes)
{
    size_t size;
    const char *magic = g_bytes_get_data(bytes, &size);
    return size >= 4 && memcmp(magic, "BC\xc0\xde", 4) == 0;
}

static struct input_unit *add_unit(struct inputs *inputs, const struct link_command *command,
                                   struct input_file *file, struct archive_member *member,
                                   GBytes *bytes)
{
    struct elf_object *object = elf_object_create(bytes, SHT_SYMTAB);
    if (!object && !is_bitcode(bytes)) {
        inputs->has_script |= file->is_named;
        return NULL;
    }
    g_autofree char *name = g_path_get_basename(file->path);
    g_autofree char *member_name = member ? g_path_get_basename(member->name) : NULL;
    struct input_unit *unit = g_new(struct input_unit, 1);
    *unit = (struct input_unit){
        .file = file,
        .member = member,
        .label = member ? g_strdup_printf("%s(%s)", name, member_name) : g_strdup(name),
        .object = object,
        .source = "",
        .is_recorder = g_str_has_prefix(name, "libcontrail-recorder"),
    };
    if (object && object->header.e_type == ET_DYN) {
        unit->kind = UNIT_SHARED;
        unit->object = elf_object_create(bytes, SHT_DYNSYM);
        elf_object_destroy(object);
    } else if (!object || (object_has_section(object, ".gnu.lto_") &&
                           !link_command_has(command, "-fno-lto"))) {
        unit->kind = UNIT_LTO;
    }
    for (size_t i = 0; unit->object && i < unit->object->symbol_count && !*unit->source; i++)
        if (unit->object->symbols[i].type == STT_FILE)
            unit->source = unit->object->symbols[i].name;
    g_ptr_array_add(inputs->units, unit);
    return unit;
}

static void index_members(struct inputs *inputs, struct input_file *file)
{
    for (size_t i = 0; i < file->archive->members->len; i++) {
        struct archive_member *member =
            &g_array_index(file->archive->members, struct archive_member, i);
        GSList *namesakes = g_hash_table_lookup(file->members, member->name);
        g_hash_table_steal(file->members, member->name);
        g_hash_table_insert(file->members, member->name, g_slist_append(namesakes, member));
        if (file->archive->is_thin)
            g_hash_table_insert(inputs->thin_archives, member->name, file);
    }
}

static struct input_file *find_file(struct inputs *inputs, const struct link_command *command,
                                    const char *path, const char *canonical, GError **error)
{
    struct input_file *file = g_hash_table_lookup(inputs->files_by_path, canonical);
    GBytes *bytes = file ? NULL : file_load(path, error);
    if (!bytes)
        return file;
    file = g_new(struct input_file, 1);
    *file = (struct input_file){
        .path = g_strdup(path),
        .canonical = g_strdup(canonical),
        .bytes = bytes,
        .members =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_slist_free),
        .is_named = link_command_names(command, path),
    };
    g_ptr_array_add(inputs->files, file);
    g_hash_table_insert(inputs->files_by_path, file->canonical, file);
    if (!is_archive(bytes)) {
        add_unit(inputs, command, file, NULL, bytes);
        return file;
    }
    if (!(file->archive = archive_create(path, bytes, error)))
        return NULL;
    index_members(inputs, file);
    return file;
}

static bool defines_any(const struct elf_object *object, GHashTable *names)
{
    for (size_t i = 0; object && i < object->symbol_count; i++) {
        const struct elf_symbol *symbol = &object->symbols[i];
        if (symbol->binding == STB_GLOBAL && symbol->section &&
            g_hash_table_contains(names, symbol->name))
            return true;
    }
    return false;
}

static bool load_members(struct inputs *inputs, const struct link_command *command,
                         struct input_file *file, const char *name, GHashTable *linked,
                         GError **error)
{
    GSList *namesakes = g_hash_table_lookup(file->members, name);
    for (GSList *at = namesakes; at; at = at->next) {
        g_autoptr(GBytes) bytes = archive_read(file->archive, at->data, error);
        if (!bytes)
            return false;
        const struct input_unit *unit = add_unit(inputs, command, file, at->data, bytes);
        if (unit && namesakes->next && !defines_any(unit->object, linked))
            g_ptr_array_remove_index(inputs->units, inputs->units->len - 1);
    }
    g_hash_table_remove(file->members, name);
    return true;
}

/* Linkers give a thin archive's member as a path, with or without the archive. */
static char *locate_thin_member(const struct input_file *file, const char *name)
{
    g_autofree char *directory = g_path_get_dirname(file->canonical);
    g_autofree char *beside = g_canonicalize_filename(name, directory);
    return file_resolve(g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : name);
}

static bool load(struct inputs *inputs, const struct link_command *command, const char *path,
                 const char *member, GHashTable *linked, GError **error)
{
    g_autofree char *canonical = file_resolve(path);
    struct input_file *file = g_hash_table_lookup(inputs->thin_archives, canonical);
    if (file)
        return load_members(inputs, command, file, canonical, linked, error);
    if (!(file = find_file(inputs, command, path, canonical, error)))
        return false;
    if (!member || !file->archive)
        return true;
    g_autofree char *name =
        file->archive->is_thin ? locate_thin_member(file, member) : g_strdup(member);
    return load_members(inputs, command, file, name, linked, error);
}

struct inputs *inputs_create(const struct link_command *command, const char *list,
                             GHashTable *linked, GError **error)
{
    AUTO(inputs) inputs = g_new(struct inputs, 1);
    *inputs = (struct inputs){
        .files = g_ptr_array_new_with_free_func(destroy_file),
        .units = g_ptr_array_new_with_free_func(destroy_unit),
        .files_by_path = g_hash_table_new(g_str_hash, g_str_equal),
        .thin_archives = g_hash_table_new(g_str_hash, g_str_equal),
    };
    for (size_t i = 0; i < command->words->len; i++)
        inputs->has_script |=
            g_regex_match_simple("^(-T|--?script|-dT|--default-script)",
                                 g_array_index(command->words, struct command_word, i).text, 0, 0);
    g_auto(GStrv) lines = g_strsplit(list, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *path;
        const char *member;
        if (inputs_split_line(*line, &path, &member) &&
            !load(inputs, command, path, member, linked, error))
            return NULL;
    }
    return g_steal_pointer(&inputs);
}

void inputs_destroy(struct inputs *inputs)
{
    g_ptr_array_unref(inputs->units);
    g_ptr_array_unref(inputs->files);
    g_hash_table_unref(inputs->files_by_path);
    g_hash_table_unref(inputs->thin_archives);
    g_free(inputs);
}

struct debug_info *unit_debug_info(struct input_unit *unit)
{
    return unit->debug_info = unit->debug_info ?: debug_info_create(unit->object);
}
