#include "os/glob.h"

#include <fnmatch.h>
#include <string.h>

bool glob_matches(const char *glob, const char *text)
{
    return strcmp(glob, text) == 0 || fnmatch(glob, text, 0) == 0;
}
