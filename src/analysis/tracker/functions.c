/* Which function an address stands for, as code is loaded and machines boot. */
#include "analysis/tracker/tracking.h"

/* Descriptions are "function at file.c:12", or a bare address. */
static char *name_function(struct tracker *tracker, uint64_t address)
{
    char *name = copy_text(tracker, FUNCTION_ENTRY_CODE);
    if ((!*name || g_str_has_prefix(name, "0x")) && tracker->load_map) {
        const char *text = load_map_describe(tracker->load_map, tracker->event, address);
        g_free(name);
        name = g_strdup(text ? text : "");
    }
    char *place = g_str_has_prefix(name, "0x") ? name : g_strrstr(name, " at ");
    if (place)
        *place = '\0';
    return name;
}

static struct function *find_at_address(struct function *latest, const char *name)
{
    if (!latest || !*latest->name || !*name)
        return latest;
    struct function *function = latest;
    do {
        if (g_str_equal(function->name, name))
            return function;
        function = function->next_at_address;
    } while (function != latest);
    return NULL;
}

/* After a boot or a load, only its name tells whether an address still means the same function. */
struct function *function_identify(struct tracker *tracker, uint64_t id, uint64_t address)
{
    struct id_map *functions = &tracker->span->machine->functions;
    struct function *latest = id_map_find(functions, id);
    g_autofree char *name = name_function(tracker, address);
    struct function *function = find_at_address(latest, name);
    if (!function) {
        function = keep(tracker, g_new(struct function, 1));
        *function = (struct function){
            tracker->function_count++, address, keep(tracker, g_steal_pointer(&name)),
            .next_at_address = latest ? latest->next_at_address : function};
        if (latest)
            latest->next_at_address = function;
    }
    function->layout = tracker->layout;
    function->latest_record = NULL;
    id_map_set(functions, id, function);
    return function;
}

void track_load(struct tracker *tracker)
{
    if (!tracker->load_map || !load_map_is_changed_by(tracker->load_map, tracker->event))
        return;
    load_map_apply(tracker->load_map, tracker->event);
    tracker->layout++;
}
