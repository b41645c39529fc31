; run: x86

define i32 @abs(i32 %a) {
  %1 = call i32 @llvm.abs.i32(i32 %a, i1 false)
  ret i32 %1
}
;> abs:
;> .Lblock0_0:
;>   mov eax, edi
;>   neg eax
;>   cmovs eax, edi
;>   ret

define i32 @add(i32 %a, ptr %b) {
  %1 = load i32, ptr %b, align 4
  %2 = add i32 %a, %1
  ret i32 %2
}
;> add:
;> .Lblock0_0:
;>   mov rax, rdi
;>   add eax, dword ptr [rsi]
;>   ret

define i32 @and(i32 %a, ptr %b) {
  %1 = load i32, ptr %b, align 4
  %2 = and i32 %a, %1
  ret i32 %2
}
;> and:
;> .Lblock0_0:
;>   mov rax, rdi
;>   and eax, dword ptr [rsi]
;>   ret

define i32 @and(i32 %a) {
  %1 = and i32 %a, 7
  ret i32 %1
}
;> and:
;> .Lblock0_0:
;>   mov rax, rdi
;>   and eax, 7
;>   ret

define i32 @and(i32 %a, i32 %b) {
  %1 = and i32 %a, %b
  ret i32 %1
}
;> and:
;> .Lblock0_0:
;>   mov rax, rdi
;>   and eax, esi
;>   ret

define i64 @andn(i64 %a, i64 %b) {
  %1 = xor i64 %a, -1
  %2 = and i64 %1, %b
  ret i64 %2
}
;> andn:
;> .Lblock0_0:
;>   andn rax, rdi, rsi
;>   ret

define i32 @bswap(i32 %a) {
  %1 = call i32 @llvm.bswap.i32(i32 %a)
  ret i32 %1
}
;> bswap:
;> .Lblock0_0:
;>   mov rax, rdi
;>   bswap eax
;>   ret

define i64 @clear_lowest_bit(i64 %a) {
  %1 = add i64 %a, -1
  %2 = and i64 %1, %a
  ret i64 %2
}
;> clear_lowest_bit:
;> .Lblock0_0:
;>   blsr rax, rdi
;>   ret

define i32 @count_bits(i32 %a) {
  %1 = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  ret i32 %1
}
;> count_bits:
;> .Lblock0_0:
;>   lzcnt eax, edi
;>   ret

define i32 @count_bits(i32 %a) {
  %1 = call i32 @llvm.ctpop.i32(i32 %a)
  ret i32 %1
}
;> count_bits:
;> .Lblock0_0:
;>   popcnt eax, edi
;>   ret

define i32 @count_bits(i32 %a) {
  %1 = call i32 @llvm.cttz.i32(i32 %a, i1 false)
  ret i32 %1
}
;> count_bits:
;> .Lblock0_0:
;>   tzcnt eax, edi
;>   ret

define i32 @divide(i32 %a, i32 %b) {
  %1 = sdiv i32 %a, %b
  ret i32 %1
}
;> divide:
;> .Lblock0_0:
;>   mov rax, rdi
;>   cdq
;>   idiv esi
;>   ret

define i32 @divide(i32 %a, i32 %b) {
  %1 = srem i32 %a, %b
  ret i32 %1
}
;> divide:
;> .Lblock0_0:
;>   mov rax, rdi
;>   cdq
;>   idiv esi
;>   mov rax, rdx
;>   ret

define i32 @divide(i32 %a, i32 %b) {
  %1 = udiv i32 %a, %b
  ret i32 %1
}
;> divide:
;> .Lblock0_0:
;>   mov rax, rdi
;>   xor edx, edx
;>   div esi
;>   ret

define i32 @divide(i32 %a, i32 %b) {
  %1 = urem i32 %a, %b
  ret i32 %1
}
;> divide:
;> .Lblock0_0:
;>   mov rax, rdi
;>   xor edx, edx
;>   div esi
;>   mov rax, rdx
;>   ret

