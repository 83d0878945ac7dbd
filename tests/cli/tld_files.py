"""The INI files of a user of rtems-tld."""

TRACER = """; The set-up of a user of rtems-tld.
[tracer]
name = Test
options = test-options
traces = outer
functions = library
include = more.ini, rtld-base.ini
define = "#define SCALE_TYPE short"

[test-options]
cflags = -I include

[outer]
generator = {generator}
traces = inner
trace = scale,

[inner]
trace = shift, never_linked

[custom-generator]
code = <<<CODE
[not a section]
static int a = 1, b;
CODE
"""
MORE = """[library]
headers = library-headers
signatures = library-signatures
[library-headers]
header = '#include "point.h"'
[library-signatures]
scale = int, SCALE_TYPE
shift = point, point, int (*)(int, int)
[inner]
trace = main
"""
