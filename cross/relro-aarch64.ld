/* Added to GNU ld's own script. RELRO must end on a page boundary, which on 64-bit Arm is a multiple of 64 KiB, and ld
   gets there by padding the file. This pads the memory instead, as lld does: the data follows the code in the file, and
   each part lies one page further on in memory. The 256 bytes are for the notes that later versions of ld put last. */
SECTIONS { read_only_end = . + 256; } INSERT AFTER .eh_frame;
SECTIONS { .dynamic ALIGN(read_only_end, 16) + CONSTANT(MAXPAGESIZE) : { *(.dynamic) } } INSERT BEFORE .init_array;
SECTIONS { .relro_padding (NOLOAD) : { . = ALIGN(CONSTANT(MAXPAGESIZE)); } } INSERT AFTER .got;
SECTIONS { .data ALIGN(ADDR(.relro_padding), 16) + CONSTANT(MAXPAGESIZE) : { *(.data .data.*) } } INSERT BEFORE .data1;
