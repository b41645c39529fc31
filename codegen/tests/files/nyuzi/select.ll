; run: nyuzi

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, i32 %c, <16 x i32> %d) {
  %1 = insertelement <16 x i32> poison, i32 %c, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = ashr <16 x i32> %b, %2
  %4 = select <16 x i1> %a, <16 x i32> %3, <16 x i32> %d
  ret <16 x i32> %4
}
;> masked_arithmetic:
;>   move v25, v1
;>   ashr_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = ashr <16 x i32> %b, splat (i32 100000)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   ashr_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = ashr <16 x i32> %b, splat (i32 7)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   ashr_mask v25, s0, v0, 7
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c, <16 x i32> %d) {
  %1 = ashr <16 x i32> %b, %c
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %d
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v2
;>   ashr_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, i32 %c, <16 x i32> %d) {
  %1 = insertelement <16 x i32> poison, i32 %c, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = add <16 x i32> %b, %2
  %4 = select <16 x i1> %a, <16 x i32> %3, <16 x i32> %d
  ret <16 x i32> %4
}
;> masked_arithmetic:
;>   move v25, v1
;>   add_i_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = add <16 x i32> %b, splat (i32 100000)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   add_i_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = add <16 x i32> %b, splat (i32 7)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   add_i_mask v25, s0, v0, 7
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c, <16 x i32> %d) {
  %1 = add <16 x i32> %b, %c
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %d
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v2
;>   add_i_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, i32 %c, <16 x i32> %d) {
  %1 = insertelement <16 x i32> poison, i32 %c, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = and <16 x i32> %b, %2
  %4 = select <16 x i1> %a, <16 x i32> %3, <16 x i32> %d
  ret <16 x i32> %4
}
;> masked_arithmetic:
;>   move v25, v1
;>   and_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = and <16 x i32> %b, splat (i32 100000)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   and_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = and <16 x i32> %b, splat (i32 7)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   and_mask v25, s0, v0, 7
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c, <16 x i32> %d) {
  %1 = and <16 x i32> %b, %c
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %d
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v2
;>   and_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x float> @masked_arithmetic(<16 x i1> %a, <16 x float> %b, float %c) {
  %1 = insertelement <16 x float> poison, float %c, i32 0
  %2 = shufflevector <16 x float> %1, <16 x float> poison, <16 x i32> zeroinitializer
  %3 = fadd <16 x float> %b, %2
  %4 = select <16 x i1> %a, <16 x float> %3, <16 x float> %b
  ret <16 x float> %4
}
;> masked_arithmetic:
;>   add_f_mask v0, s0, v0, s1
;>   ret

define <16 x float> @masked_arithmetic(<16 x i1> %a, <16 x float> %b) {
  %1 = fadd <16 x float> %b, splat (float 3.0)
  %2 = select <16 x i1> %a, <16 x float> %1, <16 x float> %b
  ret <16 x float> %2
}
;> masked_arithmetic:
;>   movehi s8, 131584
;>   add_f_mask v0, s0, v0, s8
;>   ret

define <16 x float> @masked_arithmetic(<16 x i1> %a, <16 x float> %b, <16 x float> %c, <16 x float> %d) {
  %1 = fadd <16 x float> %b, %c
  %2 = select <16 x i1> %a, <16 x float> %1, <16 x float> %d
  ret <16 x float> %2
}
;> masked_arithmetic:
;>   move v25, v2
;>   add_f_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x float> @masked_arithmetic(<16 x i1> %a, <16 x float> %b, float %c) {
  %1 = insertelement <16 x float> poison, float %c, i32 0
  %2 = shufflevector <16 x float> %1, <16 x float> poison, <16 x i32> zeroinitializer
  %3 = fmul <16 x float> %b, %2
  %4 = select <16 x i1> %a, <16 x float> %3, <16 x float> %b
  ret <16 x float> %4
}
;> masked_arithmetic:
;>   mul_f_mask v0, s0, v0, s1
;>   ret

define <16 x float> @masked_arithmetic(<16 x i1> %a, <16 x float> %b, <16 x float> %c) {
  %1 = fmul <16 x float> %b, splat (float 0.0)
  %2 = select <16 x i1> %a, <16 x float> %1, <16 x float> %c
  ret <16 x float> %2
}
;> masked_arithmetic:
;>   move s8, 0
;>   mul_f_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x float> @masked_arithmetic(<16 x i1> %a, <16 x float> %b, <16 x float> %c, <16 x float> %d) {
  %1 = fmul <16 x float> %b, %c
  %2 = select <16 x i1> %a, <16 x float> %1, <16 x float> %d
  ret <16 x float> %2
}
;> masked_arithmetic:
;>   move v25, v2
;>   mul_f_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x float> @masked_arithmetic(<16 x i1> %a, <16 x float> %b, float %c, <16 x float> %d) {
  %1 = insertelement <16 x float> poison, float %c, i32 0
  %2 = shufflevector <16 x float> %1, <16 x float> poison, <16 x i32> zeroinitializer
  %3 = fsub <16 x float> %b, %2
  %4 = select <16 x i1> %a, <16 x float> %3, <16 x float> %d
  ret <16 x float> %4
}
;> masked_arithmetic:
;>   move v25, v1
;>   sub_f_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x float> @masked_arithmetic(<16 x i1> %a, <16 x float> %b, <16 x float> %c) {
  %1 = fsub <16 x float> %b, splat (float 0.0)
  %2 = select <16 x i1> %a, <16 x float> %1, <16 x float> %c
  ret <16 x float> %2
}
;> masked_arithmetic:
;>   move s8, 0
;>   sub_f_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x float> @masked_arithmetic(<16 x i1> %a, <16 x float> %b, <16 x float> %c, <16 x float> %d) {
  %1 = fsub <16 x float> %b, %c
  %2 = select <16 x i1> %a, <16 x float> %1, <16 x float> %d
  ret <16 x float> %2
}
;> masked_arithmetic:
;>   move v25, v2
;>   sub_f_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, i32 %c, <16 x i32> %d) {
  %1 = insertelement <16 x i32> poison, i32 %c, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = lshr <16 x i32> %b, %2
  %4 = select <16 x i1> %a, <16 x i32> %3, <16 x i32> %d
  ret <16 x i32> %4
}
;> masked_arithmetic:
;>   move v25, v1
;>   shr_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = lshr <16 x i32> %b, splat (i32 65535)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   movehi s8, 7
;>   or s8, s8, 8191
;>   shr_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = lshr <16 x i32> %b, splat (i32 7)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   shr_mask v25, s0, v0, 7
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c, <16 x i32> %d) {
  %1 = lshr <16 x i32> %b, %c
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %d
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v2
;>   shr_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, i32 %c, <16 x i32> %d) {
  %1 = insertelement <16 x i32> poison, i32 %c, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = mul <16 x i32> %b, %2
  %4 = select <16 x i1> %a, <16 x i32> %3, <16 x i32> %d
  ret <16 x i32> %4
}
;> masked_arithmetic:
;>   move v25, v1
;>   mull_i_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = mul <16 x i32> %b, splat (i32 100000)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   mull_i_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = mul <16 x i32> %b, splat (i32 7)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   mull_i_mask v25, s0, v0, 7
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = mul <16 x i32> %b, undef
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, 0
;>   mull_i_mask v1, s0, v0, v25
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, i32 %c, <16 x i32> %d) {
  %1 = insertelement <16 x i32> poison, i32 %c, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = or <16 x i32> %b, %2
  %4 = select <16 x i1> %a, <16 x i32> %3, <16 x i32> %d
  ret <16 x i32> %4
}
;> masked_arithmetic:
;>   move v25, v1
;>   or_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = or <16 x i32> %b, splat (i32 65535)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   movehi s8, 7
;>   or s8, s8, 8191
;>   or_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = or <16 x i32> %b, splat (i32 7)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   or_mask v25, s0, v0, 7
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c, <16 x i32> %d) {
  %1 = or <16 x i32> %b, %c
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %d
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v2
;>   or_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, i32 %c, <16 x i32> %d) {
  %1 = insertelement <16 x i32> poison, i32 %c, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = sext <16 x i32> %b to <16 x i64>
  %4 = sext <16 x i32> %2 to <16 x i64>
  %5 = mul <16 x i64> %3, %4
  %6 = lshr <16 x i64> %5, splat (i64 32)
  %7 = trunc <16 x i64> %6 to <16 x i32>
  %8 = select <16 x i1> %a, <16 x i32> %7, <16 x i32> %d
  ret <16 x i32> %8
}
;> masked_arithmetic:
;>   move v25, v1
;>   mulh_i_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = sext <16 x i32> %b to <16 x i64>
  %2 = sext <16 x i32> splat (i32 100000) to <16 x i64>
  %3 = mul <16 x i64> %1, %2
  %4 = lshr <16 x i64> %3, splat (i64 32)
  %5 = trunc <16 x i64> %4 to <16 x i32>
  %6 = select <16 x i1> %a, <16 x i32> %5, <16 x i32> %c
  ret <16 x i32> %6
}
;> masked_arithmetic:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   mulh_i_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = sext <16 x i32> %b to <16 x i64>
  %2 = sext <16 x i32> splat (i32 7) to <16 x i64>
  %3 = mul <16 x i64> %1, %2
  %4 = lshr <16 x i64> %3, splat (i64 32)
  %5 = trunc <16 x i64> %4 to <16 x i32>
  %6 = select <16 x i1> %a, <16 x i32> %5, <16 x i32> %c
  ret <16 x i32> %6
}
;> masked_arithmetic:
;>   move v25, v1
;>   mulh_i_mask v25, s0, v0, 7
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c, <16 x i32> %d) {
  %1 = sext <16 x i32> %b to <16 x i64>
  %2 = sext <16 x i32> %c to <16 x i64>
  %3 = mul <16 x i64> %1, %2
  %4 = lshr <16 x i64> %3, splat (i64 32)
  %5 = trunc <16 x i64> %4 to <16 x i32>
  %6 = select <16 x i1> %a, <16 x i32> %5, <16 x i32> %d
  ret <16 x i32> %6
}
;> masked_arithmetic:
;>   move v25, v2
;>   mulh_i_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, i32 %c, <16 x i32> %d) {
  %1 = insertelement <16 x i32> poison, i32 %c, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = shl <16 x i32> %b, %2
  %4 = select <16 x i1> %a, <16 x i32> %3, <16 x i32> %d
  ret <16 x i32> %4
}
;> masked_arithmetic:
;>   move v25, v1
;>   shl_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = shl <16 x i32> %b, splat (i32 100000)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   shl_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = shl <16 x i32> %b, splat (i32 7)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   shl_mask v25, s0, v0, 7
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c, <16 x i32> %d) {
  %1 = shl <16 x i32> %b, %c
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %d
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v2
;>   shl_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, i32 %c, <16 x i32> %d) {
  %1 = insertelement <16 x i32> poison, i32 %c, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = sub <16 x i32> %b, %2
  %4 = select <16 x i1> %a, <16 x i32> %3, <16 x i32> %d
  ret <16 x i32> %4
}
;> masked_arithmetic:
;>   move v25, v1
;>   sub_i_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = sub <16 x i32> %b, splat (i32 65535)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   movehi s8, 7
;>   or s8, s8, 8191
;>   sub_i_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = sub <16 x i32> %b, splat (i32 7)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   sub_i_mask v25, s0, v0, 7
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c, <16 x i32> %d) {
  %1 = sub <16 x i32> %b, %c
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %d
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v2
;>   sub_i_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, i32 %c, <16 x i32> %d) {
  %1 = insertelement <16 x i32> poison, i32 %c, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = zext <16 x i32> %b to <16 x i64>
  %4 = zext <16 x i32> %2 to <16 x i64>
  %5 = mul <16 x i64> %3, %4
  %6 = lshr <16 x i64> %5, splat (i64 32)
  %7 = trunc <16 x i64> %6 to <16 x i32>
  %8 = select <16 x i1> %a, <16 x i32> %7, <16 x i32> %d
  ret <16 x i32> %8
}
;> masked_arithmetic:
;>   move v25, v1
;>   mulh_u_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = zext <16 x i32> %b to <16 x i64>
  %2 = zext <16 x i32> splat (i32 65535) to <16 x i64>
  %3 = mul <16 x i64> %1, %2
  %4 = lshr <16 x i64> %3, splat (i64 32)
  %5 = trunc <16 x i64> %4 to <16 x i32>
  %6 = select <16 x i1> %a, <16 x i32> %5, <16 x i32> %c
  ret <16 x i32> %6
}
;> masked_arithmetic:
;>   movehi s8, 7
;>   or s8, s8, 8191
;>   mulh_u_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = zext <16 x i32> %b to <16 x i64>
  %2 = zext <16 x i32> splat (i32 7) to <16 x i64>
  %3 = mul <16 x i64> %1, %2
  %4 = lshr <16 x i64> %3, splat (i64 32)
  %5 = trunc <16 x i64> %4 to <16 x i32>
  %6 = select <16 x i1> %a, <16 x i32> %5, <16 x i32> %c
  ret <16 x i32> %6
}
;> masked_arithmetic:
;>   move v25, v1
;>   mulh_u_mask v25, s0, v0, 7
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c, <16 x i32> %d) {
  %1 = zext <16 x i32> %b to <16 x i64>
  %2 = zext <16 x i32> %c to <16 x i64>
  %3 = mul <16 x i64> %1, %2
  %4 = lshr <16 x i64> %3, splat (i64 32)
  %5 = trunc <16 x i64> %4 to <16 x i32>
  %6 = select <16 x i1> %a, <16 x i32> %5, <16 x i32> %d
  ret <16 x i32> %6
}
;> masked_arithmetic:
;>   move v25, v2
;>   mulh_u_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, i32 %c, <16 x i32> %d) {
  %1 = insertelement <16 x i32> poison, i32 %c, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = xor <16 x i32> %b, %2
  %4 = select <16 x i1> %a, <16 x i32> %3, <16 x i32> %d
  ret <16 x i32> %4
}
;> masked_arithmetic:
;>   move v25, v1
;>   xor_mask v25, s0, v0, s1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = xor <16 x i32> %b, splat (i32 65535)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   movehi s8, 7
;>   or s8, s8, 8191
;>   xor_mask v1, s0, v0, s8
;>   move v0, v1
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = xor <16 x i32> %b, splat (i32 7)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   xor_mask v25, s0, v0, 7
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c, <16 x i32> %d) {
  %1 = xor <16 x i32> %b, %c
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %d
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v2
;>   xor_mask v25, s0, v0, v1
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x float> %b, <16 x i32> %c) {
  %1 = fptosi <16 x float> %b to <16 x i32>
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   ftoi_mask v25, s0, v0
;>   move v0, v25
;>   ret

define <16 x float> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x float> %c) {
  %1 = sitofp <16 x i32> %b to <16 x float>
  %2 = select <16 x i1> %a, <16 x float> %1, <16 x float> %c
  ret <16 x float> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   itof_mask v25, s0, v0
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = call <16 x i32> @llvm.ctlz.v16i32(<16 x i32> %b, i1 false)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   clz_mask v25, s0, v0
;>   move v0, v25
;>   ret

define <16 x i32> @masked_arithmetic(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = call <16 x i32> @llvm.cttz.v16i32(<16 x i32> %b, i1 false)
  %2 = select <16 x i1> %a, <16 x i32> %1, <16 x i32> %c
  ret <16 x i32> %2
}
;> masked_arithmetic:
;>   move v25, v1
;>   ctz_mask v25, s0, v0
;>   move v0, v25
;>   ret

define <16 x i32> @masked_move(<16 x i1> %a, i32 %b, <16 x i32> %c) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = select <16 x i1> %a, <16 x i32> %2, <16 x i32> %c
  ret <16 x i32> %3
}
;> masked_move:
;>   move_mask v0, s0, s1
;>   ret