define i32 @extend_sign(i32 %a) {
  %1 = shl i32 %a, 16
  %2 = ashr i32 %1, 16
  ret i32 %2
}
;> extend_sign:
;> .Lblock0_0:
;>   movsx eax, di
;>   ret

define i32 @extend_sign(i32 %a) {
  %1 = shl i32 %a, 24
  %2 = ashr i32 %1, 24
  ret i32 %2
}
;> extend_sign:
;> .Lblock0_0:
;>   movsx eax, dil
;>   ret

define i64 @extend_sign(i64 %a) {
  %1 = shl i64 %a, 32
  %2 = ashr i64 %1, 32
  ret i64 %2
}
;> extend_sign:
;> .Lblock0_0:
;>   movsxd rax, edi
;>   ret

define i64 @extend_sign(i64 %a) {
  %1 = shl i64 %a, 48
  %2 = ashr i64 %1, 48
  ret i64 %2
}
;> extend_sign:
;> .Lblock0_0:
;>   movsx rax, di
;>   ret

define i64 @extend_sign(i64 %a) {
  %1 = shl i64 %a, 56
  %2 = ashr i64 %1, 56
  ret i64 %2
}
;> extend_sign:
;> .Lblock0_0:
;>   movsx rax, dil
;>   ret

define i32 @funnel_shift(i32 %a, i32 %b) {
  %1 = call i32 @llvm.fshl.i32(i32 %a, i32 %b, i32 7)
  ret i32 %1
}
;> funnel_shift:
;> .Lblock0_0:
;>   mov rax, rdi
;>   shld eax, esi, 7
;>   ret

define i32 @funnel_shift(i32 %a, i32 %b, i32 %c) {
  %1 = call i32 @llvm.fshl.i32(i32 %a, i32 %b, i32 %c)
  ret i32 %1
}
;> funnel_shift:
;> .Lblock0_0:
;>   mov rax, rdi
;>   mov rcx, rdx
;>   shld eax, esi, cl
;>   ret

define i32 @funnel_shift(i32 %a, i32 %b) {
  %1 = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 7)
  ret i32 %1
}
;> funnel_shift:
;> .Lblock0_0:
;>   mov rax, rsi
;>   shrd eax, edi, 7
;>   ret

define i32 @funnel_shift(i32 %a, i32 %b, i32 %c) {
  %1 = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 %c)
  ret i32 %1
}
;> funnel_shift:
;> .Lblock0_0:
;>   mov rax, rsi
;>   mov rcx, rdx
;>   shrd eax, edi, cl
;>   ret

define i32 @imul(i32 %a, ptr %b) {
  %1 = load i32, ptr %b, align 4
  %2 = mul i32 %a, %1
  ret i32 %2
}
;> imul:
;> .Lblock0_0:
;>   mov rax, rdi
;>   imul eax, dword ptr [rsi]
;>   ret

define i32 @imul(i32 %a, i32 %b) {
  %1 = mul i32 %a, %b
  ret i32 %1
}
;> imul:
;> .Lblock0_0:
;>   mov rax, rdi
;>   imul eax, esi
;>   ret

define i32 @imul_immediate(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = mul i32 %1, 7
  ret i32 %2
}
;> imul_immediate:
;> .Lblock0_0:
;>   imul eax, dword ptr [rdi], 7
;>   ret

define i32 @imul_immediate(i32 %a) {
  %1 = mul i32 %a, 100000
  ret i32 %1
}
;> imul_immediate:
;> .Lblock0_0:
;>   imul eax, edi, 100000
;>   ret

define i32 @keep_low_bits(<8 x i1> %a) {
  %1 = bitcast <8 x i1> %a to i8
  %2 = zext i8 %1 to i32
  ret i32 %2
}
;> keep_low_bits:
;> .Lblock0_0:
;>   vmovmskps eax, ymm0
;>   movzx eax, al
;>   vzeroupper
;>   ret

