/* Code and then constants, from address 0, with no gap between them. */
ENTRY(_start)
SECTIONS {
    .text : { *(.text*) *(.rodata*) }
}