define <16 x i32> @masked_move(<16 x i1> %a, <16 x i32> %b) {
  %1 = select <16 x i1> %a, <16 x i32> splat (i32 100000), <16 x i32> %b
  ret <16 x i32> %1
}
;> masked_move:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   move_mask v0, s0, s8
;>   ret

define <16 x i32> @masked_move(<16 x i1> %a, <16 x i32> %b) {
  %1 = select <16 x i1> %a, <16 x i32> splat (i32 7), <16 x i32> %b
  ret <16 x i32> %1
}
;> masked_move:
;>   move_mask v0, s0, 7
;>   ret

define <16 x i32> @masked_move(<16 x i1> %a, <16 x i32> %b, <16 x i32> %c) {
  %1 = select <16 x i1> %a, <16 x i32> %b, <16 x i32> %c
  ret <16 x i32> %1
}
;> masked_move:
;>   move v25, v1
;>   move_mask v25, s0, v0
;>   move v0, v25
;>   ret

define i32 @scalar_select(i1 %a, i32 %b) {
  %1 = xor i1 %a, true
  %2 = select i1 %1, i32 7, i32 %b
  ret i32 %2
}
;> scalar_select:
;>   and s8, s0, 1
;>   cmpne_i s9, s8, 0
;>   bnz s9, .+8
;>   move s1, 7
;>   move s0, s1
;>   ret

