; The loop vectoriser, as the assembly that it leads to.

; run: x86 -O2
; A test of distance, whole vectors, and the scalar loop for the rest.
define void @add_one(ptr %to, ptr %from, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %old = load i32, ptr %source
  %new = add i32 %old, 1
  %place = getelementptr i32, ptr %to, i64 %i
  store i32 %new, ptr %place
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
;> add_one:
;> .Lblock0_0:
;>   lea rax, [rdx-4]
;>   mov rcx, 1152921504606846973
;>   cmp rax, rcx
;>   jae .Lblock0_19
;> .Lblock0_1:
;>   mov rax, rdi
;>   sub rax, rsi
;>   add rax, -1
;>   cmp rax, 63
;>   jb .Lblock0_19
;> .Lblock0_2:
;>   mov rax, rdx
;>   and rax, -16
;>   je .Lblock0_12
;> .Lblock0_3:
;>   lea rcx, [rax-16]
;>   vpbroadcastd ymm0, dword ptr [rip+.Lpool0]
;>   cmp rcx, 48
;>   jb .Lblock0_8
;> .Lblock0_4:
;>   xor r8d, r8d
;> .Lblock0_5:
;>   vpaddd ymm1, ymm0, ymmword ptr [rsi+r8*4]
;>   vpaddd ymm2, ymm0, ymmword ptr [rsi+r8*4+32]
;>   vmovups ymmword ptr [rdi+r8*4], ymm1
;>   vmovups ymmword ptr [rdi+r8*4+32], ymm2
;>   vpaddd ymm1, ymm0, ymmword ptr [rsi+r8*4+64]
;>   vpaddd ymm2, ymm0, ymmword ptr [rsi+r8*4+96]
;>   vmovups ymmword ptr [rdi+r8*4+64], ymm1
;>   vmovups ymmword ptr [rdi+r8*4+96], ymm2
;>   vpaddd ymm1, ymm0, ymmword ptr [rsi+r8*4+128]
;>   vpaddd ymm2, ymm0, ymmword ptr [rsi+r8*4+160]
;>   vmovups ymmword ptr [rdi+r8*4+128], ymm1
;>   vmovups ymmword ptr [rdi+r8*4+160], ymm2
;>   add r8, 48
;>   lea r9, [rcx-48]
;>   cmp rcx, 96
;>   jb .Lblock0_9
;> .Lblock0_6:
;>   mov rcx, r9
;>   jmp .Lblock0_5
;> .Lblock0_8:
;>   xor r8d, r8d
;> .Lblock0_9:
;>   vpaddd ymm1, ymm0, ymmword ptr [rsi+r8*4]
;>   vpaddd ymm2, ymm0, ymmword ptr [rsi+r8*4+32]
;>   vmovups ymmword ptr [rdi+r8*4], ymm1
;>   vmovups ymmword ptr [rdi+r8*4+32], ymm2
;>   add r8, 16
;>   cmp r8, rax
;>   jne .Lblock0_9
;>   jmp .Lblock0_13
;> .Lblock0_12:
;>   xor r8d, r8d
;> .Lblock0_13:
;>   and rdx, 15
;>   je .Lblock0_29
;> .Lblock0_14:
;>   vmovd xmm0, edx
;>   vpbroadcastd ymm0, xmm0
;>   vmovups ymm1, ymmword ptr [rip+.Lpool0+32]
;>   vpmaxud ymm2, ymm0, ymm1
;>   vpcmpeqd ymm1, ymm2, ymm1
;>   vpcmpeqd ymm2, ymm2, ymm2
;>   vpxor ymm1, ymm1, ymm2
;>   vmovups ymm3, ymmword ptr [rip+.Lpool0+64]
;>   vpmaxud ymm0, ymm0, ymm3
;>   vpcmpeqd ymm0, ymm0, ymm3
;>   vpxor ymm0, ymm0, ymm2
;>   mov rax, r8
;>   shl rax, 2
;>   vpmaskmovd ymm2, ymm1, ymmword ptr [rsi+r8*4]
;>   vpmaskmovd ymm3, ymm0, ymmword ptr [rsi+r8*4+32]
;>   vpbroadcastd ymm4, dword ptr [rip+.Lpool0]
;>   vpaddd ymm2, ymm2, ymm4
;>   vpaddd ymm3, ymm3, ymm4
;>   add rax, rdi
;>   vmovmskps ecx, ymm1
;>   vmovmskps edx, ymm0
;>   shl edx, 8
;>   or ecx, edx
;>   cmp ecx, 65535
;>   jne .Lblock0_16
;> .Lblock0_15:
;>   vmovups ymmword ptr [rax], ymm2
;>   vmovups ymmword ptr [rax+32], ymm3
;>   vzeroupper
;>   ret
;> .Lblock0_16:
;>   vpmaskmovd ymmword ptr [rax], ymm1, ymm2
;>   vpmaskmovd ymmword ptr [rax+32], ymm0, ymm3
;>   vzeroupper
;>   ret
;> .Lblock0_19:
;>   lea rax, [rdx-1]
;>   cmp rax, 3
;>   jb .Lblock0_24
;> .Lblock0_20:
;>   xor ecx, ecx
;> .Lblock0_21:
;>   mov r8d, dword ptr [rsi+rcx*4]
;>   add r8d, 1
;>   mov dword ptr [rdi+rcx*4], r8d
;>   mov r8d, dword ptr [rsi+rcx*4+4]
;>   add r8d, 1
;>   mov dword ptr [rdi+rcx*4+4], r8d
;>   mov r8d, dword ptr [rsi+rcx*4+8]
;>   add r8d, 1
;>   mov dword ptr [rdi+rcx*4+8], r8d
;>   add rcx, 3
;>   lea r8, [rax-3]
;>   cmp rax, 6
;>   jb .Lblock0_25
;> .Lblock0_22:
;>   mov rax, r8
;>   jmp .Lblock0_21
;> .Lblock0_24:
;>   xor ecx, ecx
;> .Lblock0_25:
;>   mov eax, dword ptr [rsi+rcx*4]
;>   add eax, 1
;>   mov dword ptr [rdi+rcx*4], eax
;>   add rcx, 1
;>   cmp rcx, rdx
;>   jne .Lblock0_25
;> .Lblock0_29:
;>   vzeroupper
;>   ret
;> .Lpool0:
;>   .byte 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0
;>   .byte 4, 0, 0, 0, 5, 0, 0, 0, 6, 0, 0, 0, 7, 0, 0, 0
;>   .byte 8, 0, 0, 0, 9, 0, 0, 0, 10, 0, 0, 0, 11, 0, 0, 0
;>   .byte 12, 0, 0, 0, 13, 0, 0, 0, 14, 0, 0, 0, 15, 0, 0, 0

; run: nyuzi -O2
; An aligned array needs no test, and the tail is masked.
@numbers = global [40 x i32] zeroinitializer, align 64
define i32 @total() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new, %loop ]
  %place = getelementptr i32, ptr @numbers, i32 %i
  %term = load i32, ptr %place
  %square = mul i32 %term, %term
  %new = add i32 %sum, %square
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, 40
  br i1 %more, label %loop, label %done
