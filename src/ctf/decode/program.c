#include "ctf/decode/program.h"

#include "base/error.h"
#include "ctf/decode/bits.h"

#define MAX_FIELDS (1 << 18)
#define MAX_RUN_BITS (UINT64_C(1) << 32)

/* A program being written. */
struct op_block {
    GArray *ops;
    GArray *loads;
    uint64_t alignment_bits;
    uint64_t run_bits;
};

struct program_compiler {
    struct program *program;
    const struct field **scopes;
    GPtrArray *memory;
    GPtrArray *ancestors; /* Of the field being compiled, and that field. */
    struct op_block *block;
    enum scope first_scope;
    enum scope scope;
    uint8_t frame;
    uint32_t next_slot;
    size_t field_count;
    bool skips_values;
    GError **error;
};

static bool compile_field(struct program_compiler *compiler, struct field *field,
                          const struct type *type);

static void *keep(struct program_compiler *compiler, void *allocation)
{
    g_ptr_array_add(compiler->memory, allocation);
    return allocation;
}

/* Ends the current run with this instruction. */
static void emit(struct program_compiler *compiler, struct op op)
{
    struct op_block *block = compiler->block;
    size_t load_count;
    op.loads = keep(compiler, g_array_steal(block->loads, &load_count));
    static const struct load none; /* C forbids adding even 0 to a null pointer. */
    op.loads = load_count > 0 ? op.loads : &none;
    op.loads_end = op.loads + load_count;
    for (size_t i = 0; i < load_count; i++)
        op.has_big_endian_load |= op.loads[i].is_big_endian;
    if (op.code > OP_STRING || op.has_big_endian_load)
        compiler->program->is_plain = false;
    op.alignment_mask = block->alignment_bits - 1;
    op.run_bits = block->run_bits;
    op.slot = op.field ? op.field->slot : 0;
    g_array_append_val(block->ops, op);
    block->alignment_bits = 1;
    block->run_bits = 0;
}

static void block_init(struct op_block *block)
{
    *block = (struct op_block){
        .ops = g_array_new(false, false, sizeof(struct op)),
        .loads = g_array_new(false, false, sizeof(struct load)),
        .alignment_bits = 1,
    };
}

static const struct op *finish_block(struct program_compiler *compiler)
{
    emit(compiler, (struct op){.code = OP_END});
    g_array_unref(compiler->block->loads);
    struct op *ops = keep(compiler, g_array_free(compiler->block->ops, false));
    for (struct op *op = ops; op->code != OP_END; op++)
        op->next = op + 1;
    return ops;
}

/* Within a run, padding is known in advance only up to the alignment of the run's start. */
static void align(struct program_compiler *compiler, uint64_t bits)
{
    struct op_block *block = compiler->block;
    if (block->run_bits > 0 && (bits > block->alignment_bits || block->run_bits > MAX_RUN_BITS))
        emit(compiler, (struct op){.code = OP_NEXT});
    if (block->run_bits == 0)
        block->alignment_bits = MAX(block->alignment_bits, bits);
    else if (bits > 1)
        block->run_bits = (block->run_bits + bits - 1) & ~(bits - 1);
}

static bool is_ancestor(const struct program_compiler *compiler, const struct field *field)
{
    return g_ptr_array_find(compiler->ancestors, field, NULL);
}

static bool resolve(struct program_compiler *compiler, const struct field *field, const char **path,
                    size_t depth, struct field_reference *reference);

/* A variant or optional on the way: the child that we are in, or else whichever was chosen. */
static bool resolve_choice(struct program_compiler *compiler, const struct field *field,
                           const char **path, size_t depth, struct field_reference *reference)
{
    for (size_t i = 0; i < field->child_count; i++) {
        if (is_ancestor(compiler, &field->children[i]))
            return resolve(compiler, &field->children[i], path, depth, reference);
    }
    if (field->type->kind == TYPE_ARRAY || is_ancestor(compiler, field))
        return false;

    size_t first = field->type->kind == TYPE_OPTIONAL;
    struct field_reference *choices =
        keep(compiler, g_new0(struct field_reference, field->child_count + 1));
    bool found = false;
    for (size_t i = 0; i < field->child_count; i++)
        found |= resolve(compiler, &field->children[i], path, depth, &choices[first + i]);
    *reference = (struct field_reference){field, choices};
    return found;
}

