/* Added to GNU ld's own script, which in version 2.40 leaves the table of addresses outside RELRO on RISC-V. */
SECTIONS { .got : { *(.got.plt) *(.igot.plt) *(.got) *(.igot) } } INSERT BEFORE .dynamic;