define i32 @keep_low_bits(i32 %a, i32 %b) {
  %1 = and i32 %b, 65535
  %2 = ashr i32 %a, %1
  ret i32 %2
}
;> keep_low_bits:
;> .Lblock0_0:
;>   movzx eax, si
;>   sarx eax, edi, eax
;>   ret

define i64 @keep_low_bits(i64 %a, i64 %b) {
  %1 = and i64 %b, 4294967295
  %2 = ashr i64 %a, %1
  ret i64 %2
}
;> keep_low_bits:
;> .Lblock0_0:
;>   mov eax, esi
;>   sarx rax, rdi, rax
;>   ret

define i32 @keep_lowest_bit(i32 %a) {
  %1 = sub i32 0, %a
  %2 = and i32 %1, %a
  ret i32 %2
}
;> keep_lowest_bit:
;> .Lblock0_0:
;>   blsi eax, edi
;>   ret

define i32 @lea_offset(i32 %a) {
  %1 = add i32 %a, 7
  ret i32 %1
}
;> lea_offset:
;> .Lblock0_0:
;>   lea eax, [rdi+7]
;>   ret

define i32 @disjoint_or_constant(i32 %a) {
  %1 = or disjoint i32 %a, 1
  ret i32 %1
}
;> disjoint_or_constant:
;> .Lblock0_0:
;>   lea eax, [rdi+1]
;>   ret

define i32 @lea_product(i32 %a) {
  %1 = mul i32 %a, 3
  ret i32 %1
}
;> lea_product:
;> .Lblock0_0:
;>   lea eax, [rdi+rdi*2]
;>   ret

define i32 @lea_product(i32 %a) {
  %1 = mul i32 %a, 5
  ret i32 %1
}
;> lea_product:
;> .Lblock0_0:
;>   lea eax, [rdi+rdi*4]
;>   ret

define i32 @lea_product(i32 %a) {
  %1 = mul i32 %a, 9
  ret i32 %1
}
;> lea_product:
;> .Lblock0_0:
;>   lea eax, [rdi+rdi*8]
;>   ret

define i32 @lea_product(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = mul i32 %1, 2
  ret i32 %2
}
;> lea_product:
;> .Lblock0_0:
;>   mov eax, dword ptr [rdi]
;>   add eax, eax
;>   ret

define i32 @lea_scaled(i32 %a, i32 %b) {
  %1 = shl i32 %b, 1
  %2 = add i32 %a, %1
  ret i32 %2
}
;> lea_scaled:
;> .Lblock0_0:
;>   lea eax, [rdi+rsi*2]
;>   ret

define i32 @disjoint_or_scaled(i32 %a, i32 %b) {
  %1 = shl i32 %b, 2
  %2 = or disjoint i32 %a, %1
  ret i32 %2
}
;> disjoint_or_scaled:
;> .Lblock0_0:
;>   lea eax, [rdi+rsi*4]
;>   ret

define i32 @disjoint_or(i32 %a, i32 %b) {
  %1 = or disjoint i32 %a, %b
  ret i32 %1
}
;> disjoint_or:
;> .Lblock0_0:
;>   lea eax, [rdi+rsi*1]
;>   ret

define i32 @min_or_max(i32 %a, i32 %b) {
  %1 = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  ret i32 %1
}
;> min_or_max:
;> .Lblock0_0:
;>   mov rax, rdi
;>   cmp eax, esi
;>   cmovl eax, esi
;>   ret

define i32 @min_or_max(i32 %a, i32 %b) {
  %1 = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  ret i32 %1
}
;> min_or_max:
;> .Lblock0_0:
;>   mov rax, rdi
;>   cmp eax, esi
;>   cmovg eax, esi
;>   ret

define i32 @min_or_max(i32 %a, i32 %b) {
  %1 = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  ret i32 %1
}
;> min_or_max:
;> .Lblock0_0:
;>   mov rax, rdi
;>   cmp eax, esi
;>   cmovb eax, esi
;>   ret

