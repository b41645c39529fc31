; run: x86

define <8 x i32> @blend(<8 x i1> %a, <8 x i32> %b, <8 x i32> %c) {
  %1 = xor <8 x i1> %a, splat (i1 true)
  %2 = select <8 x i1> %1, <8 x i32> %b, <8 x i32> %c
  ret <8 x i32> %2
}
;> blend:
;> .Lblock0_0:
;>   vblendvps ymm0, ymm1, ymm2, ymm0
;>   ret

define <8 x i32> @blend(<8 x i1> %a, <8 x i32> %b) {
  %1 = select <8 x i1> %a, <8 x i32> splat (i32 7), <8 x i32> %b
  ret <8 x i32> %1
}
;> blend:
;> .Lblock0_0:
;>   vpbroadcastd ymm2, dword ptr [rip+.Lpool0]
;>   vblendvps ymm0, ymm1, ymm2, ymm0
;>   ret
;> .Lpool0:
;>   .byte 7, 0, 0, 0

define float @blend_by_bit(i1 %a, float %b, float %c) {
  %1 = select i1 %a, float %b, float %c
  ret float %1
}
;> blend_by_bit:
;> .Lblock0_0:
;>   xor eax, eax
;>   test edi, 1
;>   setne al
;>   rorx eax, eax, 1
;>   vmovd xmm2, eax
;>   vblendvps xmm0, xmm1, xmm0, xmm2
;>   ret

define i32 @cmov(float %a, float %b, i32 %c, i32 %d) {
  %1 = fcmp une float %a, %b
  %2 = select i1 %1, i32 %c, i32 %d
  ret i32 %2
}
;> cmov:
;> .Lblock0_0:
;>   vcmpss xmm0, xmm0, xmm1, 4
;>   vmovd eax, xmm0
;>   test eax, eax
;>   cmovne esi, edi
;>   mov rax, rsi
;>   ret

define i32 @cmov(i1 %a, i32 %b, i32 %c) {
  %1 = select i1 %a, i32 %b, i32 %c
  ret i32 %1
}
;> cmov:
;> .Lblock0_0:
;>   mov rax, rdx
;>   test edi, 1
;>   cmovne eax, esi
;>   ret

define i32 @cmov(i32 %a, i32 %b, i32 %c, i32 %d) {
  %1 = and i32 %a, %b
  %2 = icmp slt i32 %1, 0
  %3 = select i1 %2, i32 %c, i32 %d
  ret i32 %3
}
;> cmov:
;> .Lblock0_0:
;>   mov rax, rcx
;>   test edi, esi
;>   cmovl eax, edx
;>   ret

define i32 @cmov(i32 %a, i32 %b, i32 %c) {
  %1 = icmp uge i32 %a, 7
  %2 = select i1 %1, i32 %b, i32 %c
  ret i32 %2
}
;> cmov:
;> .Lblock0_0:
;>   mov rax, rdx
;>   cmp edi, 7
;>   cmovae eax, esi
;>   ret

define i32 @cmov(i32 %a, i32 %b, i32 %c, i32 %d) {
  %1 = icmp ult i32 %a, %b
  %2 = select i1 %1, i32 %c, i32 %d
  ret i32 %2
}
;> cmov:
;> .Lblock0_0:
;>   mov rax, rcx
;>   cmp edi, esi
;>   cmovb eax, edx
;>   ret

define i32 @cmov(i32 %a, i32 %b, i32 %c, i32 %d) {
  %1 = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %2 = extractvalue { i32, i1 } %1, 1
  %3 = select i1 %2, i32 %c, i32 %d
  ret i32 %3
}
;> cmov:
;> .Lblock0_0:
;>   mov rax, rcx
;>   mov rcx, rdi
;>   add ecx, esi
;>   cmovo eax, edx
;>   ret

define i32 @cmov(i32 %a, i32 %b, i32 %c, i32 %d) {
  %1 = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %a, i32 %b)
  %2 = extractvalue { i32, i1 } %1, 1
  %3 = select i1 %2, i32 %c, i32 %d
  ret i32 %3
}
;> cmov:
;> .Lblock0_0:
;>   mov rax, rcx
;>   mov rcx, rdi
;>   imul ecx, esi
;>   cmovo eax, edx
;>   ret

define i32 @cmov(i32 %a, i32 %b, i32 %c, i32 %d) {
  %1 = call { i32, i1 } @llvm.ssub.with.overflow.i32(i32 %a, i32 %b)
  %2 = extractvalue { i32, i1 } %1, 1
  %3 = select i1 %2, i32 %c, i32 %d
  ret i32 %3
}
;> cmov:
;> .Lblock0_0:
;>   mov rax, rcx
;>   cmp edi, esi
;>   cmovo eax, edx
;>   ret

