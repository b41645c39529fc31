# void __trilane_copy_lines(uint32_t to, uint32_t from, uint32_t end)
#
# Fills the whole cache lines in to..end, at least one, from a source that starts within a line.
# Two lines of the source are merged and rotated by whole words, and then shifted by the odd bytes.
# A machine with fewer lanes than a line has words takes a vector at a time. One with more leaves
# the upper ones idle.

        .if __NYUZI_LANES__ < 16
        .set .Lbytes, 4 * __NYUZI_LANES__
        .else
        .set .Lbytes, 64
        .endif

        .macro transfer operation, vector, address
        .if __NYUZI_LANES__ > 16
        \operation\()_mask \vector, s8, \address
        .else
        \operation \vector, \address
        .endif
        .endm

        .text
        .weak __trilane_copy_lines
        .type __trilane_copy_lines, @function
__trilane_copy_lines:
        .if __NYUZI_LANES__ > 16
        li s8, 0xffff
        .endif
        lea s3, .Llanes
        transfer load_v, v0, (s3)
        shr s3, s1, 2
        and s3, s3, .Lbytes / 4 - 1
        add_i v0, v0, s3                # where each word's first byte is; `shuffle` wraps round
        add_i v1, v0, 1
        .if __NYUZI_LANES__ > 16
        and v0, v0, 15
        and v1, v1, 15
        .endif
        move s4, -1
        shl s4, s4, s3                  # the lanes that the earlier line gives
        shl s5, s4, 1
        shl s6, s1, 3
        xor s7, s6, 31                  # shifts take their count modulo 32
        and s1, s1, -.Lbytes
        transfer load_v, v2, (s1)
1:      transfer load_v, v3, .Lbytes(s1)
        add_i s1, s1, .Lbytes
        add_i s0, s0, .Lbytes
        move v4, v3
        move v5, v3
        move_mask v4, s4, v2
        move_mask v5, s5, v2
        move v2, v3
        shuffle v5, v5, v1
        shuffle v4, v4, v0
        cmplt_u s3, s0, s2
        shl v5, v5, s7
        shr v4, v4, s6
        shl v5, v5, 1
        or v4, v4, v5
        transfer store_v, v4, -.Lbytes(s0)
        bnz s3, 1b
        ret
        .size __trilane_copy_lines, . - __trilane_copy_lines

        .section .rodata
        .align 64
.Llanes:
        .long 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
