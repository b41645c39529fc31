; run: x86

define float @copy_sign(float %a, float %b) {
  %1 = call float @llvm.copysign.f32(float %a, float %b)
  ret float %1
}
;> copy_sign:
;> .Lblock0_0:
;>   vmovss xmm2, dword ptr [rip+.Lpool0]
;>   vandnps xmm0, xmm2, xmm0
;>   vandps xmm1, xmm2, xmm1
;>   vorps xmm0, xmm0, xmm1
;>   ret
;> .Lpool0:
;>   .byte 0, 0, 0, 128

define <8 x i32> @divide_as_doubles(<8 x i32> %a, <8 x i32> %b) {
  %1 = sdiv <8 x i32> %a, %b
  ret <8 x i32> %1
}
;> divide_as_doubles:
;> .Lblock0_0:
;>   vcvtdq2pd ymm2, xmm0
;>   vcvtdq2pd ymm3, xmm1
;>   vdivpd ymm2, ymm2, ymm3
;>   vcvttpd2dq xmm2, ymm2
;>   vextracti128 xmm0, ymm0, 1
;>   vextracti128 xmm1, ymm1, 1
;>   vcvtdq2pd ymm0, xmm0
;>   vcvtdq2pd ymm1, xmm1
;>   vdivpd ymm0, ymm0, ymm1
;>   vcvttpd2dq xmm0, ymm0
;>   vinserti128 ymm0, ymm2, xmm0, 1
;>   ret

define <8 x i32> @divide_as_doubles(<8 x i32> %a, <8 x i32> %b) {
  %1 = srem <8 x i32> %a, %b
  ret <8 x i32> %1
}
;> divide_as_doubles:
;> .Lblock0_0:
;>   vcvtdq2pd ymm2, xmm0
;>   vcvtdq2pd ymm3, xmm1
;>   vdivpd ymm2, ymm2, ymm3
;>   vcvttpd2dq xmm2, ymm2
;>   vextracti128 xmm3, ymm0, 1
;>   vextracti128 xmm4, ymm1, 1
;>   vcvtdq2pd ymm3, xmm3
;>   vcvtdq2pd ymm4, xmm4
;>   vdivpd ymm3, ymm3, ymm4
;>   vcvttpd2dq xmm3, ymm3
;>   vinserti128 ymm2, ymm2, xmm3, 1
;>   vpmulld ymm1, ymm2, ymm1
;>   vpsubd ymm0, ymm0, ymm1
;>   ret

define i32 @double(i32 %a) {
  %1 = shl i32 %a, 1
  %2 = ashr i32 %1, 31
  ret i32 %2
}
;> double:
;> .Lblock0_0:
;>   lea eax, [rdi+rdi*1]
;>   sar eax, 31
;>   ret

define float @fabs(float %a) {
  %1 = call float @llvm.fabs.f32(float %a)
  ret float %1
}
;> fabs:
;> .Lblock0_0:
;>   vmovss xmm1, dword ptr [rip+.Lpool0]
;>   vandnps xmm0, xmm1, xmm0
;>   ret
;> .Lpool0:
;>   .byte 0, 0, 0, 128

define float @float_add(float %a, ptr %b) {
  %1 = load float, ptr %b, align 4
  %2 = fadd float %a, %1
  ret float %2
}
;> float_add:
;> .Lblock0_0:
;>   vaddss xmm0, xmm0, dword ptr [rdi]
;>   ret

define float @float_add(float %a, float %b) {
  %1 = fadd float %a, %b
  ret float %1
}
;> float_add:
;> .Lblock0_0:
;>   vaddss xmm0, xmm0, xmm1
;>   ret

define float @float_divide(float %a, ptr %b) {
  %1 = load float, ptr %b, align 4
  %2 = fdiv float %a, %1
  ret float %2
}
;> float_divide:
;> .Lblock0_0:
;>   vdivss xmm0, xmm0, dword ptr [rdi]
;>   ret

define float @float_divide(float %a, float %b) {
  %1 = fdiv float %a, %b
  ret float %1
}
;> float_divide:
;> .Lblock0_0:
;>   vdivss xmm0, xmm0, xmm1
;>   ret

define float @float_multiply(float %a, ptr %b) {
  %1 = load float, ptr %b, align 4
  %2 = fmul float %a, %1
  ret float %2
}
;> float_multiply:
;> .Lblock0_0:
;>   vmulss xmm0, xmm0, dword ptr [rdi]
;>   ret

define float @float_multiply(float %a, float %b) {
  %1 = fmul float %a, %b
  ret float %1
}
;> float_multiply:
;> .Lblock0_0:
;>   vmulss xmm0, xmm0, xmm1
;>   ret

