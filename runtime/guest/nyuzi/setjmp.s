# A buffer starts with s24-s27, gp, fp, sp, ra, and the address at which the vector registers follow.
# The C library of x86-64 has no room for those, and calls `_setjmp`, which leaves that address 0:
# the compiler keeps no vector register across such a call.

        .macro scalars operation
        \operation s24, 0(s0)
        \operation s25, 4(s0)
        \operation s26, 8(s0)
        \operation s27, 12(s0)
        \operation gp, 16(s0)
        \operation fp, 20(s0)
        \operation sp, 24(s0)
        \operation ra, 28(s0)
        .endm

        # With 32 lanes, no call keeps a vector register.
        .macro vectors operation
        .if __NYUZI_LANES__ <= 16
        \operation v26, 0(s3)
        \operation v27, 64(s3)
        \operation v28, 128(s3)
        \operation v29, 192(s3)
        \operation v30, 256(s3)
        \operation v31, 320(s3)
        .endif
        .endm

        .text
        .weak setjmp, _setjmp, __trilane_switch, __trilane_jump
_setjmp:
        move s3, 0
        b 1f
setjmp:
        add_i s3, s0, 36 + 63
        and s3, s3, -64
        vectors store_v
1:      store_32 s3, 32(s0)
        scalars store_32
        move s0, 0
        ret

# void __trilane_switch(uint32_t from, uint32_t to) fills the first buffer, and jumps to the second.
__trilane_switch:
        add_i s3, s0, 36 + 63
        and s3, s3, -64
        vectors store_v
        store_32 s3, 32(s0)
        scalars store_32
        move s0, s1

# void __trilane_jump(uint32_t buffer, int value)
__trilane_jump:
        load_32 s3, 32(s0)
        bz s3, 1f
        vectors load_v
1:      scalars load_32
        move s0, s1
        ret