define i32 @scalar_select(i1 %a, i32 %b) {
  %1 = xor i1 %a, true
  %2 = select i1 %1, i32 %b, i32 2
  ret i32 %2
}
;> scalar_select:
;>   and s8, s0, 1
;>   cmpne_i s9, s8, 0
;>   bz s9, .+8
;>   move s1, 2
;>   move s0, s1
;>   ret

define i32 @scalar_select(i1 %a, i32 %b, i32 %c) {
  %1 = xor i1 %a, true
  %2 = select i1 %1, i32 %b, i32 %c
  ret i32 %2
}
;> scalar_select:
;>   and s8, s0, 1
;>   cmpne_i s9, s8, 0
;>   bnz s9, .+8
;>   move s2, s1
;>   move s0, s2
;>   ret

define i32 @scalar_select(float %a, float %b, i32 %c) {
  %1 = fcmp uge float %a, %b
  %2 = select i1 %1, i32 24, i32 %c
  ret i32 %2
}
;> scalar_select:
;>   cmplt_f s8, s0, s1
;>   bnz s8, .+8
;>   move s2, 24
;>   move s0, s2
;>   ret

define i32 @scalar_select(float %a, float %b, i32 %c) {
  %1 = fcmp ueq float %a, %b
  %2 = select i1 %1, i32 %c, i32 16
  ret i32 %2
}
;> scalar_select:
;>   cmplt_f s8, s0, s1
;>   cmpgt_f s9, s0, s1
;>   or s10, s8, s9
;>   bz s10, .+8
;>   move s2, 16
;>   move s0, s2
;>   ret

