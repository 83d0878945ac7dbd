MEMORY {
    ROM (rx) : ORIGIN = 0, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > ROM
    .ARM.exidx : { *(.ARM.exidx*) } > ROM
    .note.gnu.build-id : { *(.note.gnu.build-id) } > ROM
    board_build_id = ADDR(.note.gnu.build-id) + 16;

    contrail_events : { KEEP(*(contrail_events)) } > ROM

    .data : ALIGN(8) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > ROM
    data_image = LOADADDR(.data);
    .bss : { *(.bss*) . = ALIGN(4); bss_end = .; } > RAM
    .noinit (NOLOAD) : { *(.noinit*) } > RAM /* For CONTRAIL_NOINIT. */
    stack_top = ORIGIN(RAM) + LENGTH(RAM);

    /* Used with CONTRAIL_DESCRIPTIONS_IN_ELF. It takes no room on the target. */
    contrail_descriptions 0 (INFO) : { KEEP(*(contrail_descriptions)) }
}
