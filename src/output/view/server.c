#include "output/view/server.h"

#include "base/error.h"
#include "os/process.h"
#include "os/tcp.h"
#include "output/view/page.h"
#include <microhttpd.h>

enum {
    MAX_CELLS = 1 << 14,
    MAX_LANES = 1024, /* In one request. */
    MAX_FIGURE_ROWS = 20000,
};

struct server {
    const struct view *view;
    struct MHD_Daemon *daemon;
    pthread_mutex_t lock;
    pthread_mutex_t turnstile; /* Held while waiting for the lock, so that neither side starves. */
    char *root;                /* "/TOKEN/" */
    char *url;
};

struct http_request {
    struct server *server;
    struct MHD_Connection *connection;
};

static const char *look_up(const struct http_request *request, enum MHD_ValueKind kind,
                           const char *name)
{
    const char *text = MHD_lookup_connection_value(request->connection, kind, name);
    return text ? text : "";
}

static const char *text_argument(const struct http_request *request, const char *name)
{
    return look_up(request, MHD_GET_ARGUMENT_KIND, name);
}

static bool parse_number(const char *text, int64_t limit, int64_t *number)
{
    return g_ascii_string_to_signed(text, 10, 0, limit, number, NULL);
}

static bool number_argument(const struct http_request *request, const char *name, int64_t *number)
{
    return parse_number(text_argument(request, name), LATEST_DRAWN_NS, number);
}

static bool answer_pieces(const struct view *view, const struct http_request *request,
                          struct text_buffer *json)
{
    struct track_query query = {0};
    int64_t cell_ns;
    if (!number_argument(request, "begin", &query.begin_ns) ||
        !number_argument(request, "end", &query.end_ns) ||
        !number_argument(request, "cell", &cell_ns))
        return false;
    cell_ns = MAX(cell_ns, (query.end_ns - query.begin_ns) / MAX_CELLS);
    query.cell_bits = (int)g_bit_storage((gulong)cell_ns) - 1;
    g_auto(GStrv) lanes = g_strsplit(text_argument(request, "lanes"), ",", MAX_LANES);
    for (char **text = lanes; *text; text++) {
        int64_t lane;
        if (view->chart->lanes->len == 0 ||
            !parse_number(*text, view->chart->lanes->len - 1, &lane))
            return false;
        view_add_piece(view, (unsigned)lane, query, json);
    }
    return true;
}

static bool answer_cells(const struct view *view, const struct http_request *request,
                         struct text_buffer *json)
{
    int64_t number;
    return number_argument(request, "row", &number) &&
           view_add_cells(view, text_argument(request, "table"), (uint64_t)number, json);
}

static bool answer_page(const struct view *view, const struct http_request *request,
                        struct text_buffer *json)
{
    int64_t number;
    if (number_argument(request, "time", &number))
        number = (int64_t)event_log_find_page(view->log, number);
    else if (!number_argument(request, "number", &number))
        return false;
    view_add_page(view, (uint64_t)number, json);
    return true;
}

static bool answer_match(const struct view *view, const struct http_request *request,
                         enum search_aim aim, struct text_buffer *json)
{
    int64_t first;
    if (!number_argument(request, "first", &first))
        return false;
    view_add_match(view, text_argument(request, "text"), (uint64_t)first, aim, json);
    return true;
}