define i32 @scalar_select(float %a, float %b, i32 %c, i32 %d) {
  %1 = fcmp ueq float %a, %b
  %2 = select i1 %1, i32 %c, i32 %d
  ret i32 %2
}
;> scalar_select:
;>   cmplt_f s8, s0, s1
;>   cmpgt_f s9, s0, s1
;>   or s10, s8, s9
;>   bnz s10, .+8
;>   move s3, s2
;>   move s0, s3
;>   ret

define i32 @scalar_select(i1 %a, i32 %b) {
  %1 = select i1 %a, i32 7, i32 %b
  ret i32 %1
}
;> scalar_select:
;>   and s8, s0, 1
;>   bz s8, .+8
;>   move s1, 7
;>   move s0, s1
;>   ret

define i32 @scalar_select(i1 %a, i32 %b) {
  %1 = select i1 %a, i32 %b, i32 7
  ret i32 %1
}
;> scalar_select:
;>   and s8, s0, 1
;>   bnz s8, .+8
;>   move s1, 7
;>   move s0, s1
;>   ret

define i32 @select_by_zero_test(i32 %a, i32 %b) {
  %1 = icmp eq i32 %a, 0
  %2 = select i1 %1, i32 %b, i32 7
  ret i32 %2
}
;> select_by_zero_test:
;>   move s8, s1
;>   bz s0, .+8
;>   move s8, 7
;>   move s0, s8
;>   ret

