#include "output/view/http_library.h"

#include "base/error.h"

#include <dlfcn.h>

#define SONAME "libmicrohttpd.so.12"

#define FIND(name) &&(http->name = dlsym(library, "MHD_" #name))

bool http_library_load(struct http_library *http, GError **error)
{
    void *library = dlopen(SONAME, RTLD_NOW | RTLD_LOCAL);
    return (library HTTP_FUNCTIONS(FIND)) ||
           error_set(error, ERROR_SYSTEM,
                     "cannot load the web server: %s; install libmicrohttpd, or use "
                     "'contrail report'",
                     dlerror());
}