define i32 @min_or_max(i32 %a, i32 %b) {
  %1 = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  ret i32 %1
}
;> min_or_max:
;> .Lblock0_0:
;>   mov rax, rdi
;>   cmp eax, esi
;>   cmova eax, esi
;>   ret

define <8 x i32> @multiply_extended_lanes(<8 x i32> %a, <8 x i32> %b) {
  %1 = sext <8 x i32> %a to <8 x i64>
  %2 = sext <8 x i32> %b to <8 x i64>
  %3 = mul <8 x i64> %1, %2
  %4 = lshr <8 x i64> %3, splat (i64 32)
  %5 = trunc <8 x i64> %4 to <8 x i32>
  ret <8 x i32> %5
}
;> multiply_extended_lanes:
;> .Lblock0_0:
;>   vmovaps ymm2, ymm0
;>   vpmovsxdq ymm2, xmm2
;>   vpermq ymm0, ymm0, 14
;>   vpmovsxdq ymm0, xmm0
;>   vmovaps ymm3, ymm1
;>   vpmovsxdq ymm3, xmm3
;>   vpermq ymm1, ymm1, 14
;>   vpmovsxdq ymm1, xmm1
;>   vpmuldq ymm2, ymm2, ymm3
;>   vpmuldq ymm0, ymm0, ymm1
;>   vpsrlq ymm1, ymm2, 32
;>   vpsrlq ymm0, ymm0, 32
;>   vextracti128 xmm2, ymm1, 1
;>   vshufps xmm1, xmm1, xmm2, 136
;>   vextracti128 xmm2, ymm0, 1
;>   vshufps xmm0, xmm0, xmm2, 136
;>   vinserti128 ymm0, ymm1, xmm0, 1
;>   ret

define i64 @multiply_high(i64 %a, i64 %b) {
  %1 = sext i64 %a to i128
  %2 = sext i64 %b to i128
  %3 = mul i128 %1, %2
  %4 = lshr i128 %3, 64
  %5 = trunc i128 %4 to i64
  ret i64 %5
}
;> multiply_high:
;> .Lblock0_0:
;>   mov rax, rsi
;>   imul rdi
;>   mov rax, rdx
;>   ret

define i64 @multiply_high(i64 %a, i64 %b) {
  %1 = zext i64 %a to i128
  %2 = zext i64 %b to i128
  %3 = mul i128 %1, %2
  %4 = lshr i128 %3, 64
  %5 = trunc i128 %4 to i64
  ret i64 %5
}
;> multiply_high:
;> .Lblock0_0:
;>   mov rax, rsi
;>   mul rdi
;>   mov rax, rdx
;>   ret

define <4 x i64> @multiply_wide_lanes(<4 x i64> %a, <4 x i64> %b) {
  %1 = mul <4 x i64> %a, %b
  ret <4 x i64> %1
}
;> multiply_wide_lanes:
;> .Lblock0_0:
;>   vpsrlq ymm2, ymm0, 32
;>   vpmuludq ymm2, ymm2, ymm1
;>   vpsrlq ymm3, ymm1, 32
;>   vpmuludq ymm3, ymm3, ymm0
;>   vpaddq ymm2, ymm2, ymm3
;>   vpsllq ymm2, ymm2, 32
;>   vpmuludq ymm0, ymm0, ymm1
;>   vpaddq ymm0, ymm0, ymm2
;>   ret

define i32 @neg(i32 %a) {
  %1 = sub i32 0, %a
  ret i32 %1
}
;> neg:
;> .Lblock0_0:
;>   mov rax, rdi
;>   neg eax
;>   ret

define i64 @not(i64 %a) {
  %1 = xor i64 %a, -1
  ret i64 %1
}
;> not:
;> .Lblock0_0:
;>   mov rax, rdi
;>   not rax
;>   ret

define i32 @or(i32 %a, ptr %b) {
  %1 = load i32, ptr %b, align 4
  %2 = or i32 %a, %1
  ret i32 %2
}
;> or:
;> .Lblock0_0:
;>   mov rax, rdi
;>   or eax, dword ptr [rsi]
;>   ret

