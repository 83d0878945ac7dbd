#include "link/processors/disassembly.h"

#include "base/heap.h"

/* A place where decoding starts afresh: a function, data, or a mapping symbol. */
struct code_mark {
    uint64_t offset;
    bool is_data;
    bool is_thumb;
};

struct disassembly {
    const struct elf_object *object;
    const struct processor *processor;
    GArray **marks;         /* These two are by section. */
    uint8_t **is_relocated; /* Made on first use. */
};

const struct processor *processor_find(const struct elf_object *object)
{
    static const struct processor *const all[] = {&processor_aarch64, &processor_arm,
                                                  &processor_powerpc, &processor_riscv,
                                                  &processor_sparc,   &processor_x86_64};
    unsigned machine = object->header.e_machine;
    if ((machine == EM_X86_64 || machine == EM_AARCH64) && object_pointer_size(object) == 4)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i]->machine == (machine == EM_SPARC32PLUS ? EM_SPARC : machine))
            return all[i];
    return NULL;
}

static int compare_marks(const void *left, const void *right)
{
    const struct code_mark *a = left;
    const struct code_mark *b = right;
    return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : b->is_data - a->is_data;
}

static void add_mark(struct disassembly *disassembly, const struct elf_symbol *symbol)
{
    const struct elf_object *object = disassembly->object;
    bool is_mapping = symbol->name[0] == '$' && symbol->type == STT_NOTYPE;
    if ((!is_mapping && symbol->type != STT_FUNC && symbol->type != STT_OBJECT) ||
        !object_holds_code(object, symbol->section))
        return;
    struct code_mark mark = {
        .offset = object_symbol_offset(object, symbol),
        .is_data = is_mapping ? symbol->name[1] == 'd' : symbol->type == STT_OBJECT,
        .is_thumb = is_mapping ? symbol->name[1] == 't' : object_is_thumb(object, symbol),
    };
    GArray **marks = &disassembly->marks[symbol->section];
    *marks = *marks ?: g_array_new(false, false, sizeof mark);
    g_array_append_val(*marks, mark);
}

struct disassembly *disassembly_create(const struct elf_object *object,
                                       const struct processor *processor)
{
    struct disassembly *disassembly = g_new(struct disassembly, 1);
    *disassembly = (struct disassembly){object, processor, g_new0(GArray *, object->section_count),
                                        g_new0(uint8_t *, object->section_count)};
    for (size_t i = 0; i < object->symbol_count; i++)
        add_mark(disassembly, &object->symbols[i]);
    return disassembly;
}

void disassembly_destroy(struct disassembly *disassembly)
{
    for (size_t i = 0; i < disassembly->object->section_count; i++) {
        g_clear_pointer(&disassembly->marks[i], g_array_unref);
        g_free(disassembly->is_relocated[i]);
    }
    g_free(disassembly->marks);
    g_free(disassembly->is_relocated);
    g_free(disassembly);
}

static uint8_t *find_relocated(const struct elf_object *object, uint32_t section)
{
    uint64_t size = object->sections[section].header.sh_size;
    uint8_t *is_relocated = g_malloc0(size + sizeof(uint64_t) * 2);
    struct relocation relocation;
    for (uint32_t i = 0; object_read_relocation(object, section, i, &relocation); i++)
        if (relocation.offset < size && relocation.type != 0)
            is_relocated[relocation.offset] = true;
    return is_relocated;
}

struct section_code disassembly_code(struct disassembly *disassembly, uint32_t section)
{
    const struct elf_object *object = disassembly->object;
    bool is_executable = object_holds_code(object, section);
    if (is_executable && !disassembly->is_relocated[section])
        disassembly->is_relocated[section] = find_relocated(object, section);
    const uint8_t *bytes = object_section_bytes(object, section);
    return (struct section_code){
        .bytes = bytes,
        .size = bytes ? object->sections[section].header.sh_size : 0,
        .is_relocated = disassembly->is_relocated[section],
        .is_executable = is_executable,
        .is_big_endian = object_is_big_endian(object),
        .is_64_bit = object_pointer_size(object) == 8,
    };
}

static struct instruction decode(const struct disassembly *disassembly,
                                 const struct section_code *code, uint64_t at)
{
    struct instruction instruction = {.size = 4, .stack_read = NO_OFFSET, .frame_read = NO_OFFSET};
    disassembly->processor->decode(code, at, &instruction);
    return instruction;
}

