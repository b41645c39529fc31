# Code that rewrites itself, with dflush, dinvalidate and iinvalidate.
        .text
        .globl _start
_start:
        lea s1, patched
        li s5, 0x100000
        move s24, 200
loop:
        load_32 s2, (s1)
        add_i s2, s2, 1024               # one more in the immediate
        store_32 s2, (s1)
        dflush s1
        membar
        iinvalidate s1
        membar
        call patched
        load_32 s7, (s5)
        add_i s25, s25, s7
        dinvalidate s5
        sub_i s24, s24, 1
        bnz s24, loop

print:
        li s1, 0xffff0048                # eight hex digits and a newline, then halt
        move s2, 8
digit:
        shr s3, s25, 28
        shl s25, s25, 4
        cmplt_u s4, s3, 10
        bnz s4, decimal
        add_i s3, s3, 39
decimal:
        add_i s3, s3, 48
        store_32 s3, (s1)
        sub_i s2, s2, 1
        bnz s2, digit
        move s3, 10
        store_32 s3, (s1)
        move s3, -1
        setcr s3, 20
halted:
        b halted

        .p2align 8
patched:
        add_i s25, s25, 1
        ret