define i32 @or(i32 %a) {
  %1 = or i32 %a, 7
  ret i32 %1
}
;> or:
;> .Lblock0_0:
;>   mov rax, rdi
;>   or eax, 7
;>   ret

define i32 @or(i32 %a, i32 %b) {
  %1 = or i32 %a, %b
  ret i32 %1
}
;> or:
;> .Lblock0_0:
;>   mov rax, rdi
;>   or eax, esi
;>   ret

define i32 @shift(i32 %a, i32 %b) {
  %1 = ashr i32 %a, %b
  ret i32 %1
}
;> shift:
;> .Lblock0_0:
;>   sarx eax, edi, esi
;>   ret

define i32 @shift(i32 %a, i32 %b) {
  %1 = lshr i32 %a, %b
  ret i32 %1
}
;> shift:
;> .Lblock0_0:
;>   shrx eax, edi, esi
;>   ret

define i32 @shift(i32 %a, i32 %b) {
  %1 = shl i32 %a, %b
  ret i32 %1
}
;> shift:
;> .Lblock0_0:
;>   shlx eax, edi, esi
;>   ret

define i32 @shift_and_subtract(i32 %a) {
  %1 = mul i32 %a, 15
  ret i32 %1
}
;> shift_and_subtract:
;> .Lblock0_0:
;>   mov rax, rdi
;>   shl eax, 4
;>   sub eax, edi
;>   ret

define i32 @shift_and_sum(i32 %a) {
  %1 = mul i32 %a, 17
  ret i32 %1
}
;> shift_and_sum:
;> .Lblock0_0:
;>   mov rax, rdi
;>   shl eax, 4
;>   add eax, edi
;>   ret

define i32 @shift_immediate(i32 %a) {
  %1 = shl i32 %a, 7
  ret i32 %1
}
;> shift_immediate:
;> .Lblock0_0:
;>   mov rax, rdi
;>   shl eax, 7
;>   ret

define i32 @shift_wrapped(i32 %a, i32 %b) {
  %1 = and i32 %b, 31
  %2 = ashr i32 %a, %1
  ret i32 %2
}
;> shift_wrapped:
;> .Lblock0_0:
;>   sarx eax, edi, esi
;>   ret

define i64 @shift_wrapped(i64 %a, i64 %b) {
  %1 = and i64 %b, 63
  %2 = ashr i64 %a, %1
  ret i64 %2
}
;> shift_wrapped:
;> .Lblock0_0:
;>   sarx rax, rdi, rsi
;>   ret

define i32 @shift_wrapped(i32 %a, i32 %b) {
  %1 = and i32 %b, 31
  %2 = lshr i32 %a, %1
  ret i32 %2
}
;> shift_wrapped:
;> .Lblock0_0:
;>   shrx eax, edi, esi
;>   ret

define i64 @shift_wrapped(i64 %a) {
  %1 = and i64 %a, 63
  %2 = lshr i64 %a, %1
  ret i64 %2
}
;> shift_wrapped:
;> .Lblock0_0:
;>   shrx rax, rdi, rdi
;>   ret

define i32 @shift_wrapped(i32 %a) {
  %1 = and i32 %a, 31
  %2 = shl i32 %a, %1
  ret i32 %2
}
;> shift_wrapped:
;> .Lblock0_0:
;>   shlx eax, edi, edi
;>   ret

define i64 @shift_wrapped(i64 %a, i64 %b) {
  %1 = and i64 %b, 63
  %2 = shl i64 %a, %1
  ret i64 %2
}
;> shift_wrapped:
;> .Lblock0_0:
;>   shlx rax, rdi, rsi
;>   ret

define <4 x i64> @signed_shift_of_wide_lanes(<4 x i64> %a, <4 x i64> %b) {
  %1 = ashr <4 x i64> %a, %b
  ret <4 x i64> %1
}
;> signed_shift_of_wide_lanes:
;> .Lblock0_0:
;>   vpxor xmm2, xmm2, xmm2
;>   vpcmpgtq ymm2, ymm2, ymm0
;>   vpxor ymm0, ymm0, ymm2
;>   vpsrlvq ymm0, ymm0, ymm1
;>   vpxor ymm0, ymm0, ymm2
;>   ret

