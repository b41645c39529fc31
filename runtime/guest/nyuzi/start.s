# Where every hardware thread starts. The loader has zeroed .bss.

        .text
        .globl _start
        .type _start, @function
        .weak __trilane_main_with_arguments
_start:
        lea gp, _GLOBAL_OFFSET_TABLE_
        getcr s24, 0
        move s0, s24
        call __trilane_stack_top
        move sp, s0
        add_i s0, s24, 1
        call __trilane_stack_top
        lea s1, _end
        cmplt_i s2, s0, s1
        bz s2, 1f
        move s0, s1
1:      li s1, 0xffff0000
        store_32 s0, 0x31c(s1)          # the simulator faults when sp passes this
        bnz s24, .Lother_thread
        .if CHECKS_MACHINE
        call __trilane_check_machine
        .endif

        lea s24, __init_array_start
        lea s25, __init_array_end
2:      cmpeq_i s0, s24, s25
        bnz s0, 3f
        load_32 s0, (s24)
        add_i s24, s24, 4
        call s0
        b 2b
3:      lea s0, __trilane_main_with_arguments
        b .Lenter

.Lother_thread:
        lea s0, __trilane_thread_entry
        load_32 s0, (s0)
.Lenter:
        bz s0, 4f
        call s0                         # neither function returns
4:      move s1, 0
        move s2, 0
        call main
        call exit
        .size _start, . - _start
