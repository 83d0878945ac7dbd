#include "link/rtems_errors.h"

struct ctype *rtems_error_type_create(void)
{
    static const struct ctype_label labels[] = {
        {"OK", 0},       {"EPERM", 1},   {"ESRCH", 3},       {"EINTR", 4},     {"EAGAIN", 11},
        {"ENOMEM", 12},  {"EFAULT", 14}, {"EBUSY", 16},      {"EINVAL", 22},   {"ERANGE", 34},
        {"EDEADLK", 45}, {"ENOSYS", 88}, {"ETIMEDOUT", 116}, {"ENOTSUP", 134},
    };
    struct ctype *type = g_new(struct ctype, 1);
    *type = (struct ctype){.kind = CTYPE_INTEGER,
                           .size = 4,
                           .alignment = 4,
                           .is_signed = true,
                           .labels = g_array_new(false, false, sizeof *labels)};
    g_array_append_vals(type->labels, labels, G_N_ELEMENTS(labels));
    return type;
}

void rtems_error_type_destroy(struct ctype *type)
{
    g_array_unref(type->labels);
    g_free(type);
}

static bool returns_error_number(const struct traced *traced)
{
    const struct ctype *type = traced->result.type;
    return type && type->kind == CTYPE_INTEGER && type->size == 4 && type->is_signed &&
           g_regex_match_simple("^(pthread_(?!equal$|getconcurrency$)|clock_nanosleep$)",
                                traced->name, 0, 0);
}

void rtems_name_errors(struct tracing *tracing, const struct ctype *error_type)
{
    for (size_t i = 0; i < tracing->traced->len; i++) {
        struct traced *traced = tracing->traced->pdata[i];
        if (returns_error_number(traced))
            traced->result.type = error_type;
    }
}