define i32 @sub(i32 %a, ptr %b) {
  %1 = load i32, ptr %b, align 4
  %2 = sub i32 %a, %1
  ret i32 %2
}
;> sub:
;> .Lblock0_0:
;>   mov rax, rdi
;>   sub eax, dword ptr [rsi]
;>   ret

define i32 @sub(i32 %a) {
  %1 = sub i32 %a, 7
  ret i32 %1
}
;> sub:
;> .Lblock0_0:
;>   mov rax, rdi
;>   sub eax, 7
;>   ret

define i32 @sub(i32 %a) {
  %1 = sub i32 7, %a
  ret i32 %1
}
;> sub:
;> .Lblock0_0:
;>   mov eax, 7
;>   sub eax, edi
;>   ret

define <8 x i32> @vector_abs(<8 x i32> %a) {
  %1 = call <8 x i32> @llvm.abs.v8i32(<8 x i32> %a, i1 false)
  ret <8 x i32> %1
}
;> vector_abs:
;> .Lblock0_0:
;>   vpabsd ymm0, ymm0
;>   ret

define <8 x i32> @vector_add(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = add <8 x i32> %a, %1
  ret <8 x i32> %2
}
;> vector_add:
;> .Lblock0_0:
;>   vpaddd ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_and(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = and <8 x i32> %a, %1
  ret <8 x i32> %2
}
;> vector_and:
;> .Lblock0_0:
;>   vpand ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_and(<8 x i32> %a, <8 x i32> %b) {
  %1 = and <8 x i32> %a, %b
  ret <8 x i32> %1
}
;> vector_and:
;> .Lblock0_0:
;>   vpand ymm0, ymm0, ymm1
;>   ret

define <8 x i1> @vector_and_not(<8 x i1> %a, <8 x i1> %b) {
  %1 = xor <8 x i1> %a, splat (i1 true)
  %2 = and <8 x i1> %1, %b
  ret <8 x i1> %2
}
;> vector_and_not:
;> .Lblock0_0:
;>   vpandn ymm0, ymm0, ymm1
;>   ret

define <8 x i32> @vector_max(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %a, <8 x i32> %1)
  ret <8 x i32> %2
}
;> vector_max:
;> .Lblock0_0:
;>   vpmaxsd ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_max(<8 x i32> %a, <8 x i32> %b) {
  %1 = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %a, <8 x i32> %b)
  ret <8 x i32> %1
}
;> vector_max:
;> .Lblock0_0:
;>   vpmaxsd ymm0, ymm0, ymm1
;>   ret

define <8 x i32> @vector_max(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = call <8 x i32> @llvm.umax.v8i32(<8 x i32> %a, <8 x i32> %1)
  ret <8 x i32> %2
}
;> vector_max:
;> .Lblock0_0:
;>   vpmaxud ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_max(<8 x i32> %a, <8 x i32> %b) {
  %1 = call <8 x i32> @llvm.umax.v8i32(<8 x i32> %a, <8 x i32> %b)
  ret <8 x i32> %1
}
;> vector_max:
;> .Lblock0_0:
;>   vpmaxud ymm0, ymm0, ymm1
;>   ret

define <8 x i32> @vector_min(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %a, <8 x i32> %1)
  ret <8 x i32> %2
}
;> vector_min:
;> .Lblock0_0:
;>   vpminsd ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_min(<8 x i32> %a, <8 x i32> %b) {
  %1 = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %a, <8 x i32> %b)
  ret <8 x i32> %1
}
;> vector_min:
;> .Lblock0_0:
;>   vpminsd ymm0, ymm0, ymm1
;>   ret

