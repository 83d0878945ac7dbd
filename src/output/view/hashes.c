#include "output/view/hashes.h"

#include "os/file.h"

#define BLOCK_SIZE (256 * 1024)

static char *hash_file(const char *path)
{
    struct file_status status;
    AUTO_FD fd = file_open_again(path, &status, NULL);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree guchar *block = g_malloc(BLOCK_SIZE);
    gssize size;
    while ((size = file_read(fd, block, BLOCK_SIZE)) > 0)
        g_checksum_update(checksum, block, size);
    return size == 0 ? g_strdup(g_checksum_get_string(checksum)) : NULL;
}

static void list_files(const char *root, const char *name, GPtrArray *names)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(names, g_strdup(name));
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *entry; directory && (entry = g_dir_read_name(directory));) {
        g_autofree char *inner = g_strconcat(name, "/", entry, NULL);
        list_files(root, inner, names);
    }
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static char *hash_directory(const char *root)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    list_files(root, ".", names);
    g_ptr_array_sort(names, compare_names);
    g_autoptr(GString) listing = g_string_new(NULL);
    for (unsigned i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(root, names->pdata[i], NULL);
        g_autofree char *hash = hash_file(path);
        if (!hash)
            return NULL;
        g_string_append_printf(listing, "%s  %s\n", hash, (const char *)names->pdata[i]);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, listing->str, -1);
}

char *hash_path(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR)       ? hash_directory(path)
           : g_file_test(path, G_FILE_TEST_IS_REGULAR) ? hash_file(path)
                                                       : NULL;
}