static void scan_run(const struct disassembly *disassembly, const struct section_code *code,
                     uint64_t at, uint64_t end, instruction_visitor *visitor, void *context)
{
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(uint64_t));
    for (struct instruction instruction; at < end; at += instruction.size) {
        instruction = decode(disassembly, code, at);
        if (instruction.size > end - at)
            return;
        if (instruction.use && memchr(code->is_relocated + at, true, instruction.size))
            instruction.use = USE_NONE;
        visitor(context, at, &instruction);
        if (disassembly->processor->find_addresses)
            disassembly->processor->find_addresses(code, at, targets);
        for (; targets->len > 0; g_array_remove_index_fast(targets, 0))
            visitor(context, at,
                    &(struct instruction){.use = USE_ADDRESS,
                                          .target = g_array_index(targets, uint64_t, 0)});
    }
}

void disassembly_scan(struct disassembly *disassembly, uint32_t section,
                      instruction_visitor *visitor, void *context)
{
    struct section_code code = disassembly_code(disassembly, section);
    GArray *marks = disassembly->marks[section];
    if (marks)
        g_array_sort(marks, compare_marks);
    struct code_mark mark = {0};
    for (size_t i = 0; code.is_executable && mark.offset < code.size; i++) {
        struct code_mark next = marks && i < marks->len ? g_array_index(marks, struct code_mark, i)
                                                        : (struct code_mark){.offset = code.size};
        code.is_thumb = mark.is_thumb;
        if (!mark.is_data)
            scan_run(disassembly, &code, mark.offset, MIN(next.offset, code.size), visitor,
                     context);
        mark = next;
    }
}

/* ---- Following the return address ---- */

struct code_path {
    uint64_t at;
    bool is_link_lost; /* The register has been put to another use. */
    unsigned predicates;
    int64_t stack_depth; /* From the return address to each pointer, or NO_OFFSET. */
    int64_t frame_depth;
};

static bool reads_on(const struct code_path *path, const struct instruction *instruction)
{
    return instruction->reads_saved_link || (instruction->reads_link && !path->is_link_lost) ||
           (instruction->stack_read != NO_OFFSET && instruction->stack_read == path->stack_depth) ||
           (instruction->frame_read != NO_OFFSET && instruction->frame_read == path->frame_depth);
}

static void advance(struct code_path *path, const struct instruction *instruction)
{
    path->at += instruction->size;
    path->is_link_lost |= instruction->writes_link || instruction->flow == FLOW_CALL;
    path->predicates = path->predicates ? path->predicates - 1 : instruction->predicates;
    if (instruction->sets_frame)
        path->frame_depth = path->stack_depth;
    if (path->stack_depth != NO_OFFSET)
        path->stack_depth =
            instruction->pushes == NO_OFFSET ? NO_OFFSET : path->stack_depth + instruction->pushes;
}

/* What follows a call that never returns is another block, so paths through calls go last. */
static void add_successors(GQueue *paths, struct code_path *path,
                           const struct instruction *instruction)
{
    bool goes_on =
        instruction->is_conditional || path->predicates > 0 || instruction->flow <= FLOW_BRANCH;
    advance(path, instruction);
    if (instruction->flow == FLOW_CALL)
        g_queue_push_tail(paths, heap_copy(path, sizeof *path));
    else if (goes_on)
        g_queue_push_head(paths, heap_copy(path, sizeof *path));
    path->at = instruction->target;
    if (instruction->use && (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP))
        g_queue_push_head(paths, heap_copy(path, sizeof *path));
}

bool disassembly_reads_return_address(struct disassembly *disassembly,
                                      const struct elf_symbol *function, uint64_t end)
{
    struct section_code code = disassembly_code(disassembly, function->section);
    code.is_thumb = object_is_thumb(disassembly->object, function);
    uint64_t begin = object_symbol_offset(disassembly->object, function);
    if (!code.is_executable || begin >= end)
        return false;
    g_autofree bool *is_seen = g_new0(bool, end - begin);
    GQueue paths = G_QUEUE_INIT;
    g_queue_push_head(&paths, heap_copy(&(struct code_path){.at = begin, .frame_depth = NO_OFFSET},
                                        sizeof(struct code_path)));
    bool reads = false;
    while (paths.length > 0) {
        g_autofree struct code_path *path = g_queue_pop_head(&paths);
        if (reads || path->at < begin || path->at >= end || is_seen[path->at - begin])
            continue;
        is_seen[path->at - begin] = true;
        struct instruction instruction = decode(disassembly, &code, path->at);
        reads = reads_on(path, &instruction);
        add_successors(&paths, path, &instruction);
    }
    return reads;
}
