; run: nyuzi units.fma=true units.divide=true units.float_divide=true units.sqrt=true

define i32 @sdiv(i32 %a, i32 %b) {
  %1 = sdiv i32 %a, %b
  ret i32 %1
}
;> sdiv:
;>   div_i s0, s0, s1
;>   ret

define <16 x i32> @masked_sdiv(<16 x i32> %old, <16 x i32> %a, <16 x i32> %b, <16 x i1> %m) {
  %1 = sdiv <16 x i32> %a, %b
  %2 = select <16 x i1> %m, <16 x i32> %1, <16 x i32> %old
  ret <16 x i32> %2
}
;> masked_sdiv:
;>   div_i_mask v0, s0, v1, v2
;>   ret

define i32 @udiv(i32 %a, i32 %b) {
  %1 = udiv i32 %a, %b
  ret i32 %1
}
;> udiv:
;>   div_u s0, s0, s1
;>   ret

define <16 x i32> @masked_udiv(<16 x i32> %old, <16 x i32> %a, <16 x i32> %b, <16 x i1> %m) {
  %1 = udiv <16 x i32> %a, %b
  %2 = select <16 x i1> %m, <16 x i32> %1, <16 x i32> %old
  ret <16 x i32> %2
}
;> masked_udiv:
;>   div_u_mask v0, s0, v1, v2
;>   ret

define i32 @srem(i32 %a, i32 %b) {
  %1 = srem i32 %a, %b
  ret i32 %1
}
;> srem:
;>   rem_i s0, s0, s1
;>   ret

define <16 x i32> @masked_srem(<16 x i32> %old, <16 x i32> %a, <16 x i32> %b, <16 x i1> %m) {
  %1 = srem <16 x i32> %a, %b
  %2 = select <16 x i1> %m, <16 x i32> %1, <16 x i32> %old
  ret <16 x i32> %2
}
;> masked_srem:
;>   rem_i_mask v0, s0, v1, v2
;>   ret

define i32 @urem(i32 %a, i32 %b) {
  %1 = urem i32 %a, %b
  ret i32 %1
}
;> urem:
;>   rem_u s0, s0, s1
;>   ret

define <16 x i32> @masked_urem(<16 x i32> %old, <16 x i32> %a, <16 x i32> %b, <16 x i1> %m) {
  %1 = urem <16 x i32> %a, %b
  %2 = select <16 x i1> %m, <16 x i32> %1, <16 x i32> %old
  ret <16 x i32> %2
}
;> masked_urem:
;>   rem_u_mask v0, s0, v1, v2
;>   ret

define float @fdiv(float %a, float %b) {
  %1 = fdiv float %a, %b
  ret float %1
}
;> fdiv:
;>   div_f s0, s0, s1
;>   ret

define <16 x float> @masked_fdiv(<16 x float> %old, <16 x float> %a, <16 x float> %b, <16 x i1> %m) {
  %1 = fdiv <16 x float> %a, %b
  %2 = select <16 x i1> %m, <16 x float> %1, <16 x float> %old
  ret <16 x float> %2
}
;> masked_fdiv:
;>   div_f_mask v0, s0, v1, v2
;>   ret

define float @root(float %a) {
  %1 = call float @llvm.sqrt.f32(float %a)
  ret float %1
}
;> root:
;>   sqrt_f s0, s0
;>   ret

define <16 x float> @masked_root(<16 x float> %old, <16 x float> %a, <16 x i1> %m) {
  %1 = call <16 x float> @llvm.sqrt.v16f32(<16 x float> %a)
  %2 = select <16 x i1> %m, <16 x float> %1, <16 x float> %old
  ret <16 x float> %2
}
;> masked_root:
;>   sqrt_f_mask v0, s0, v1
;>   ret

define float @fused(float %a, float %b, float %c) {
  %1 = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %1
}
;> fused:
;>   move s8, s2
;>   fma_f s8, s0, s1
;>   move s0, s8
;>   ret

define <16 x float> @masked_fused(<16 x float> %c, <16 x float> %a, <16 x float> %b, <16 x i1> %m) {
  %1 = call <16 x float> @llvm.fma.v16f32(<16 x float> %a, <16 x float> %b, <16 x float> %c)
  %2 = select <16 x i1> %m, <16 x float> %1, <16 x float> %c
  ret <16 x float> %2
}
;> masked_fused:
;>   fma_f_mask v0, s0, v1, v2
;>   ret

; run: nyuzi -O2 units.fma=true

define float @allowed_to_fuse(float %a, float %b, float %c) {
  %1 = fmul contract float %a, %b
  %2 = fadd contract float %1, %c
  ret float %2
}
;> allowed_to_fuse:
;>   move s8, s2
;>   fma_f s8, s0, s1
;>   move s0, s8
;>   ret

define float @not_allowed_to_fuse(float %a, float %b, float %c) {
  %1 = fmul float %a, %b
  %2 = fadd float %1, %c
  ret float %2
}
;> not_allowed_to_fuse:
;>   mul_f s8, s0, s1
;>   add_f s0, s8, s2
;>   ret

; run: nyuzi -O2 units.double=true

define double @double_sum(double %a, double %b) {
  %1 = fadd double %a, %b
  ret double %1
}
;> double_sum:
;>   move s8, s0
;>   add_d_lo s0, s1, s2, s3
;>   add_d_hi s8, s1, s2, s3
;>   move s1, s8
;>   ret

