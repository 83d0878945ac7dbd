ENTRY(start)

MEMORY {
    RAM (rwx) : ORIGIN = 0x80000000, LENGTH = 1M
}

SECTIONS {
    .text : { KEEP(*(.text.start)) *(.text*) *(.rodata* .srodata*) } > RAM
    .note.gnu.build-id : { *(.note.gnu.build-id) } > RAM
    board_build_id = ADDR(.note.gnu.build-id) + 16;

    contrail_events : { KEEP(*(contrail_events)) } > RAM

    .data : ALIGN(4K) { *(.data* .sdata*) } > RAM
    .bss : ALIGN(8) { bss_start = .; *(.bss* .sbss*) . = ALIGN(8); bss_end = .; } > RAM
    stack_top = ORIGIN(RAM) + LENGTH(RAM);

    /* Used with CONTRAIL_DESCRIPTIONS_IN_ELF. It takes no room on the target. */
    contrail_descriptions 0 (INFO) : { KEEP(*(contrail_descriptions)) }
}
