/* x86-64, with the System V calling convention. */
#include "link/processors/processor.h"

/* ---- Relocations ---- */

/* Of the instruction whose last four bytes, a displacement, are at `offset`. */
static enum symbol_use use_of_displacement(const struct section_code *code, uint64_t offset)
{
    uint8_t last = offset >= 1 ? code->bytes[offset - 1] : 0;
    uint8_t before = offset >= 2 ? code->bytes[offset - 2] : 0;
    if (last == 0xe8 || (before == 0xff && last == 0x15))
        return USE_CALL;
    if (last == 0xe9 || (before == 0xff && last == 0x25) || (before == 0x0f && last >> 4 == 8))
        return USE_JUMP;
    return USE_ADDRESS;
}

static struct relocation_meaning interpret(const struct relocation *relocation,
                                           const struct section_code *code)
{
    struct relocation_meaning meaning = {.distance = relocation->addend, .size = 4};
    switch (relocation->type) {
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
        meaning.lead = relocation->type == R_X86_64_REX_GOTPCRELX ? 3 : 2;
        meaning.size += meaning.lead;
        /* fall through */
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
        /* In data it is the table of a switch, unless it names the function. */
        meaning.use = code->is_executable      ? use_of_displacement(code, relocation->offset)
                      : relocation->is_by_name ? USE_ADDRESS
                                               : USE_NONE;
        meaning.distance += code->is_executable ? 4 : 0;
        return meaning;
    case R_X86_64_64:
    case R_X86_64_GOT64:
    case R_X86_64_GOTOFF64:
    case R_X86_64_PLTOFF64:
        meaning.size = 8;
        /* fall through */
    case R_X86_64_32:
    case R_X86_64_32S:
        meaning.use = USE_ADDRESS;
        return meaning;
    case R_X86_64_PC64:
    case R_X86_64_GOTPC64:
        return (struct relocation_meaning){.size = 8};
    case R_X86_64_GOTTPOFF:
    case R_X86_64_GOTPC32_TLSDESC:
        return (struct relocation_meaning){.lead = 3, .size = 7};
    case R_X86_64_TLSGD:
    case R_X86_64_TLSLD:
        return (struct relocation_meaning){.lead = 4, .size = 16};
    default:
        return meaning;
    }
}

/* ---- Instructions ---- */

/*
 * What follows each opcode. m: ModRM. b, w, z, v, a, e: an immediate of 1 byte, 2 bytes, 2 or 4
 * bytes, up to 8 bytes, 8 bytes, 3 bytes. B, Z: ModRM and b or z. f: ModRM, and for TEST an
 * immediate. j, J: a displacement of 1 or 4 bytes. p: it is a prefix.
 */
static const char one_byte_forms[] = "mmmmbz..mmmmbz.."
                                     "mmmmbz..mmmmbz.."
                                     "mmmmbzp.mmmmbzp."
                                     "mmmmbzp.mmmmbzp."
                                     "pppppppppppppppp"
                                     "................"
                                     "...mppppzZbB...."
                                     "jjjjjjjjjjjjjjjj"
                                     "BZBBmmmmmmmmmmmm"
                                     "................"
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw...BZe.w..b.."
                                     "mmmm....mmmmmmmm"
                                     "jjjjbbbbJJ.j...."
                                     "p.pp..ff......mm";
static const char two_byte_forms[] = "mmmm.........m.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "................"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "JJJJJJJJJJJJJJJJ"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBmmm...mBmmm"
                                     "mmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

enum {
    MAX_SIZE = 15,
    REX_W = 8,
    REX_R = 4,
    REX_X = 2,
    REX_B = 1,
    RSP = 4,
    RBP = 5,
    RIP = 16,
    NO_REGISTER = 17,
};

struct x86_fields {
    uint8_t bytes[2 * MAX_SIZE + 2];
    unsigned size;
    unsigned rex;
    bool is_16_bit;
    unsigned opcode; /* Plus 256 times the number of its map. */
    char form;
    unsigned reg;
    unsigned rm;   /* A register operand, */
    unsigned base; /* or that of a memory operand that has no index. */
    int32_t displacement;
    int32_t immediate;
};

static int32_t take_number(struct x86_fields *fields, unsigned size)
{
    const uint8_t *at = fields->bytes + fields->size;
    fields->size += size;
    return size == 1 ? (int8_t)*at : size == 4 ? (int32_t)load_u32(at, false) : 0;
}

static void read_opcode(struct x86_fields *fields)
{
    uint8_t byte;
    while (one_byte_forms[byte = fields->bytes[fields->size++]] == 'p' && fields->size < MAX_SIZE) {
        fields->rex = byte >> 4 == 4 ? byte : 0;
        fields->is_16_bit |= byte == 0x66;
    }
    unsigned map = 0;
    uint8_t next = fields->bytes[fields->size];
    if (byte == 0x0f) {
        map = next == 0x38 ? 2 : next == 0x3a ? 3 : 1;
        fields->size += map > 1;
    } else if (byte == 0xc5 || byte == 0xc4 || byte == 0x62) { /* VEX and EVEX */
        map = byte == 0xc5 ? 1 : MAX(next & 7, 1);
        fields->rex = byte == 0xc5 ? 0 : ~next >> 5 & 7;
        fields->size += byte == 0xc5 ? 1 : byte == 0xc4 ? 2 : 3;
    }
    byte = map ? fields->bytes[fields->size++] : byte;
    fields->opcode = map << 8 | byte;
    fields->form = *(map == 0   ? &one_byte_forms[byte]
                     : map == 1 ? &two_byte_forms[byte]
                     : map == 3 ? "B"
                                : "m");
}

