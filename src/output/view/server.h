/* Serves the page and one view on loopback, from a thread of its own. */
#ifndef CONTRAIL_OUTPUT_VIEW_SERVER_H
#define CONTRAIL_OUTPUT_VIEW_SERVER_H

#include "output/view/view.h"

/* Port 0 is any free one. It answers nothing until server_release(). */
struct server *server_create(const struct view *view, uint16_t port, GError **error);
/* Call it while holding the view. */
void server_destroy(struct server *server);
DEFINE_AUTO(server)

/* It has a token in it, without which nothing is served. */
const char *server_url(const struct server *server);

/* The caller may touch the view only while holding it. */
void server_release(struct server *server);
void server_hold(struct server *server);

#endif
