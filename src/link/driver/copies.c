#include "link/driver/copies.h"

#include "os/file.h"

/*
 * A linker script may choose files by their paths, so a copy must have its original's. With a
 * script, the link therefore runs in a mirror of the current directory: a tree of symbolic links,
 * in which only the copies and the directories above them are real.
 */
#define MIRROR "mirror"

static bool is_mirrored(const struct inputs *inputs, const struct input_file *file)
{
    return inputs->has_script && !g_path_is_absolute(file->path);
}

/* Returns the real directory that stands for an absolute path. */
static const char *open_in_mirror(struct toolchain *toolchain, const char *path)
{
    const char *mirrored = toolchain_path(toolchain, MIRROR "%s", path);
    g_autofree char *parent = g_path_get_dirname(path);
    if (!g_str_equal(parent, path))
        open_in_mirror(toolchain, parent);
    if (g_file_test(mirrored, G_FILE_TEST_IS_SYMLINK))
        file_remove(mirrored);
    else if (g_file_test(mirrored, G_FILE_TEST_EXISTS))
        return mirrored;
    g_mkdir_with_parents(mirrored, 0777);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *target = g_build_filename(path, name, NULL);
        g_autofree char *link = g_build_filename(mirrored, name, NULL);
        file_make_link(target, link);
    }
    return mirrored;
}

static bool write_copy(const struct inputs *inputs, struct input_file *file, GBytes *bytes,
                       struct toolchain *toolchain, GError **error)
{
    g_autofree char *here = file_resolve(".");
    g_autofree char *absolute = g_canonicalize_filename(file->path, here);
    g_autofree char *parent = g_path_get_dirname(absolute);
    if (is_mirrored(inputs, file)) {
        open_in_mirror(toolchain, parent);
        toolchain->link_directory = open_in_mirror(toolchain, here);
    }
    file->copy =
        toolchain_path(toolchain, "%s%s", is_mirrored(inputs, file) ? MIRROR : "copies", absolute);
    return toolchain_write(file->copy, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                           error);
}

static bool write_files(struct inputs *inputs, struct toolchain *toolchain, GError **error)
{
    g_autoptr(GHashTable) archives = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < inputs->units->len; i++) {
        struct input_unit *unit = inputs->units->pdata[i];
        g_autoptr(GBytes) copy = unit->edit ? object_edit_write(unit->edit) : NULL;
        if (unit->member && copy)
            g_hash_table_add(archives, unit->file);
        if (unit->member) {
            g_bytes_unref(unit->member->replacement);
            unit->member->replacement = g_steal_pointer(&copy);
        } else if (copy && !write_copy(inputs, unit->file, copy, toolchain, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < inputs->files->len; i++) {
        struct input_file *file = inputs->files->pdata[i];
        if (!g_hash_table_contains(archives, file))
            continue;
        g_autoptr(GBytes) copy = archive_copy(file->archive, error);
        if (!copy || !write_copy(inputs, file, copy, toolchain, error))
            return false;
    }
    return true;
}

/* The driver looks in the directory for its multilib under every prefix, before any prefix itself.
 */
static const char *make_search_directory(struct toolchain *toolchain, const char *prefix)
{
    g_autoptr(GPtrArray) question = words_new(toolchain->compiler);
    words_add(question, "-print-multi-directory", NULL);
    g_autofree char *multilib = NULL;
    bool is_known = toolchain_run(toolchain, question, NULL, &multilib, NULL);
    const char *path =
        toolchain_path(toolchain, "%s/%s/", prefix, is_known ? g_strchomp(multilib) : ".");
    g_mkdir_with_parents(path, 0777);
    return path;
}

/* Libraries and start files are found by name, so their copies go first on the paths. */
static bool offer_for_search(GHashTable *copies, struct toolchain *toolchain, GPtrArray *words)
{
    g_autoptr(GHashTable) spelled = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < words->len; i++)
        g_hash_table_add(spelled, words->pdata[i]);
    g_autofree char *prefix = g_strdup_printf("search-%08x", g_random_int());
    const char *search = NULL;
    g_autoptr(GList) paths = g_hash_table_get_values(copies);
    for (const GList *at = paths; at; at = at->next) {
        if (g_hash_table_contains(spelled, at->data))
            continue;
        search = search ?: make_search_directory(toolchain, prefix);
        g_autofree char *name = g_strconcat(search, strrchr(at->data, '/') + 1, NULL);
        file_make_link(at->data, name); /* If it fails, the check finds the original. */
    }
    if (search) {
        g_ptr_array_insert(words, 0, g_strconcat("-L", search, NULL));
        g_ptr_array_insert(words, 0,
                           g_strconcat("-B", toolchain_path(toolchain, "%s/", prefix), NULL));
    }
    return search;
}

bool copies_write(struct inputs *inputs, struct toolchain *toolchain, GPtrArray *words,
                  bool *needs_check, GError **error)
{
    file_remove_tree(toolchain_path(toolchain, MIRROR));
    toolchain->link_directory = NULL;
    for (size_t i = 0; i < inputs->files->len; i++)
        ((struct input_file *)inputs->files->pdata[i])->copy = NULL;
    if (!write_files(inputs, toolchain, error))
        return false;
    g_autoptr(GHashTable) copies = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < inputs->files->len; i++) {
        const struct input_file *file = inputs->files->pdata[i];
        if (file->copy && !is_mirrored(inputs, file))
            g_hash_table_insert(copies, file->canonical, (char *)file->copy);
    }
    link_command_spell(toolchain->command, copies, true, words);
    *needs_check = offer_for_search(copies, toolchain, words);
    return true;
}

size_t copies_mark_fixed(struct inputs *inputs, const char *list)
{
    size_t count = 0;
    g_auto(GStrv) lines = g_strsplit(list, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *path;
        const char *member;
        if (!inputs_split_line(*line, &path, &member))
            continue;
        g_autofree char *canonical = file_resolve(path);
        struct input_file *file = g_hash_table_lookup(inputs->files_by_path, canonical);
        if (file && file->copy && !file->is_fixed && !is_mirrored(inputs, file) &&
            (member || !file->archive)) {
            file->is_fixed = true;
            count++;
        }
    }
    return count;
}

static void move_out(const char *mirrored, size_t prefix_length)
{
    if (g_file_test(mirrored, G_FILE_TEST_IS_SYMLINK))
        return;
    g_autoptr(GDir) directory = g_dir_open(mirrored, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *inner = g_build_filename(mirrored, name, NULL);
        move_out(inner, prefix_length);
    }
    g_autoptr(GBytes) bytes = directory ? NULL : file_load_own(mirrored, NULL);
    if (bytes && file_announce_output(mirrored + prefix_length, NULL))
        toolchain_write(mirrored + prefix_length, g_bytes_get_data(bytes, NULL),
                        g_bytes_get_size(bytes), NULL);
}

void copies_finish(struct inputs *inputs, struct toolchain *toolchain)
{
    if (!toolchain->link_directory)
        return;
    for (size_t i = 0; i < inputs->files->len; i++) {
        const struct input_file *file = inputs->files->pdata[i];
        if (file->copy && is_mirrored(inputs, file))
            file_remove(file->copy);
    }
    const char *mirror = toolchain_path(toolchain, MIRROR);
    move_out(mirror, strlen(mirror));
    file_remove_tree(mirror);
    toolchain->link_directory = NULL;
}
