/* Filters: a line is an option's value, after a letter that says which option. */
#include "fuzz.h"

#include "base/words.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const options[] = {"where", "begin", "end", "event", "cpu", "time"};
    static const char letters[] = "wbenct";
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 8);
    g_autoptr(GPtrArray) words = words_new(NULL);
    words_add(words, size % 4 ? "print" : "stats", SAMPLE, NULL);
    for (char **line = lines; *line && **line && strchr(letters, **line); line++) {
        const char *option = options[strchr(letters, **line) - letters];
        g_autofree char *word = g_strdup_printf("--%s=%s", option, *line + 1);
        words_add(words, word, NULL);
    }
    g_auto(GStrv) argv = words_to_strv(words);
    enum exit_status status =
        run_command(size % 4 ? command_print : command_stats, (const char **)argv);
    g_assert(status == STATUS_DONE || status == STATUS_USAGE);
    return 0;
}
