#include "link/processor.h"

static const struct processor others[] = {
    {EM_386, 4, .call_relocations = {R_386_PC32, R_386_PLT32}},
    {EM_68K, 2, .call_relocations = {R_68K_PLT32}},
    {EM_AARCH64, 16, .call_relocations = {R_AARCH64_CALL26, R_AARCH64_JUMP26}},
    {EM_MIPS, 16, true, .call_relocations = {R_MIPS_26, R_MIPS_CALL16, R_MIPS_JALR}},
    {EM_PPC, 16, true, .call_relocations = {R_PPC_REL24, R_PPC_PLTREL24, R_PPC_LOCAL24PC}},
    {EM_PPC64, 16, true, .call_relocations = {R_PPC64_REL24}},
    {EM_S390, 8, true, .call_relocations = {R_390_PLT32DBL}},
    {EM_SPARC, 8, .call_relocations = {R_SPARC_WDISP30, R_SPARC_WPLT30}},
    {EM_SPARC32PLUS, 8, .call_relocations = {R_SPARC_WDISP30, R_SPARC_WPLT30}},
    {EM_SPARCV9, 16, .call_relocations = {R_SPARC_WDISP30, R_SPARC_WPLT30}},
    {EM_ALTERA_NIOS2, 4, true, .call_relocations = {R_NIOS2_CALL26}},
    {EM_MICROBLAZE, 4, true, .call_relocations = {R_MICROBLAZE_64_PCREL}},
    {EM_OPENRISC, 4, true, .call_relocations = {R_OR1K_INSN_REL_26}},
};

const struct processor *processor_find(const GElf_Ehdr *header)
{
    static const struct processor unknown = {.max_alignment = 8};
    static const struct processor *const with_shims[] = {&processor_x86_64, &processor_arm,
                                                         &processor_riscv};
    for (size_t i = 0; i < G_N_ELEMENTS(with_shims); i++)
        if (with_shims[i]->machine == header->e_machine)
            return with_shims[i];
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (others[i].machine == header->e_machine)
            return &others[i];
    return &unknown;
}

struct relocation_meaning processor_interpret(const struct processor *processor,
                                              const struct relocation *relocation,
                                              const struct code *code)
{
    if (processor->interpret)
        return processor->interpret(relocation, code);
    for (const unsigned *type = processor->call_relocations; *type && code->is_executable; type++)
        if (*type == relocation->type)
            return (struct relocation_meaning){.use = USE_CALL};
    return (struct relocation_meaning){.use = USE_ADDRESS};
}