define <8 x i32> @vector_min(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = call <8 x i32> @llvm.umin.v8i32(<8 x i32> %a, <8 x i32> %1)
  ret <8 x i32> %2
}
;> vector_min:
;> .Lblock0_0:
;>   vpminud ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_min(<8 x i32> %a, <8 x i32> %b) {
  %1 = call <8 x i32> @llvm.umin.v8i32(<8 x i32> %a, <8 x i32> %b)
  ret <8 x i32> %1
}
;> vector_min:
;> .Lblock0_0:
;>   vpminud ymm0, ymm0, ymm1
;>   ret

define <8 x i32> @vector_multiply(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = mul <8 x i32> %a, %1
  ret <8 x i32> %2
}
;> vector_multiply:
;> .Lblock0_0:
;>   vpmulld ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_multiply(<8 x i32> %a, <8 x i32> %b) {
  %1 = mul <8 x i32> %a, %b
  ret <8 x i32> %1
}
;> vector_multiply:
;> .Lblock0_0:
;>   vpmulld ymm0, ymm0, ymm1
;>   ret

define <8 x i32> @vector_or(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = or <8 x i32> %a, %1
  ret <8 x i32> %2
}
;> vector_or:
;> .Lblock0_0:
;>   vpor ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_or(<8 x i32> %a, <8 x i32> %b) {
  %1 = or <8 x i32> %a, %b
  ret <8 x i32> %1
}
;> vector_or:
;> .Lblock0_0:
;>   vpor ymm0, ymm0, ymm1
;>   ret

define <8 x i32> @vector_shift(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = ashr <8 x i32> %a, %1
  ret <8 x i32> %2
}
;> vector_shift:
;> .Lblock0_0:
;>   vpsravd ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_shift(<8 x i32> %a, <8 x i32> %b) {
  %1 = ashr <8 x i32> %a, %b
  ret <8 x i32> %1
}
;> vector_shift:
;> .Lblock0_0:
;>   vpsravd ymm0, ymm0, ymm1
;>   ret

define <8 x i32> @vector_shift(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = lshr <8 x i32> %a, %1
  ret <8 x i32> %2
}
;> vector_shift:
;> .Lblock0_0:
;>   vpsrlvd ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_shift(<8 x i32> %a, <8 x i32> %b) {
  %1 = lshr <8 x i32> %a, %b
  ret <8 x i32> %1
}
;> vector_shift:
;> .Lblock0_0:
;>   vpsrlvd ymm0, ymm0, ymm1
;>   ret

define <8 x i32> @vector_shift(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = shl <8 x i32> %a, %1
  ret <8 x i32> %2
}
;> vector_shift:
;> .Lblock0_0:
;>   vpsllvd ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_shift(<8 x i32> %a, <8 x i32> %b) {
  %1 = shl <8 x i32> %a, %b
  ret <8 x i32> %1
}
;> vector_shift:
;> .Lblock0_0:
;>   vpsllvd ymm0, ymm0, ymm1
;>   ret

define <8 x i32> @vector_subtract(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = sub <8 x i32> %a, %1
  ret <8 x i32> %2
}
;> vector_subtract:
;> .Lblock0_0:
;>   vpsubd ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_subtract(<8 x i32> %a, <8 x i32> %b) {
  %1 = sub <8 x i32> %a, %b
  ret <8 x i32> %1
}
;> vector_subtract:
;> .Lblock0_0:
;>   vpsubd ymm0, ymm0, ymm1
;>   ret

define <8 x i32> @vector_xor(<8 x i32> %a, ptr %b) {
  %1 = load <8 x i32>, ptr %b, align 4
  %2 = xor <8 x i32> %a, %1
  ret <8 x i32> %2
}
;> vector_xor:
;> .Lblock0_0:
;>   vpxor ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @vector_xor(<8 x i32> %a, <8 x i32> %b) {
  %1 = xor <8 x i32> %a, %b
  ret <8 x i32> %1
}
;> vector_xor:
;> .Lblock0_0:
;>   vpxor ymm0, ymm0, ymm1
;>   ret

