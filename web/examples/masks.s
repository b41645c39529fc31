# The absolute values of 16 numbers at once.
# Step with the arrow keys, and watch the mask.
        .text
        .globl main
main:   lea s1, numbers
        load_v v0, (s1)
        # A bit for each negative lane.
        cmplt_i s2, v0, 0
        move v1, 0
        # Only those lanes change.
        sub_i_mask v0, s2, v1, v0
        store_v v0, (s1)
        move s0, 0
        ret

        .data
        .p2align 6
numbers:
        .long 3, -1, 4, -1, 5, -9, 2, 6
        .long -5, 3, 5, -8, 9, 7, -9, 3
