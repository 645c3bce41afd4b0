/* Added to GNU ld's own script, which in version 2.40 leaves the global offset table outside RELRO on RISC-V,
   so that it stays writable even with -z relro -z now. */
SECTIONS { .got : { *(.got.plt) *(.igot.plt) *(.got) *(.igot) } } INSERT BEFORE .dynamic;
