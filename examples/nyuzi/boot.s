# A whole program with no library: prints a line on the console, and stops every thread.
        .globl _start
_start: li s1, 0xffff0040           # the console's status; its output is 8 bytes on
        lea s2, greeting
next:   load_u8 s3, (s2)
        bz s3, done
busy:   load_32 s4, (s1)
        and s4, s4, 1
        bz s4, busy
        store_32 s3, 8(s1)
        add_i s2, s2, 1
        b next
done:   move s0, -1
        setcr s0, 20

        .section .rodata
greeting: .asciz "booted\n"