define float @float_subtract(float %a, ptr %b) {
  %1 = load float, ptr %b, align 4
  %2 = fsub float %a, %1
  ret float %2
}
;> float_subtract:
;> .Lblock0_0:
;>   vsubss xmm0, xmm0, dword ptr [rdi]
;>   ret

define float @float_subtract(float %a, float %b) {
  %1 = fsub float %a, %b
  ret float %1
}
;> float_subtract:
;> .Lblock0_0:
;>   vsubss xmm0, xmm0, xmm1
;>   ret

define float @fused_multiply_add(float %a, ptr %b, float %c) {
  %1 = load float, ptr %b, align 4
  %2 = call float @llvm.fma.f32(float %a, float %1, float %c)
  ret float %2
}
;> fused_multiply_add:
;> .Lblock0_0:
;>   vfmadd231ss xmm1, xmm0, dword ptr [rdi]
;>   vmovaps xmm0, xmm1
;>   ret

define float @fused_multiply_add(float %a, float %b, float %c) {
  %1 = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %1
}
;> fused_multiply_add:
;> .Lblock0_0:
;>   vfmadd231ss xmm2, xmm0, xmm1
;>   vmovaps xmm0, xmm2
;>   ret

define float @minnum_or_maxnum(float %a, float %b) {
  %1 = call float @llvm.maxnum.f32(float %a, float %b)
  ret float %1
}
;> minnum_or_maxnum:
;> .Lblock0_0:
;>   vmaxss xmm2, xmm1, xmm0
;>   vcmpss xmm0, xmm0, xmm0, 3
;>   vblendvps xmm0, xmm2, xmm1, xmm0
;>   ret

define float @minnum_or_maxnum(float %a, float %b) {
  %1 = call float @llvm.minnum.f32(float %a, float %b)
  ret float %1
}
;> minnum_or_maxnum:
;> .Lblock0_0:
;>   vminss xmm2, xmm1, xmm0
;>   vcmpss xmm0, xmm0, xmm0, 3
;>   vblendvps xmm0, xmm2, xmm1, xmm0
;>   ret

define float @negate(float %a) {
  %1 = fneg float %a
  ret float %1
}
;> negate:
;> .Lblock0_0:
;>   vmovss xmm1, dword ptr [rip+.Lpool0]
;>   vxorps xmm0, xmm1, xmm0
;>   ret
;> .Lpool0:
;>   .byte 0, 0, 0, 128

define float @round(float %a) {
  %1 = call float @llvm.ceil.f32(float %a)
  ret float %1
}
;> round:
;> .Lblock0_0:
;>   vroundss xmm0, xmm0, xmm0, 10
;>   ret

define float @round(float %a) {
  %1 = call float @llvm.floor.f32(float %a)
  ret float %1
}
;> round:
;> .Lblock0_0:
;>   vroundss xmm0, xmm0, xmm0, 9
;>   ret

define float @round(float %a) {
  %1 = call float @llvm.roundeven.f32(float %a)
  ret float %1
}
;> round:
;> .Lblock0_0:
;>   vroundss xmm0, xmm0, xmm0, 8
;>   ret

define float @round(float %a) {
  %1 = call float @llvm.trunc.f32(float %a)
  ret float %1
}
;> round:
;> .Lblock0_0:
;>   vroundss xmm0, xmm0, xmm0, 11
;>   ret

define float @round_half_away(float %a) {
  %1 = call float @llvm.round.f32(float %a)
  ret float %1
}
;> round_half_away:
;> .Lblock0_0:
;>   vmovss xmm1, dword ptr [rip+.Lpool0]
;>   vmovss xmm2, dword ptr [rip+.Lpool0+4]
;>   vandps xmm2, xmm2, xmm0
;>   vorps xmm1, xmm1, xmm2
;>   vaddss xmm0, xmm0, xmm1
;>   vroundss xmm0, xmm0, xmm0, 11
;>   ret
;> .Lpool0:
;>   .byte 255, 255, 255, 62, 0, 0, 0, 128

define float @square_root(float %a) {
  %1 = call float @llvm.sqrt.f32(float %a)
  ret float %1
}
;> square_root:
;> .Lblock0_0:
;>   vsqrtss xmm0, xmm0, xmm0
;>   ret

define <8 x i32> @vector_double(<8 x i32> %a) {
  %1 = shl <8 x i32> %a, splat (i32 1)
  ret <8 x i32> %1
}
;> vector_double:
;> .Lblock0_0:
;>   vpaddd ymm0, ymm0, ymm0
;>   ret