define i32 @xor(i32 %a, ptr %b) {
  %1 = load i32, ptr %b, align 4
  %2 = xor i32 %a, %1
  ret i32 %2
}
;> xor:
;> .Lblock0_0:
;>   mov rax, rdi
;>   xor eax, dword ptr [rsi]
;>   ret

define i32 @xor(i32 %a) {
  %1 = xor i32 %a, 7
  ret i32 %1
}
;> xor:
;> .Lblock0_0:
;>   mov rax, rdi
;>   xor eax, 7
;>   ret

; run: x86 -O2

define i32 @sdiv_by_constant(i32 %a) {
  %1 = sdiv i32 %a, 10
  ret i32 %1
}
;> sdiv_by_constant:
;> .Lblock0_0:
;>   movsxd rax, edi
;>   mov ecx, 1717986919
;>   imul rax, rcx
;>   shr rax, 32
;>   sar eax, 2
;>   shr edi, 31
;>   add eax, edi
;>   ret

define i32 @udiv_by_constant(i32 %a) {
  %1 = udiv i32 %a, 10
  ret i32 %1
}
;> udiv_by_constant:
;> .Lblock0_0:
;>   mov eax, edi
;>   mov ecx, 3435973837
;>   imul rax, rcx
;>   shr rax, 32
;>   shr eax, 3
;>   ret

define <8 x i32> @vector_udiv_by_constant(<8 x i32> %a) {
  %1 = udiv <8 x i32> %a, splat (i32 10)
  ret <8 x i32> %1
}
;> vector_udiv_by_constant:
;> .Lblock0_0:
;>   vpbroadcastd ymm1, dword ptr [rip+.Lpool0]
;>   vpshufd ymm2, ymm0, 245
;>   vpmuludq ymm0, ymm0, ymm1
;>   vpmuludq ymm1, ymm2, ymm1
;>   vpshufd ymm0, ymm0, 245
;>   vpblendd ymm0, ymm0, ymm1, 170
;>   vpsrld ymm0, ymm0, 3
;>   ret
;> .Lpool0:
;>   .byte 205, 204, 204, 204

define <8 x i32> @vector_sdiv_by_constant(<8 x i32> %a) {
  %1 = sdiv <8 x i32> %a, splat (i32 10)
  ret <8 x i32> %1
}
;> vector_sdiv_by_constant:
;> .Lblock0_0:
;>   vpbroadcastd ymm1, dword ptr [rip+.Lpool0]
;>   vpshufd ymm2, ymm0, 245
;>   vpmuldq ymm3, ymm0, ymm1
;>   vpmuldq ymm1, ymm2, ymm1
;>   vpshufd ymm2, ymm3, 245
;>   vpblendd ymm1, ymm2, ymm1, 170
;>   vpsrad ymm1, ymm1, 2
;>   vpsrld ymm0, ymm0, 31
;>   vpaddd ymm0, ymm1, ymm0
;>   ret
;> .Lpool0:
;>   .ascii "gfff"

define i64 @deposit_and_extract(i64 %a, i64 %mask) {
  %spread = call i64 @llvm.x86.bmi.pdep.64(i64 %a, i64 %mask)
  %packed = call i64 @llvm.x86.bmi.pext.64(i64 %spread, i64 %a)
  ret i64 %packed
}
;> deposit_and_extract:
;> .Lblock0_0:
;>   pdep rax, rdi, rsi
;>   pext rax, rax, rdi
;>   ret

define i128 @carry_and_borrow(i128 %a, i128 %b, i128 %c) {
  %sum = add i128 %a, %b
  %difference = sub i128 %sum, %c
  ret i128 %difference
}
;> carry_and_borrow:
;> .Lblock0_0:
;>   lea r10, [rdi+rdx*1]
;>   lea rdx, [rsi+rcx*1]
;>   cmp r10, rdi
;>   adc rdx, 0
;>   mov rax, r10
;>   sub rax, r8
;>   sub rdx, r9
;>   cmp r10, r8
;>   sbb rdx, 0
;>   ret