static bool resolve(struct program_compiler *compiler, const struct field *field, const char **path,
                    size_t depth, struct field_reference *reference)
{
    if (!field || !field->type)
        return false;
    switch (field->type->kind) {
    case TYPE_STRUCT:
        for (size_t i = 0; depth > 0 && i < field->child_count && field->children[i].type; i++) {
            if (g_str_equal(field->children[i].name, path[0]))
                return resolve(compiler, &field->children[i], path + 1, depth - 1, reference);
        }
        return false;
    case TYPE_ARRAY:
    case TYPE_OPTIONAL:
    case TYPE_VARIANT:
        return resolve_choice(compiler, field, path, depth, reference);
    case TYPE_INTEGER:
    case TYPE_BOOLEAN:
        if (depth > 0)
            return false;
        /* The fields of earlier programs are finished, and other threads may be reading them. */
        if (field->scope >= compiler->first_scope)
            ((struct field *)field)->is_referenced = true;
        reference->field = field;
        return true;
    default:
        return false;
    }
}

static bool locate(struct program_compiler *compiler, struct op *op)
{
    const struct type *type = op->field->type;
    if (type->extent != EXTENT_LOCATED && type->kind != TYPE_VARIANT && type->kind != TYPE_OPTIONAL)
        return true;
    const struct location *location = &type->location;
    compiler->program->needs_values = true;
    compiler->program->reads_event_header |= location->scope == SCOPE_EVENT_HEADER;
    return resolve(compiler, compiler->scopes[location->scope], location->path, location->depth,
                   &op->reference) ||
           error_set(compiler->error, ERROR_INVALID,
                     "the length or selector of '%s' is not an earlier integer",
                     op->field->name ? op->field->name : "an element");
}

static bool is_number(const struct type *type)
{
    return type->kind == TYPE_INTEGER || type->kind == TYPE_BOOLEAN ||
           type->kind == TYPE_BIT_ARRAY || type->kind == TYPE_FLOAT;
}

static bool is_loadable(const struct type *type)
{
    return is_number(type) && type->extent == EXTENT_FIXED && type->size_bits % 8 == 0 &&
           type->size_bits > 0 && type->size_bits <= 64 && !type->has_reversed_bits;
}

static bool compile_number(struct program_compiler *compiler, const struct field *field)
{
    const struct type *type = field->type;
    struct op_block *block = compiler->block;
    if (type->extent == EXTENT_TERMINATED) {
        emit(compiler, (struct op){.code = OP_LEB128, .field = field});
    } else if (type->size_bits == 0 || type->size_bits > 64) {
        return error_set(compiler->error, ERROR_UNSUPPORTED,
                         "a number of %u bits is past the limit of 64", type->size_bits);
    } else if (!is_loadable(type)) {
        emit(compiler, (struct op){.code = OP_BITS, .field = field});
    } else {
        struct load load = {
            .mask = bits_mask(type->size_bits),
            .sign_bit = (uint64_t)type->is_signed << (type->size_bits - 1),
            .offset = (uint32_t)(block->run_bits / 8),
            .slot = field->slot,
            .unused_bits = (uint8_t)(64 - type->size_bits),
            .is_big_endian = type->is_big_endian,
        };
        if (!compiler->skips_values)
            g_array_append_val(block->loads, load);
        block->run_bits += type->size_bits;
    }
    return true;
}

static bool compile_bytes(struct program_compiler *compiler, const struct field *field)
{
    const struct type *type = field->type;
    struct op op = {.code = OP_BYTES, .field = field};
    align(compiler, 8);
    if (compiler->skips_values && type->extent == EXTENT_FIXED && type->length <= UINT16_MAX &&
        type->encoding == ENCODING_UTF8) {
        compiler->block->run_bits +=
            type->length * (field->is_packed ? type->element->size_bits : 8);
        return true;
    }
    if (type->extent == EXTENT_TERMINATED)
        op.code = type->encoding == ENCODING_UTF8 ? OP_STRING : OP_WIDE_STRING;
    if (!locate(compiler, &op))
        return false;
    emit(compiler, op);
    return true;
}

static void add_children(struct program_compiler *compiler, struct field *field)
{
    const struct type *type = field->type;
    bool has_members = type->kind == TYPE_STRUCT || type->kind == TYPE_VARIANT;
    field->child_count = has_members ? type->member_count : 1;
    field->children = keep(compiler, g_new0(struct field, field->child_count));
    for (size_t i = 0; has_members && i < field->child_count; i++)
        field->children[i].name = type->members[i].name;
}

static bool compile_struct(struct program_compiler *compiler, struct field *field)
{
    add_children(compiler, field);
    for (size_t i = 0; i < field->child_count; i++) {
        const char *name = field->children[i].name;
        field->initials |= field_initial(name) | field_initial(*name ? name : ".");
        if (!compile_field(compiler, &field->children[i], field->type->members[i].type))
            return false;
    }
    return true;
}