define i32 @cmov_on_register(i1 %a, i1 %b, i32 %c, i32 %d) {
  %1 = xor i1 %a, %b
  %2 = select i1 %1, i32 %c, i32 %d
  ret i32 %2
}
;> cmov_on_register:
;> .Lblock0_0:
;>   xor r8d, r8d
;>   test edi, 1
;>   setne r8b
;>   xor eax, eax
;>   test esi, 1
;>   setne al
;>   xor r8d, eax
;>   test r8d, r8d
;>   cmovne ecx, edx
;>   mov rax, rcx
;>   ret

define float @compare_and_blend(float %a, float %b, float %c, float %d) {
  %1 = fcmp oeq float %a, %b
  %2 = select i1 %1, float %c, float %d
  ret float %2
}
;> compare_and_blend:
;> .Lblock0_0:
;>   vcmpss xmm0, xmm0, xmm1, 0
;>   vblendvps xmm0, xmm3, xmm2, xmm0
;>   ret

define float @float_max(float %a, float %b) {
  %1 = fcmp ogt float %a, %b
  %2 = select i1 %1, float %a, float %b
  ret float %2
}
;> float_max:
;> .Lblock0_0:
;>   vmaxss xmm0, xmm0, xmm1
;>   ret

define float @float_min(float %a, float %b) {
  %1 = fcmp olt float %a, %b
  %2 = select i1 %1, float %a, float %b
  ret float %2
}
;> float_min:
;> .Lblock0_0:
;>   vminss xmm0, xmm0, xmm1
;>   ret

define <8 x i32> @keep_lanes(<8 x i1> %a, <8 x i32> %b) {
  %1 = select <8 x i1> %a, <8 x i32> splat (i32 0), <8 x i32> %b
  ret <8 x i32> %1
}
;> keep_lanes:
;> .Lblock0_0:
;>   vpandn ymm0, ymm0, ymm1
;>   ret

define <4 x float> @keep_lanes(<4 x i1> %a, <4 x float> %b) {
  %1 = select <4 x i1> %a, <4 x float> %b, <4 x float> splat (float 0.0)
  ret <4 x float> %1
}
;> keep_lanes:
;> .Lblock0_0:
;>   vpand xmm0, xmm0, xmm1
;>   ret

define <8 x i32> @vector_compare_and_blend(<8 x float> %a, <8 x float> %b, <8 x i32> %c, <8 x i32> %d) {
  %1 = fcmp uge <8 x float> %a, %b
  %2 = select <8 x i1> %1, <8 x i32> %c, <8 x i32> %d
  ret <8 x i32> %2
}
;> vector_compare_and_blend:
;> .Lblock0_0:
;>   vcmpps ymm0, ymm0, ymm1, 21
;>   vblendvps ymm0, ymm3, ymm2, ymm0
;>   ret

define <8 x i32> @vector_compare_and_blend(<8 x i32> %a, <8 x i32> %b, <8 x i32> %c, <8 x i32> %d) {
  %1 = icmp sgt <8 x i32> %a, %b
  %2 = select <8 x i1> %1, <8 x i32> %c, <8 x i32> %d
  ret <8 x i32> %2
}
;> vector_compare_and_blend:
;> .Lblock0_0:
;>   vpcmpgtd ymm0, ymm0, ymm1
;>   vblendvps ymm0, ymm3, ymm2, ymm0
;>   ret

define <8 x i32> @vector_min_or_max(<8 x i32> %a) {
  %1 = icmp sgt <8 x i32> %a, %a
  %2 = select <8 x i1> %1, <8 x i32> %a, <8 x i32> %a
  ret <8 x i32> %2
}
;> vector_min_or_max:
;> .Lblock0_0:
;>   vpminsd ymm0, ymm0, ymm0
;>   ret

define <8 x i32> @splat_condition(<8 x i32> %a, <8 x i32> %b, i32 %x) {
  %holds = icmp eq i32 %x, 7
  %chosen = select i1 %holds, <8 x i32> %a, <8 x i32> %b
  ret <8 x i32> %chosen
}
;> splat_condition:
;> .Lblock0_0:
;>   xor eax, eax
;>   cmp edi, 7
;>   sete al
;>   neg eax
;>   vmovd xmm2, eax
;>   vpbroadcastd ymm2, xmm2
;>   vblendvps ymm0, ymm1, ymm0, ymm2
;>   ret
