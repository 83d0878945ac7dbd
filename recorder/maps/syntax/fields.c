/* Binding a comparison to a field of an event's description. */
#include "syntax.h"

struct field {
    char code;
    const char *labels; /* Of an enumeration. */
    const int32_t *values;
    size_t offset; /* Among the fields of fixed size. */
    size_t strings_before;
};

static size_t size_of(char code, size_t pointer_size)
{
    switch (code | 0x20) {
    case 'b':
        return 1;
    case 'h':
        return 2;
    case 'i':
    case 'f':
    case CONTRAIL_CODE_ENUM:
        return 4;
    case 'q':
    case 'd':
        return 8;
    case 'p':
        return pointer_size;
    default:
        return 0;
    }
}

static void drop(struct contrail_word *word, size_t size)
{
    word->at += size;
    word->size -= size;
}

static bool take_prefix(struct contrail_word *rest, const char *name)
{
    for (; *name && rest->size > 0 && *rest->at == *name; name++)
        drop(rest, 1);
    return !*name;
}

static bool take_index(struct contrail_word *rest, uint32_t length, uint32_t *index)
{
    if (rest->size < 3 || rest->at[0] != '[' || rest->at[rest->size - 1] != ']')
        return false;
    struct contrail_word digits = {rest->at + 1, rest->size - 2, false};
    return contrail_word_to_u32(&digits, index) && *index < length;
}

static const char *skip_labels(struct field *field)
{
    field->values++;
    for (const char *at = field->labels; *at; at++)
        field->values += *at == ',';
    return contrail_next_string(field->labels);
}

/* The path is like `point.x` or `samples[2]`. */
static bool find_field(struct field *field, const struct contrail_word *wanted,
                       const struct contrail_subject *subject, size_t pointer_size)
{
    struct contrail_word path = *wanted;
    unsigned depth_off_path = 0;
    field->values = subject->values;
    for (const char *at = subject->fields; *at;) {
        uint32_t length = 0;
        for (; contrail_is_digit(*at); at++)
            length = length * 10 + (uint32_t)(*at - '0');
        field->code = *at;
        struct contrail_word rest = path;
        bool is_on_path = *at && depth_off_path == 0 && take_prefix(&rest, at + 1);
        field->labels = at = contrail_next_string(at);

        size_t size = size_of(field->code, pointer_size);
        uint32_t index = 0;
        if (field->code == CONTRAIL_CODE_STRUCT_END) {
            if (depth_off_path-- == 0)
                return false;
        } else if (is_on_path && (length ? take_index(&rest, length, &index) : rest.size == 0)) {
            field->offset += index * size;
            return true;
        } else if (field->code == CONTRAIL_CODE_STRUCT) {
            if (is_on_path && *rest.at == '.')
                drop(&path, path.size - rest.size + 1);
            else
                depth_off_path++;
        }
        field->offset += length ? length * size : size;
        field->strings_before += field->code == CONTRAIL_CODE_STRING;
        if (field->code == CONTRAIL_CODE_ENUM)
            at = skip_labels(field);
    }
    return false;
}

/* `value@I4` is a field by its type code and offset, for a target that has no descriptions. */
static bool find_raw_field(struct field *field, const struct contrail_word *name)
{
    struct contrail_word word = *name;
    while (word.size > 0 && *word.at != '@')
        drop(&word, 1);
    if (word.size < 3 || word.at[1] == CONTRAIL_CODE_ENUM || word.at[1] == CONTRAIL_CODE_STRING)
        return false;
    struct contrail_word digits = {word.at + 2, word.size - 2, false};
    uint32_t offset;
    if (!contrail_word_to_u32(&digits, &offset) || offset > CONTRAIL_MAX_PACKET_SIZE)
        return false;
    field->code = word.at[1];
    field->offset = offset;
    return true;
}

static bool find_label(const struct field *field, const struct contrail_word *word, uint64_t *value)
{
    const int32_t *next = field->values;
    for (const char *at = field->labels; *at; next++) {
        while (*at == ' ')
            at++;
        size_t size = 0;
        while (at[size] && at[size] != ',' && at[size] != ' ')
            size++;
        if (contrail_glob(word, at, size)) {
            *value = (uint64_t)(int64_t)*next;
            return true;
        }
        while (*at && *at++ != ',')
            continue;
    }
    return false;
}

static bool read_number(struct contrail_test *test, const struct contrail_word *word, bool is_mask)
{
    struct contrail_word rest = *word;
    struct contrail_number number = {contrail_word_equals(word, "true"), 0, false};
    if (!number.digits && !contrail_word_equals(word, "false") &&
        (!contrail_number_take(&rest, &number) || rest.size > 0))
        return false;
    if (test->kind == CONTRAIL_TEST_REAL)
        return contrail_number_to_real(&number, test->size, &test->value);

    uint64_t most = UINT64_MAX >> (64 - test->size * 8);
    if (test->kind == CONTRAIL_TEST_SIGNED && !is_mask)
        most = most / 2 + number.is_negative;
    else if (number.is_negative)
        most = 0;
    if (!contrail_number_to_whole(&number, 0, &test->value) || test->value > most)
        return false;
    test->value = number.is_negative ? 0 - test->value : test->value;
    return true;
}

static enum contrail_test_kind kind_of(char code)
{
    if (code == CONTRAIL_CODE_STRING)
        return CONTRAIL_TEST_STRING;
    if (code == 'f' || code == 'd')
        return CONTRAIL_TEST_REAL;
    return code >= 'a' ? CONTRAIL_TEST_SIGNED : CONTRAIL_TEST_UNSIGNED;
}

static bool operator_suits(const struct contrail_test *test, unsigned accepted)
{
    if (test->kind == CONTRAIL_TEST_STRING)
        return accepted == CONTRAIL_EQUAL || (accepted & CONTRAIL_UNORDERED);
    if (accepted == CONTRAIL_IS_THREAD)
        return test->kind == CONTRAIL_TEST_UNSIGNED && test->size == 4;
    return test->size > 0 && (test->kind != CONTRAIL_TEST_REAL || accepted != CONTRAIL_SHARES_BITS);
}

bool contrail_test_bind(struct contrail_test *test, const struct contrail_comparison *comparison,
                        const struct contrail_subject *subject, size_t pointer_size,
                        struct contrail_syntax_error *error)
{
    struct field field;
    contrail_zero(&field, sizeof field);
    if ((!find_raw_field(&field, &comparison->field) &&
         !find_field(&field, &comparison->field, subject, pointer_size)) ||
        field.offset + size_of(field.code, pointer_size) > subject->fixed_size)
        return contrail_refuse(error, &comparison->field, "there is no such field");
    test->kind = (uint8_t)kind_of(field.code);
    test->size = (uint8_t)size_of(field.code, pointer_size);
    test->place =
        (uint16_t)(test->kind == CONTRAIL_TEST_STRING ? field.strings_before : field.offset);
    if (!operator_suits(test, comparison->accepted))
        return contrail_refuse(error, &comparison->field, "this field cannot be compared that way");

    bool is_enumeration = field.code == CONTRAIL_CODE_ENUM;
    return test->kind == CONTRAIL_TEST_STRING || comparison->accepted == CONTRAIL_IS_THREAD ||
           (is_enumeration && find_label(&field, &comparison->value, &test->value)) ||
           read_number(test, &comparison->value, comparison->accepted == CONTRAIL_SHARES_BITS) ||
           contrail_refuse(error, &comparison->value,
                           is_enumeration ? "expected one of the field's labels, or a number"
                                          : "expected a number that the field can hold");
}
