; run: x86

define i64 @already_extended(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = zext i32 %1 to i64
  ret i64 %2
}
;> already_extended:
;> .Lblock0_0:
;>   mov eax, dword ptr [rdi]
;>   ret

define i32 @bit_to_integer(i1 %a) {
  %1 = zext i1 %a to i32
  ret i32 %1
}
;> bit_to_integer:
;> .Lblock0_0:
;>   xor eax, eax
;>   test edi, 1
;>   setne al
;>   ret

define <8 x i32> @bitcast(<8 x float> %a) {
  %1 = bitcast <8 x float> %a to <8 x i32>
  ret <8 x i32> %1
}
;> bitcast:
;> .Lblock0_0:
;>   ret

define double @change_precision(float %a) {
  %1 = fpext float %a to double
  ret double %1
}
;> change_precision:
;> .Lblock0_0:
;>   vcvtss2sd xmm0, xmm0, xmm0
;>   ret

define float @change_precision(double %a) {
  %1 = fptrunc double %a to float
  ret float %1
}
;> change_precision:
;> .Lblock0_0:
;>   vcvtsd2ss xmm0, xmm0, xmm0
;>   ret

define <4 x double> @convert_lanes(ptr %a) {
  %1 = load <4 x float>, ptr %a, align 4
  %2 = fpext <4 x float> %1 to <4 x double>
  ret <4 x double> %2
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvtps2pd ymm0, xmmword ptr [rdi]
;>   ret

define <4 x double> @convert_lanes(<4 x float> %a) {
  %1 = fpext <4 x float> %a to <4 x double>
  ret <4 x double> %1
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvtps2pd ymm0, xmm0
;>   ret

define <8 x i32> @convert_lanes(ptr %a) {
  %1 = load <8 x float>, ptr %a, align 4
  %2 = fptosi <8 x float> %1 to <8 x i32>
  ret <8 x i32> %2
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvttps2dq ymm0, ymmword ptr [rdi]
;>   ret

define <4 x i32> @convert_lanes(ptr %a) {
  %1 = load <4 x double>, ptr %a, align 8
  %2 = fptosi <4 x double> %1 to <4 x i32>
  ret <4 x i32> %2
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvttpd2dq xmm0, ymmword ptr [rdi]
;>   vzeroupper
;>   ret

define <8 x i32> @convert_lanes(<8 x float> %a) {
  %1 = fptosi <8 x float> %a to <8 x i32>
  ret <8 x i32> %1
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvttps2dq ymm0, ymm0
;>   ret

define <4 x i32> @convert_lanes(<4 x double> %a) {
  %1 = fptosi <4 x double> %a to <4 x i32>
  ret <4 x i32> %1
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvttpd2dq xmm0, ymm0
;>   vzeroupper
;>   ret

define <4 x float> @convert_lanes(ptr %a) {
  %1 = load <4 x double>, ptr %a, align 8
  %2 = fptrunc <4 x double> %1 to <4 x float>
  ret <4 x float> %2
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvtpd2ps xmm0, ymmword ptr [rdi]
;>   vzeroupper
;>   ret

define <4 x float> @convert_lanes(<4 x double> %a) {
  %1 = fptrunc <4 x double> %a to <4 x float>
  ret <4 x float> %1
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvtpd2ps xmm0, ymm0
;>   vzeroupper
;>   ret

define <4 x i64> @convert_lanes(ptr %a) {
  %1 = load <4 x i32>, ptr %a, align 4
  %2 = sext <4 x i32> %1 to <4 x i64>
  ret <4 x i64> %2
}
;> convert_lanes:
;> .Lblock0_0:
;>   vpmovsxdq ymm0, xmmword ptr [rdi]
;>   ret

define <8 x float> @convert_lanes(ptr %a) {
  %1 = load <8 x i32>, ptr %a, align 4
  %2 = sitofp <8 x i32> %1 to <8 x float>
  ret <8 x float> %2
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvtdq2ps ymm0, ymmword ptr [rdi]
;>   ret

define <4 x double> @convert_lanes(ptr %a) {
  %1 = load <4 x i32>, ptr %a, align 4
  %2 = sitofp <4 x i32> %1 to <4 x double>
  ret <4 x double> %2
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvtdq2pd ymm0, xmmword ptr [rdi]
;>   ret

define <8 x float> @convert_lanes(<8 x i32> %a) {
  %1 = sitofp <8 x i32> %a to <8 x float>
  ret <8 x float> %1
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvtdq2ps ymm0, ymm0
;>   ret

define <4 x double> @convert_lanes(<4 x i32> %a) {
  %1 = sitofp <4 x i32> %a to <4 x double>
  ret <4 x double> %1
}
;> convert_lanes:
;> .Lblock0_0:
;>   vcvtdq2pd ymm0, xmm0
;>   ret

define <4 x i64> @convert_lanes(ptr %a) {
  %1 = load <4 x i32>, ptr %a, align 4
  %2 = zext <4 x i32> %1 to <4 x i64>
  ret <4 x i64> %2
}
;> convert_lanes:
;> .Lblock0_0:
;>   vpmovzxdq ymm0, xmmword ptr [rdi]
;>   ret

define <8 x i32> @convert_lanes(<8 x i32> %a, <8 x i32> %b) {
  %1 = zext <8 x i32> %a to <8 x i64>
  %2 = zext <8 x i32> %b to <8 x i64>
  %3 = mul <8 x i64> %1, %2
  %4 = lshr <8 x i64> %3, splat (i64 32)
  %5 = trunc <8 x i64> %4 to <8 x i32>
  ret <8 x i32> %5
}
;> convert_lanes:
;> .Lblock0_0:
;>   vmovaps ymm2, ymm0
;>   vpmovzxdq ymm2, xmm2
;>   vpermq ymm0, ymm0, 14
;>   vpmovzxdq ymm0, xmm0
;>   vmovaps ymm3, ymm1
;>   vpmovzxdq ymm3, xmm3
;>   vpermq ymm1, ymm1, 14
;>   vpmovzxdq ymm1, xmm1
;>   vpmuludq ymm2, ymm2, ymm3
;>   vpmuludq ymm0, ymm0, ymm1
;>   vpsrlq ymm1, ymm2, 32
;>   vpsrlq ymm0, ymm0, 32
;>   vextracti128 xmm2, ymm1, 1
;>   vshufps xmm1, xmm1, xmm2, 136
;>   vextracti128 xmm2, ymm0, 1
;>   vshufps xmm0, xmm0, xmm2, 136
;>   vinserti128 ymm0, ymm1, xmm0, 1
;>   ret

define i64 @extend(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = sext i32 %1 to i64
  ret i64 %2
}
;> extend:
;> .Lblock0_0:
;>   movsxd rax, dword ptr [rdi]
;>   ret

define i32 @extend(i32 %a) {
  %1 = sext i32 %a to i64
  %2 = sext i32 7 to i64
  %3 = mul i64 %1, %2
  %4 = lshr i64 %3, 32
  %5 = trunc i64 %4 to i32
  ret i32 %5
}
;> extend:
;> .Lblock0_0:
;>   movsxd rax, edi
;>   mov ecx, 7
;>   movsxd rcx, ecx
;>   imul rax, rcx
;>   shr rax, 32
;>   ret

define i32 @float_to_integer(float %a) {
  %1 = fptosi float %a to i32
  ret i32 %1
}
;> float_to_integer:
;> .Lblock0_0:
;>   vcvttss2si eax, xmm0
;>   ret

define float @integer_to_float(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = sitofp i32 %1 to float
  ret float %2
}
;> integer_to_float:
;> .Lblock0_0:
;>   vxorps xmm0, xmm0, xmm0
;>   vcvtsi2ss xmm0, xmm0, dword ptr [rdi]
;>   ret

define float @integer_to_float(i32 %a) {
  %1 = sitofp i32 %a to float
  ret float %1
}
;> integer_to_float:
;> .Lblock0_0:
;>   vxorps xmm0, xmm0, xmm0
;>   vcvtsi2ss xmm0, xmm0, edi
;>   ret

define <8 x i32> @mask_as_lanes(<8 x i1> %a) {
  %1 = sext <8 x i1> %a to <8 x i32>
  ret <8 x i32> %1
}
;> mask_as_lanes:
;> .Lblock0_0:
;>   ret

define <8 x i32> @mask_as_ones(<8 x i1> %a) {
  %1 = zext <8 x i1> %a to <8 x i32>
  ret <8 x i32> %1
}
;> mask_as_ones:
;> .Lblock0_0:
;>   vpsrld ymm0, ymm0, 31
;>   ret

define i64 @move_between_files(double %a) {
  %1 = bitcast double %a to i64
  ret i64 %1
}
;> move_between_files:
;> .Lblock0_0:
;>   vmovq rax, xmm0
;>   ret

define i32 @spread_bit(i1 %a) {
  %1 = sext i1 %a to i32
  ret i32 %1
}
;> spread_bit:
;> .Lblock0_0:
;>   xor eax, eax
;>   test edi, 1
;>   setne al
;>   neg eax
;>   ret
