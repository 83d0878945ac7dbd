#include "output/view/page.h"

#include "base/replace.h"

#include <string.h>

/* Modules import one another as "contrail/NAME.js", so the page needs no bundler. */
static void add_module(GString *imports, const char *name, const char *text)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
    g_string_append_printf(imports, "%s\n\"contrail/%s\": \"data:text/javascript;base64,%s\"",
                           imports->len > 0 ? "," : "", name, encoded);
}

GString *page_create(const char *answers)
{
    GString *page = g_string_new(NULL);
    g_autoptr(GString) imports = g_string_new(NULL);
    g_autoptr(GString) style = g_string_new(NULL);
    for (const struct web_file *file = web_files; file->name; file++) {
        const char *text = (const char *)file->text;
        if (g_str_has_suffix(file->name, ".js"))
            add_module(imports, file->name, text);
        else
            g_string_append(g_str_has_suffix(file->name, ".css") ? style : page, text);
    }
    g_autofree char *nonce = g_uuid_string_random();
    replace_text(page, "@NONCE@", nonce, 0);
    replace_text(page, "@STYLE@", style->str, 1);
    replace_text(page, "@IMPORTS@", imports->str, 1);
    replace_text(page, "@ANSWERS@", answers, 1);
    return page;
}