static unsigned answer(const struct view *view, const struct http_request *request,
                       const char *name, struct text_buffer *json, GError **error)
{
    bool is_valid = true;
    bool is_backwards = g_str_equal(text_argument(request, "step"), "-1");
    text_buffer_add(json, "[");
    if (g_str_equal(name, "outline"))
        view_add_outline(view, json);
    else if (g_str_equal(name, "figures") && !view->loading)
        view_add_figures(view, MAX_FIGURE_ROWS, false, json);
    else if (g_str_equal(name, "cells") && !view->loading)
        is_valid = answer_cells(view, request, json);
    else if (g_str_equal(name, "pieces"))
        is_valid = answer_pieces(view, request, json);
    else if (g_str_equal(name, "page"))
        is_valid = answer_page(view, request, json);
    else if (g_str_equal(name, "match"))
        is_valid =
            answer_match(view, request, is_backwards ? SEARCH_BACKWARDS : SEARCH_FORWARDS, json);
    else if (g_str_equal(name, "count"))
        is_valid = answer_match(view, request, SEARCH_COUNT, json);
    else
        return MHD_HTTP_NOT_FOUND;
    text_buffer_add(json, "]");
    return !is_valid                 ? MHD_HTTP_BAD_REQUEST
           : view_check(view, error) ? MHD_HTTP_OK
                                     : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

/* Takes over the body. */
static enum MHD_Result respond(const struct http_request *request, unsigned status,
                               const char *type, char *body, size_t size)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback(size, body, g_free);
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    enum MHD_Result result = MHD_queue_response(request->connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(const struct http_request *request, unsigned status,
                              const char *reason)
{
    char *text = g_strconcat(MHD_get_reason_phrase_for(status), reason ? ": " : "",
                             reason ? reason : "", "\n", NULL);
    return respond(request, status, "text/plain", text, strlen(text));
}

/* Another site's name may be made to lead here. The port is free, for the sake of `ssh -L`. */
static bool names_loopback(const struct http_request *request)
{
    return g_regex_match_simple("^(127\\.0\\.0\\.1|localhost|\\[::1\\])(:[0-9]+)?$",
                                look_up(request, MHD_HEADER_KIND, "Host"), G_REGEX_CASELESS, 0);
}

/* It takes as long for a near miss as for any other. */
static bool has_token(const struct server *server, const char *path)
{
    size_t length = strlen(server->root);
    if (strlen(path) < length)
        return false;
    unsigned difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(path[i] ^ server->root[i]);
    return difference == 0;
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, G_GNUC_UNUSED const char *version,
                              G_GNUC_UNUSED const char *upload, G_GNUC_UNUSED size_t *upload_size,
                              void **state)
{
    struct server *server = context;
    const struct http_request *request = &(struct http_request){server, connection};
    if (!names_loopback(request) || !has_token(server, path))
        return refuse(request, MHD_HTTP_FORBIDDEN, "open the address that 'contrail view' printed");
    if (!g_str_equal(method, "GET"))
        return refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, NULL);
    if (!*state) { /* An answer at the first call would close the connection. */
        *state = server;
        return MHD_YES;
    }
    const char *name = path + strlen(server->root);
    if (!*name) {
        char *page = g_string_free(page_create(""), false);
        return respond(request, MHD_HTTP_OK, "text/html; charset=utf-8", page, strlen(page));
    }
    struct text_buffer json = {0};
    g_autoptr(GError) error = NULL;
    server_hold(server);
    unsigned status = answer(server->view, request, name, &json, &error);
    server_release(server);
    if (status == MHD_HTTP_OK)
        return respond(request, status, "application/json", json.start, text_buffer_size(&json));
    g_free(json.start);
    return refuse(request, status, error ? error->message : NULL);
}

struct server *server_create(const struct view *view, uint16_t port, GError **error)
{
    AUTO(server) server = g_new0(struct server, 1);
    server->view = view;
    pthread_mutex_init(&server->lock, NULL);
    pthread_mutex_init(&server->turnstile, NULL);
    server_hold(server);
    g_autofree char *token = process_make_secret(error);
    if (!token)
        return NULL;
    server->root = g_strdup_printf("/%s/", token);
    g_autofree struct sockaddr *address = tcp_loopback_address(port);
    server->daemon = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, port, NULL, NULL, handle,
                                      server, MHD_OPTION_SOCK_ADDR, address, MHD_OPTION_END);
    if (!server->daemon) {
        error_set_errno(error, "cannot listen on port %u", port);
        return NULL;
    }
    server->url = g_strdup_printf(
        "http://127.0.0.1:%u%s",
        MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port, server->root);
    return g_steal_pointer(&server);
}

void server_destroy(struct server *server)
{
    server_release(server);
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    pthread_mutex_destroy(&server->lock);
    pthread_mutex_destroy(&server->turnstile);
    g_free(server->root);
    g_free(server->url);
    g_free(server);
}

const char *server_url(const struct server *server)
{
    return server->url;
}

void server_release(struct server *server)
{
    pthread_mutex_unlock(&server->lock);
}

void server_hold(struct server *server)
{
    pthread_mutex_lock(&server->turnstile);
    pthread_mutex_lock(&server->lock);
    pthread_mutex_unlock(&server->turnstile);
}
