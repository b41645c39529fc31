# Ends the program with a message, unless the machine has its lanes and units. The linking fills in
# the three words in capitals: a section's name, an instruction of each unit, and the text.

        .text
        .globl __trilane_check_machine
        .type __trilane_check_machine, @function
__trilane_check_machine:
        li s1, 0xffff0000
        load_32 s0, 0x30c(s1)           # all ones, unless this is the simulator, which has checked
        add_i s0, s0, 1
        bnz s0, 5f
        lea s1, .Lneeds
        cmpeq_i s0, v0, v0
        li s2, (1 << __NYUZI_LANES__) - 1
        xor s0, s0, s2
        bnz s0, 1f
        getcr s2, 1
        lea s0, 1f
        setcr s0, 1                     # a machine that lacks a unit traps
        PROBES
        setcr s2, 1
5:      ret

1:      li s2, 0xffff0000
2:      add_i s1, s1, 1
        load_u8 s0, (s1)
        bnz s0, 3f
        move s0, 10
3:      load_32 s3, 0x40(s2)
        and s3, s3, 1
        bz s3, 3b
        store_32 s0, 0x48(s2)
        xor s0, s0, 10
        bnz s0, 2b
        move s0, 1
        store_32 s0, 0x300(s2)
        move s0, -1
        setcr s0, 20
4:      b 4b
        .size __trilane_check_machine, . - __trilane_check_machine

        .section SECTION
        .balign 4
.Lneeds:
        .asciz "MESSAGE"
        .zero 4 * __NYUZI_LANES__       # what a probe may read