done:
  ret i32 %new
}
;> total:
;>   movehi s8, hi(numbers)
;>   movehi s9, hi(numbers)
;>   move s10, 255
;>   movehi s11, hi(.Lpool1)
;>   movehi s12, hi(.Lpool1+64)
;>   or s8, s8, lo(numbers)
;>   load_v v25, lo(numbers)(s9)
;>   or s11, s11, lo(.Lpool1)
;>   or s12, s12, lo(.Lpool1+64)
;>   load_v v24, 64(s8)
;>   load_v_mask v23, s10, 128(s8)
;>   mull_i v22, v25, v25
;>   load_v v25, (s11)
;>   load_v v21, (s12)
;>   mull_i v24, v24, v24
;>   mull_i v23, v23, v23
;>   movehi s13, hi(.Lpool1+128)
;>   or s13, s13, lo(.Lpool1+128)
;>   add_i v22, v22, v24
;>   load_v v20, (s13)
;>   add_i_mask v22, s10, v22, v23
;>   shuffle v25, v22, v25
;>   add_i v24, v22, v25
;>   shuffle v23, v24, v21
;>   add_i v22, v24, v23
;>   shuffle v25, v22, v20
;>   add_i v24, v22, v25
;>   getlane s8, v24, 1
;>   move v23, s8
;>   add_i v25, v24, v23
;>   getlane s0, v25, 0
;>   ret
;> .Lpool1:
;>   .byte 8, 0, 0, 0, 9, 0, 0, 0, 10, 0, 0, 0, 11, 0, 0, 0
;>   .byte 12, 0, 0, 0, 13, 0, 0, 0, 14, 0, 0, 0, 15, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 4, 0, 0, 0, 5, 0, 0, 0, 6, 0, 0, 0, 7, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 2, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;> numbers:
;>   .zero 160
