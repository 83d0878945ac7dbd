/*
 * libmicrohttpd, loaded on demand. With GnuTLS behind it, linking to it would add milliseconds to
 * the start of every command.
 */
#ifndef CONTRAIL_OUTPUT_VIEW_HTTP_LIBRARY_H
#define CONTRAIL_OUTPUT_VIEW_HTTP_LIBRARY_H

#include <glib.h>
#include <microhttpd.h>
#include <stdbool.h>

#define HTTP_FUNCTIONS(EACH)                                                                       \
    EACH(start_daemon)                                                                             \
    EACH(stop_daemon)                                                                              \
    EACH(get_daemon_info)                                                                          \
    EACH(lookup_connection_value)                                                                  \
    EACH(create_response_from_buffer_with_free_callback)                                           \
    EACH(add_response_header)                                                                      \
    EACH(queue_response)                                                                           \
    EACH(destroy_response)                                                                         \
    EACH(get_reason_phrase_for)

#define HTTP_MEMBER(name) __typeof__(MHD_##name) *(name);

struct http_library {
    HTTP_FUNCTIONS(HTTP_MEMBER)
};

/* It stays loaded. */
bool http_library_load(struct http_library *http, GError **error);

#endif