/* An instruction that runs a program of its own for each child. */
static bool compile_branch(struct program_compiler *compiler, struct field *field, enum opcode code)
{
    struct op op = {.code = code, .field = field};
    if (!locate(compiler, &op))
        return false;
    op.children = keep(compiler, g_new(const struct op *, field->child_count));
    struct op_block *outer = compiler->block;
    bool compiled = true;
    for (size_t i = 0; compiled && i < field->child_count; i++) {
        struct op_block inner;
        block_init(&inner);
        compiler->block = &inner;
        compiled =
            compile_field(compiler, &field->children[i],
                          code == OP_VARIANT ? field->type->members[i].type : field->type->element);
        op.children[i] = finish_block(compiler);
    }
    compiler->block = outer;
    emit(compiler, op);
    return compiled;
}

static bool compile_array(struct program_compiler *compiler, struct field *field)
{
    const struct type *element = field->type->element;
    add_children(compiler, field);
    if (is_loadable(element) && !element->roles && element->alignment_bits >= 8 &&
        element->size_bits % element->alignment_bits == 0) {
        field->is_packed = true;
        field->element_slots = 1;
        field->children[0] =
            (struct field){.type = element, .scope = field->scope, .frame = FRAME_FIRST_ELEMENT};
        align(compiler, element->alignment_bits);
        return compile_bytes(compiler, field);
    }
    if (compiler->frame + 1 == FRAME_COUNT)
        return error_set(compiler->error, ERROR_UNSUPPORTED, "arrays nest more than %d deep",
                         FRAME_COUNT - FRAME_FIRST_ELEMENT);

    uint32_t next_slot = compiler->next_slot;
    compiler->frame = MAX(field->frame + 1, FRAME_FIRST_ELEMENT);
    compiler->next_slot = 0;
    bool compiled = compile_branch(compiler, field, OP_ARRAY);
    field->element_slots = compiler->next_slot;
    compiler->frame = field->frame;
    compiler->next_slot = next_slot;
    return compiled;
}

static bool compile_content(struct program_compiler *compiler, struct field *field)
{
    switch (field->type->kind) {
    case TYPE_STRING:
    case TYPE_BLOB:
        return compile_bytes(compiler, field);
    case TYPE_STRUCT:
        return compile_struct(compiler, field);
    case TYPE_ARRAY:
        return compile_array(compiler, field);
    case TYPE_OPTIONAL:
        add_children(compiler, field);
        return compile_branch(compiler, field, OP_OPTIONAL);
    case TYPE_VARIANT:
        add_children(compiler, field);
        return compile_branch(compiler, field, OP_VARIANT);
    default:
        return compile_number(compiler, field);
    }
}

static bool compile_field(struct program_compiler *compiler, struct field *field,
                          const struct type *type)
{
    if (++compiler->field_count > MAX_FIELDS)
        return error_set(compiler->error, ERROR_UNSUPPORTED, "it has more than %d fields",
                         MAX_FIELDS);
    field->type = type;
    field->scope = compiler->scope;
    field->frame = compiler->frame;
    if (type->kind != TYPE_STRUCT)
        field->slot = compiler->next_slot++;
    if (type->kind != TYPE_VARIANT && type->kind != TYPE_OPTIONAL)
        align(compiler, type->alignment_bits);

    g_ptr_array_add(compiler->ancestors, field);
    bool compiled = compile_content(compiler, field);
    g_ptr_array_set_size(compiler->ancestors, (int)compiler->ancestors->len - 1);
    if (type->roles) {
        compiler->program->needs_values = true;
        emit(compiler, (struct op){.code = OP_ROLE, .field = field});
    }
    return compiled;
}

bool program_compile(struct program *program, const struct program_request *request,
                     const struct field *scopes[SCOPE_COUNT], GPtrArray *memory, GError **error)
{
    g_autoptr(GPtrArray) ancestors = g_ptr_array_new();
    struct op_block block;
    block_init(&block);
    struct program_compiler compiler = {
        .program = program,
        .scopes = scopes,
        .memory = memory,
        .ancestors = ancestors,
        .block = &block,
        .first_scope = request->first,
        .frame = request->first < SCOPE_EVENT_HEADER    ? FRAME_PACKET
                 : request->first == SCOPE_EVENT_HEADER ? FRAME_EVENT_HEADER
                                                        : FRAME_EVENT,
        .next_slot = request->first_slot,
        .skips_values = request->skips_values,
        .error = error,
    };
    *program = (struct program){.is_plain = true};
    bool compiled = true;
    for (enum scope scope = request->first; compiled && scope <= request->last; scope++) {
        if (!request->types[scope])
            continue;
        struct field *root = keep(&compiler, g_new0(struct field, 1));
        scopes[scope] = root;
        compiler.scope = scope;
        compiled = compile_field(&compiler, root, request->types[scope]);
    }
    program->first = *finish_block(&compiler);
    program->slot_count = compiler.next_slot;
    return compiled;
}
