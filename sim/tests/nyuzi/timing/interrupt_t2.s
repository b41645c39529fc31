# The timer interrupts a loop of gathers, stores and long arithmetic, beside a second thread.
        .text
        .globl _start
_start:
        getcr s0, 0
        bnz s0, second
        move s1, 2
        setcr s1, 21
        lea s1, on_timer
        setcr s1, 1
        li s10, 0xffff0240
        move s11, 150
        store_32 s11, (s10)
        move s12, 2
        setcr s12, 15
        setcr s12, 14
        move s1, 5                       # supervisor, interrupts on
        setcr s1, 4
        li s5, 0x100000
        move v1, s5
        move s24, 300
loop:
        load_32 s7, (s5)
        mull_i s8, s24, s24
        add_i s25, s25, s8
        add_i s25, s25, s7
        load_gath v2, (v1)
        add_i v3, v3, v2
        sub_i s24, s24, 1
        bnz s24, loop
        move s1, 4
        setcr s1, 4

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

second:
        add_i s1, s1, 1
        mull_i s2, s1, s1
        b second

on_timer:
        add_i s11, s11, 1
        store_32 s11, (s10)
        setcr s12, 15
        eret
