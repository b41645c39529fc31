# uint32_t __trilane_stack_top(uint32_t thread), which needs no stack.
#
# Stacks lie back to back from the end of memory, thread 0's first, and the heap ends below the
# last. Unless the driver sets their sizes, thread 0 has 1/16 of memory, and each other has 1/128,
# or less so that all fit in a quarter.

        .text
        .weak __trilane_stack_top, __trilane_stack_bytes, __trilane_worker_stack_bytes
        .type __trilane_stack_top, @function
__trilane_stack_top:
        li s1, 0xffff0000
        move s2, s0
        load_32 s0, 0x30c(s1)           # the size of memory, or all ones on hardware
        add_i s3, s0, 1
        bnz s3, 1f
        li s0, 0x1000000
1:      bz s2, .Ldone

        shr s3, s0, 4
        lea s4, __trilane_stack_bytes
        bz s4, 2f
        load_32 s3, (s4)
2:      sub_i s2, s2, 1
        bz s2, 5f

        load_32 s4, 0x304(s1)           # the number of threads
        shr s5, s0, 7
3:      cmple_i s1, s4, 32
        bnz s1, 4f
        shr s4, s4, 1
        shr s5, s5, 1
        b 3b
4:      and s5, s5, -64
        or s5, s5, 0x440                # the stacks then start in different cache sets
        lea s4, __trilane_worker_stack_bytes
        bz s4, 6f
        load_32 s5, (s4)
6:      mull_i s5, s5, s2
        add_i s3, s3, s5
5:      sub_i s0, s0, s3
.Ldone:
        ret
        .size __trilane_stack_top, . - __trilane_stack_top