static void read_modrm(struct x86_fields *fields)
{
    uint8_t modrm = fields->bytes[fields->size++];
    unsigned mode = modrm >> 6;
    unsigned low = modrm & 7;
    fields->reg = (modrm >> 3 & 7) | (fields->rex & REX_R ? 8 : 0);
    bool has_sib = mode != 3 && low == RSP;
    bool has_index =
        has_sib && ((fields->bytes[fields->size] >> 3 & 7) != RSP || fields->rex & REX_X);
    low = has_sib ? fields->bytes[fields->size++] & 7 : low;
    bool has_no_base = mode == 0 && low == RBP;
    *(mode == 3 ? &fields->rm : &fields->base) = has_no_base && !has_sib ? RIP
                                                 : has_no_base || has_index
                                                     ? NO_REGISTER
                                                     : low | (fields->rex & REX_B) << 3;
    fields->displacement = take_number(fields, mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

static unsigned immediate_size(const struct x86_fields *fields)
{
    unsigned full = fields->is_16_bit && !(fields->rex & REX_W) ? 2 : 4;
    switch (g_ascii_tolower(fields->form)) {
    case 'b':
        return 1;
    case 'j':
        return fields->form == 'j' ? 1 : 4;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'z':
        return full;
    case 'v':
        return fields->rex & REX_W ? 8 : full;
    case 'a':
        return 8;
    case 'f':
        return (fields->reg & 7) > 1 ? 0 : fields->opcode & 1 ? full : 1;
    default:
        return 0;
    }
}

static enum control_flow flow_of(const struct x86_fields *fields)
{
    unsigned opcode = fields->opcode;
    unsigned extension = fields->reg & 7;
    if (opcode == 0xe8 || (opcode == 0xff && extension == 2))
        return FLOW_CALL;
    if (g_ascii_tolower(fields->form) == 'j')
        return opcode == 0xe9 || opcode == 0xeb ? FLOW_JUMP : FLOW_BRANCH;
    if (opcode == 0xff && extension == 4)
        return FLOW_INDIRECT;
    if (opcode == 0xcf || opcode == 0x107) /* IRET and SYSRET */
        return FLOW_EXCEPTION_RETURN;
    return opcode == 0xc2 || opcode == 0xc3 || opcode == 0x10b ? FLOW_RETURN : FLOW_NEXT;
}

static void follow_stack(const struct x86_fields *fields, struct instruction *instruction)
{
    unsigned opcode = fields->opcode;
    bool is_push = opcode >> 3 == 0x0a || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
                   (opcode == 0xff && fields->reg == 6);
    bool is_pop = opcode >> 3 == 0x0b || opcode == 0x8f || opcode == 0x9d;
    bool is_immediate = opcode == 0x81 || opcode == 0x83;
    if (is_immediate && fields->rm == RSP && (fields->reg == 0 || fields->reg == 5))
        instruction->pushes = (int32_t)((fields->reg ? 1 : -1) * (int64_t)fields->immediate);
    else if (opcode == 0xc9 || (opcode < 0x100 && fields->rm == RSP && opcode != 0x8b) ||
             ((opcode == 0x8b || opcode == 0x8d) && fields->reg == RSP))
        instruction->pushes = NO_OFFSET;
    else
        instruction->pushes = 8 * (is_push - is_pop);
    instruction->sets_frame = opcode == 0x89 && fields->reg == RSP && fields->rm == RBP;

    /* Arithmetic, comparisons and moves. A fence is an OR to the top of the stack, so not those. */
    bool reads = is_push || opcode == 0x8b || opcode == 0x39 ||
                 (opcode < 0x40 && opcode % 8 == 3) || (is_immediate && fields->reg == 7) ||
                 opcode == 0x17e || opcode == 0x116;
    if (is_pop || (reads && fields->base == RSP))
        instruction->stack_read = is_pop ? 0 : fields->displacement;
    if (reads && fields->base == RBP)
        instruction->frame_read = fields->displacement;
}

static void decode(const struct section_code *code, uint64_t at, struct instruction *instruction)
{
    struct x86_fields fields = {.reg = NO_REGISTER, .rm = NO_REGISTER, .base = NO_REGISTER};
    memcpy(fields.bytes, code->bytes + at, MIN(code->size - at, MAX_SIZE));
    read_opcode(&fields);
    if (strchr("mBZf", fields.form))
        read_modrm(&fields);
    fields.immediate = take_number(&fields, immediate_size(&fields));
    instruction->size = fields.size;
    instruction->flow = flow_of(&fields);
    follow_stack(&fields, instruction);

    /* A relocation has zeros in its place. */
    bool is_address = fields.opcode == 0x8d && fields.base == RIP;
    int64_t distance = is_address ? fields.displacement : fields.immediate;
    instruction->target = at + fields.size + (uint64_t)distance;
    if (fields.form == 'j') {
        instruction->use = USE_SHORT_JUMP;
    } else if ((fields.form == 'J' || is_address) &&
               (distance != 0 || !code->is_relocated[at + MIN(fields.size - 4, MAX_SIZE)])) {
        instruction->use = is_address ? USE_ADDRESS : fields.opcode == 0xe8 ? USE_CALL : USE_JUMP;
        instruction->fixup = (struct fixup){
            is_address ? R_X86_64_PC32 : R_X86_64_PLT32, fields.size - 4, -4, 4, {0}};
    }
}

/* ---- Values: section 3.2.3 of the psABI ---- */

enum {
    INTEGER_REGISTERS = 6,
    FLOAT_REGISTERS = 8,
    RAX_AT = 48,
    RDX_AT = 16,
};

struct x86_classes {
    bool is_in_memory;
    bool is_x87;
    bool is_integer[2];
    bool is_float[2];
};

static struct x86_classes classify(const struct ctype *type)
{
    if (type->size > 16 || type->is_indirect)
        return (struct x86_classes){.is_in_memory = true, .is_x87 = type->kind == CTYPE_COMPLEX};
    struct x86_classes classes = {0};
    g_autoptr(GArray) scalars = ctype_flatten(type);
    for (size_t i = 0; i < scalars->len; i++) {
        const struct scalar *scalar = &g_array_index(scalars, struct scalar, i);
        classes.is_x87 = scalar->is_float && scalar->size == 16 && (i == 0 || classes.is_x87);
        classes.is_in_memory |= (scalar->is_float && scalar->size == 16) ||
                                (!scalar->is_bit_field && scalar->offset % scalar->size != 0);
        for (uint64_t at = scalar->offset; at < MIN(scalar->offset + scalar->size, 16); at++)
            (scalar->is_float ? classes.is_float : classes.is_integer)[at / 8] = true;
    }
    for (size_t i = 0; i < 2; i++)
        classes.is_float[i] &= !classes.is_integer[i];
    return classes;
}

static void take_registers(struct call_layout *layout, const struct ctype *type,
                           const struct x86_classes *classes, struct value_place *place)
{
    for (uint64_t i = 0; i < 2 && 8 * i < type->size; i++) {
        place->size = 8 * i;
        uint64_t size = MIN(8, type->size - 8 * i);
        if (classes->is_float[i])
            place_add(place, CONTRAIL_FROM_FLOATS, 16ULL * layout->floats++, size);
        else if (classes->is_integer[i])
            place_add(place, CONTRAIL_FROM_INTEGERS, 8ULL * layout->integers++, size);
    }
}

static void place_result(struct call_layout *layout, const struct ctype *type,
                         struct value_place *place)
{
    struct x86_classes classes = classify(type);
    if (classes.is_x87) {
        place_add(place, CONTRAIL_FROM_X87, 0, type->size);
    } else if ((place->is_indirect = classes.is_in_memory)) {
        layout_take_words(layout, type, INTEGER_REGISTERS, place);
    } else {
        take_registers(&(struct call_layout){0}, type, &classes, place);
        for (struct value_part *part = place->parts; part < place->parts + place->count; part++)
            if (part->source == CONTRAIL_FROM_INTEGERS)
                part->at = part->at == 0 ? RAX_AT : RDX_AT;
    }
}

static void place_parameter(struct call_layout *layout, const struct ctype *type,
                            struct value_place *place)
{
    struct x86_classes classes = classify(type);
    if (!classes.is_in_memory &&
        layout->integers + classes.is_integer[0] + classes.is_integer[1] <= INTEGER_REGISTERS &&
        layout->floats + classes.is_float[0] + classes.is_float[1] <= FLOAT_REGISTERS) {
        take_registers(layout, type, &classes, place);
        return;
    }
    layout_align_stack(layout, type, MAX(type->alignment, 8));
    layout_take_words(layout, type, 0, place);
}

static bool place_register(const struct call_layout *layout G_GNUC_UNUSED, unsigned number,
                           unsigned size, struct value_place *place)
{
    static const unsigned integers[INTEGER_REGISTERS] = {5, 4, 1, 2, 8, 9};
    for (uint64_t i = 0; i < INTEGER_REGISTERS && size <= 8; i++)
        if (integers[i] == number)
            return place_add(place, CONTRAIL_FROM_INTEGERS, 8 * i, size), true;
    if (number - 17 >= FLOAT_REGISTERS || size > 16)
        return false;
    place_add(place, CONTRAIL_FROM_FLOATS, 16ULL * (number - 17), size);
    return true;
}

const struct processor processor_x86_64 = {
    .machine = EM_X86_64,
    .assembly = "x86_64.S",
    .max_alignment = 16,
    .interpret = interpret,
    .decode = decode,
    .place_result = place_result,
    .place_parameter = place_parameter,
    .place_register = place_register,
};
