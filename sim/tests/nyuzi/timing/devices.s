# Waits for the loopback UART, for the SPI port and for the timer's line.
        .text
        .globl _start
_start:
        li s10, 0xffff0000
        move s1, 3
        store_32 s1, 0x14c(s10)
        store_32 s1, 0xd0(s10)
        move s12, 2
        setcr s12, 14
        move s24, 40
loop:
        load_32 s1, 0x140(s10)
        and s1, s1, 1
        bz s1, loop
        store_32 s24, 0x148(s10)
receive:
        load_32 s1, 0x140(s10)
        and s1, s1, 2
        bz s1, receive
        load_32 s1, 0x144(s10)
        add_i s25, s25, s1
        move s1, 255
        store_32 s1, 0xc0(s10)
exchange:
        load_32 s1, 0xc8(s10)
        and s1, s1, 1
        bz s1, exchange
        add_i s1, s24, 50
        store_32 s1, 0x240(s10)
        setcr s12, 15
count_down:
        getcr s1, 16
        bz s1, count_down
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
