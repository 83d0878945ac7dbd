/* Dynamically loaded objects. The loader calls these for its debugger, archive members included. */
#include "port.h"

/* Some BSPs are built without the loader. */
#if __has_include(<rtems/rtl/rtl-obj.h>)

#include <rtems/rtl/rtl-obj.h>

/* From link_elf.h, which needs a header that RTEMS 6.2 does not install for every architecture. */
int _rtld_linkmap_add(rtems_rtl_obj *object);
void _rtld_linkmap_delete(rtems_rtl_obj *object);

WRAP(_rtld_linkmap_add);
WRAP(_rtld_linkmap_delete);

int __wrap__rtld_linkmap_add(rtems_rtl_obj *object)
{
    contrail_object_load((uintptr_t)object->text_base, object->text_size, object->oname);
    return __real__rtld_linkmap_add(object);
}

void __wrap__rtld_linkmap_delete(rtems_rtl_obj *object)
{
    contrail_object_unload((uintptr_t)object->text_base);
    __real__rtld_linkmap_delete(object);
}

#endif
