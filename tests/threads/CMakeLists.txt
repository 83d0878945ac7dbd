add_library(glib_locks OBJECT glib_locks.c)
target_link_libraries(glib_locks PRIVATE contrail_core)
foreach(name mutex_lock mutex_trylock mutex_unlock cond_wait cond_wait_until async_queue_push
             async_queue_pop async_queue_try_pop async_queue_timeout_pop thread_pool_new
             thread_pool_push thread_pool_free)
  target_link_options(glib_locks INTERFACE LINKER:--wrap=g_${name})
endforeach()
if(CONTRAIL_SANITIZE STREQUAL thread)
  target_link_libraries(contrail PRIVATE glib_locks)
endif()