define i1 @double_less(double %a, double %b) {
  %1 = fcmp olt double %a, %b
  ret i1 %1
}
;> double_less:
;>   move s8, s0
;>   cmp_d s8, s1, s2, s3
;>   cmplt_i s9, s8, 0
;>   and s0, s9, 1
;>   ret

; run: nyuzi -O2 units.bytes=true units.unaligned=true

define void @unaligned(ptr %to, ptr %from) {
  %1 = load <16 x i32>, ptr %from, align 4
  store <16 x i32> %1, ptr %to, align 4
  ret void
}
;> unaligned:
;>   load_vu v25, (s1)
;>   store_vu v25, (s0)
;>   ret

define <4 x i32> @short_unaligned(ptr %from) {
  %1 = load <4 x i32>, ptr %from, align 4
  ret <4 x i32> %1
}
;> short_unaligned:
;>   move s8, 15
;>   load_vu_mask v0, s8, (s0)
;>   ret

define void @bytes(ptr %to, ptr %from) {
  %1 = load <16 x i8>, ptr %from, align 1
  %2 = add <16 x i8> %1, %1
  store <16 x i8> %2, ptr %to, align 1
  ret void
}
;> bytes:
;>   load_vb v25, (s1)
;>   add_i v24, v25, v25
;>   store_vb v24, (s0)
;>   ret

define void @masked_bytes(ptr %to, ptr %from, <16 x i1> %m) {
  %1 = call <16 x i8> @llvm.masked.load.v16i8.p0(ptr %from, i32 1, <16 x i1> %m, <16 x i8> poison)
  call void @llvm.masked.store.v16i8.p0(<16 x i8> %1, ptr %to, i32 1, <16 x i1> %m)
  ret void
}
;> masked_bytes:
;>   load_vb_mask v25, s2, (s1)
;>   store_vb_mask v25, s2, (s0)
;>   ret

; run: nyuzi -O2

define internal i32 @own(i32 %a, i32 %b) {
  %1 = xor i32 %a, %b
  %2 = mul i32 %1, 31
  ret i32 %2
}
define i32 @called(i32 %a, i32 %b) {
  %1 = call i32 @own(i32 %b, i32 %a)
  ret i32 %1
}
;> called:
;>   own s0, s1, s0
;>   ret

define internal i32 @own(i32 %a, i32 %b) {
  %1 = xor i32 %a, %b
  %2 = mul i32 %1, 31
  ret i32 %2
}
define i32 @found_commuted(i32 %a, i32 %b) {
  %1 = xor i32 %b, %a
  %2 = mul i32 31, %1
  ret i32 %2
}
;> found_commuted:
;>   own s0, s1, s0
;>   ret

define internal i32 @own(i32 %a, i32 %b) {
  %1 = xor i32 %a, %b
  %2 = mul i32 %1, 31
  ret i32 %2
}
define <16 x i32> @found_masked(<16 x i32> %old, <16 x i32> %a, <16 x i32> %b, <16 x i1> %m) {
  %1 = xor <16 x i32> %a, %b
  %2 = mul <16 x i32> %1, splat (i32 31)
  %3 = select <16 x i1> %m, <16 x i32> %2, <16 x i32> %old
  ret <16 x i32> %3
}
;> found_masked:
;>   own_mask v0, s0, v1, v2
;>   ret

define internal i32 @own(i32 %a, i32 %b) {
  %1 = xor i32 %a, %b
  %2 = mul i32 %1, 31
  ret i32 %2
}
define i32 @another_constant(i32 %a, i32 %b) {
  %1 = xor i32 %a, %b
  %2 = mul i32 %1, 37
  ret i32 %2
}
;> another_constant:
;>   xor s8, s0, s1
;>   mull_i s0, s8, 37
;>   ret

define internal i32 @own(i32 %a, i32 %b, i32 %c) {
  %1 = mul i32 %a, %b
  %2 = add i32 %1, %c
  ret i32 %2
}
define i32 @tied(i32 %sum, i32 %a, i32 %b) {
  %1 = mul i32 %a, %b
  %2 = add i32 %sum, %1
  ret i32 %2
}
;> tied:
;>   own s0, s1, s2
;>   ret

define internal i32 @own(i32 %a) {
  %1 = call i32 @llvm.fshr.i32(i32 %a, i32 %a, i32 7)
  ret i32 %1
}
define i32 @rotation_written_out(i32 %a) {
  %1 = lshr i32 %a, 7
  %2 = shl i32 %a, 25
  %3 = or i32 %1, %2
  ret i32 %3
}
;> rotation_written_out:
;>   own s0, s0
;>   ret

define internal i32 @own(i32 %a) {
  %1 = icmp slt i32 %a, 0
  %2 = call i32 @llvm.umin.i32(i32 %a, i32 255)
  %3 = select i1 %1, i32 0, i32 %2
  ret i32 %3
}
define i32 @clamp_from_below_first(i32 %a) {
  %1 = call i32 @llvm.smax.i32(i32 %a, i32 0)
  %2 = call i32 @llvm.umin.i32(i32 %1, i32 255)
  ret i32 %2
}
;> clamp_from_below_first:
;>   own s0, s0
;>   ret