define i32 @scalar_select(i1 %a, i32 %b, i32 %c) {
  %1 = select i1 %a, i32 %b, i32 %c
  ret i32 %1
}
;> scalar_select:
;>   and s8, s0, 1
;>   bz s8, .+8
;>   move s2, s1
;>   move s0, s2
;>   ret

define i32 @scalar_select(i32 %a, i32 %b) {
  %1 = icmp eq i32 %a, 0
  %2 = select i1 %1, i32 %a, i32 %b
  ret i32 %2
}
;> scalar_select:
;>   move s8, s1
;>   bnz s0, .+8
;>   move s8, s0
;>   move s0, s8
;>   ret

define i32 @scalar_select(float %a, float %b, i32 %c) {
  %1 = fcmp olt float %a, %b
  %2 = select i1 %1, i32 7, i32 %c
  ret i32 %2
}
;> scalar_select:
;>   cmplt_f s8, s0, s1
;>   bz s8, .+8
;>   move s2, 7
;>   move s0, s2
;>   ret

define i32 @scalar_select(i1 %a, i32 %b) {
  %1 = xor i1 %a, false
  %2 = select i1 %1, i32 %b, i32 7
  ret i32 %2
}
;> scalar_select:
;>   and s8, s0, 1
;>   cmpne_i s9, s8, 0
;>   move s10, 0
;>   xor s11, s9, s10
;>   bnz s11, .+8
;>   move s1, 7
;>   move s0, s1
;>   ret

define i32 @scalar_select(i32 %a, i32 %b, i32 %c) {
  %1 = icmp sgt i32 %a, 7
  %2 = select i1 %1, i32 %b, i32 %c
  ret i32 %2
}
;> scalar_select:
;>   cmpgt_i s8, s0, 7
;>   bz s8, .+8
;>   move s2, s1
;>   move s0, s2
;>   ret

; run: nyuzi -O2

define i32 @scalar_select(i32 %a) {
  %1 = icmp ult i32 %a, 1
  %2 = select i1 %1, i32 2, i32 %a
  ret i32 %2
}
;> scalar_select:
;>   bnz s0, .+8
;>   move s0, 2
;>   ret
