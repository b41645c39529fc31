; run: nyuzi

define <16 x i32> @gather(ptr %a, <16 x i1> %b, <16 x i32> %c) {
  %1 = getelementptr i32, ptr %a, <16 x i32> %c
  %2 = call <16 x i32> @llvm.masked.gather.v16i32.v16p0(<16 x ptr> %1, i32 4, <16 x i1> %b, <16 x i32> %c)
  ret <16 x i32> %2
}
;> gather:
;>   shl v25, v0, 2
;>   add_i v24, v25, s0
;>   load_gath_mask v0, s1, (v24)
;>   ret

define <16 x i32> @add_i(<16 x i32> %a) {
  %1 = add <16 x i32> %a, splat (i32 100000)
  ret <16 x i32> %1
}
;> add_i:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   add_i v0, v0, s8
;>   ret

define <16 x i32> @add_i(<16 x i32> %a) {
  %1 = add <16 x i32> %a, splat (i32 7)
  ret <16 x i32> %1
}
;> add_i:
;>   add_i v0, v0, 7
;>   ret

define i32 @add_i(i32 %a, i32 %b) {
  %1 = add i32 %a, %b
  ret i32 %1
}
;> add_i:
;>   add_i s0, s0, s1
;>   ret

define <16 x i32> @and(<16 x i32> %a, i32 %b) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = and <16 x i32> %a, %2
  ret <16 x i32> %3
}
;> and:
;>   and v0, v0, s0
;>   ret

define <16 x i32> @and(<16 x i32> %a) {
  %1 = and <16 x i32> %a, splat (i32 100000)
  ret <16 x i32> %1
}
;> and:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   and v0, v0, s8
;>   ret

define <16 x i32> @and(<16 x i32> %a) {
  %1 = and <16 x i32> %a, splat (i32 7)
  ret <16 x i32> %1
}
;> and:
;>   and v0, v0, 7
;>   ret

define i32 @and(i32 %a, i32 %b) {
  %1 = and i32 %a, %b
  ret i32 %1
}
;> and:
;>   and s0, s0, s1
;>   ret

define <16 x i32> @ashr(<16 x i32> %a, i32 %b) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = ashr <16 x i32> %a, %2
  ret <16 x i32> %3
}
;> ashr:
;>   ashr v0, v0, s0
;>   ret

define <16 x i32> @ashr(<16 x i32> %a) {
  %1 = ashr <16 x i32> %a, splat (i32 100000)
  ret <16 x i32> %1
}
;> ashr:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   ashr v0, v0, s8
;>   ret

define <16 x i32> @ashr(<16 x i32> %a) {
  %1 = ashr <16 x i32> %a, splat (i32 7)
  ret <16 x i32> %1
}
;> ashr:
;>   ashr v0, v0, 7
;>   ret

define i32 @ashr(i32 %a, i32 %b) {
  %1 = ashr i32 %a, %b
  ret i32 %1
}
;> ashr:
;>   ashr s0, s0, s1
;>   ret

define i32 @clz(i32 %a) {
  %1 = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  ret i32 %1
}
;> clz:
;>   clz s0, s0
;>   ret

define i32 @ctz(i32 %a) {
  %1 = call i32 @llvm.cttz.i32(i32 %a, i1 false)
  ret i32 %1
}
;> ctz:
;>   ctz s0, s0
;>   ret

define <16 x i32> @mulh_i(<16 x i32> %a, i32 %b) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = sext <16 x i32> %a to <16 x i64>
  %4 = sext <16 x i32> %2 to <16 x i64>
  %5 = mul <16 x i64> %3, %4
  %6 = lshr <16 x i64> %5, splat (i64 32)
  %7 = trunc <16 x i64> %6 to <16 x i32>
  ret <16 x i32> %7
}
;> mulh_i:
;>   mulh_i v0, v0, s0
;>   ret

define <16 x i32> @mulh_i(<16 x i32> %a) {
  %1 = sext <16 x i32> %a to <16 x i64>
  %2 = sext <16 x i32> splat (i32 65535) to <16 x i64>
  %3 = mul <16 x i64> %1, %2
  %4 = lshr <16 x i64> %3, splat (i64 32)
  %5 = trunc <16 x i64> %4 to <16 x i32>
  ret <16 x i32> %5
}
;> mulh_i:
;>   movehi s8, 7
;>   or s8, s8, 8191
;>   mulh_i v0, v0, s8
;>   ret

define i32 @mulh_i(i32 %a) {
  %1 = sext i32 %a to i64
  %2 = sext i32 7 to i64
  %3 = mul i64 %1, %2
  %4 = lshr i64 %3, 32
  %5 = trunc i64 %4 to i32
  ret i32 %5
}
;> mulh_i:
;>   mulh_i s0, s0, 7
;>   ret

define i32 @mulh_i(i32 %a, i32 %b) {
  %1 = sext i32 %a to i64
  %2 = sext i32 %b to i64
  %3 = mul i64 %1, %2
  %4 = lshr i64 %3, 32
  %5 = trunc i64 %4 to i32
  ret i32 %5
}
;> mulh_i:
;>   mulh_i s0, s0, s1
;>   ret

define <16 x i32> @mulh_u(<16 x i32> %a, i32 %b) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = zext <16 x i32> %a to <16 x i64>
  %4 = zext <16 x i32> %2 to <16 x i64>
  %5 = mul <16 x i64> %3, %4
  %6 = lshr <16 x i64> %5, splat (i64 32)
  %7 = trunc <16 x i64> %6 to <16 x i32>
  ret <16 x i32> %7
}
;> mulh_u:
;>   mulh_u v0, v0, s0
;>   ret

define <16 x i32> @mulh_u(<16 x i32> %a) {
  %1 = zext <16 x i32> %a to <16 x i64>
  %2 = zext <16 x i32> splat (i32 100000) to <16 x i64>
  %3 = mul <16 x i64> %1, %2
  %4 = lshr <16 x i64> %3, splat (i64 32)
  %5 = trunc <16 x i64> %4 to <16 x i32>
  ret <16 x i32> %5
}
;> mulh_u:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   mulh_u v0, v0, s8
;>   ret

define <16 x i32> @mulh_u(<16 x i32> %a) {
  %1 = zext <16 x i32> %a to <16 x i64>
  %2 = zext <16 x i32> splat (i32 7) to <16 x i64>
  %3 = mul <16 x i64> %1, %2
  %4 = lshr <16 x i64> %3, splat (i64 32)
  %5 = trunc <16 x i64> %4 to <16 x i32>
  ret <16 x i32> %5
}
;> mulh_u:
;>   mulh_u v0, v0, 7
;>   ret

define i32 @mulh_u(i32 %a, i32 %b) {
  %1 = zext i32 %a to i64
  %2 = zext i32 %b to i64
  %3 = mul i64 %1, %2
  %4 = lshr i64 %3, 32
  %5 = trunc i64 %4 to i32
  ret i32 %5
}
;> mulh_u:
;>   mulh_u s0, s0, s1
;>   ret

define <16 x i32> @mull_i(<16 x i32> %a, i32 %b) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = mul <16 x i32> %a, %2
  ret <16 x i32> %3
}
;> mull_i:
;>   mull_i v0, v0, s0
;>   ret

define <16 x i32> @mull_i(<16 x i32> %a) {
  %1 = mul <16 x i32> %a, splat (i32 100000)
  ret <16 x i32> %1
}
;> mull_i:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   mull_i v0, v0, s8
;>   ret

define <16 x i32> @mull_i(<16 x i32> %a) {
  %1 = mul <16 x i32> %a, splat (i32 7)
  ret <16 x i32> %1
}
;> mull_i:
;>   mull_i v0, v0, 7
;>   ret

define i32 @mull_i(i32 %a, i32 %b) {
  %1 = mul i32 %a, %b
  ret i32 %1
}
;> mull_i:
;>   mull_i s0, s0, s1
;>   ret

define i1 @not(i1 %a) {
  %1 = xor i1 %a, true
  ret i1 %1
}
;> not:
;>   and s8, s0, 1
;>   cmpne_i s9, s8, 0
;>   cmpeq_i s10, s9, 0
;>   and s0, s10, 1
;>   ret

define <16 x i1> @not(<16 x i1> %a) {
  %1 = xor <16 x i1> %a, splat (i1 true)
  ret <16 x i1> %1
}
;> not:
;>   xor s0, s0, -1
;>   ret

define <16 x i32> @or(<16 x i32> %a, i32 %b) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = or <16 x i32> %a, %2
  ret <16 x i32> %3
}
;> or:
;>   or v0, v0, s0
;>   ret

define <16 x i32> @or(<16 x i32> %a) {
  %1 = or <16 x i32> %a, splat (i32 65535)
  ret <16 x i32> %1
}
;> or:
;>   movehi s8, 7
;>   or s8, s8, 8191
;>   or v0, v0, s8
;>   ret

define <16 x i32> @or(<16 x i32> %a) {
  %1 = or <16 x i32> %a, splat (i32 7)
  ret <16 x i32> %1
}
;> or:
;>   or v0, v0, 7
;>   ret

define i32 @or(i32 %a, i32 %b) {
  %1 = or i32 %a, %b
  ret i32 %1
}
;> or:
;>   or s0, s0, s1
;>   ret

define i32 @extend_sign(i32 %a) {
  %1 = shl i32 %a, 16
  %2 = ashr i32 %1, 16
  ret i32 %2
}
;> extend_sign:
;>   sext_16 s0, s0
;>   ret

define i32 @extend_sign(i32 %a) {
  %1 = shl i32 %a, 24
  %2 = ashr i32 %1, 24
  ret i32 %2
}
;> extend_sign:
;>   sext_8 s0, s0
;>   ret

define <16 x i32> @shl(<16 x i32> %a, i32 %b) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = shl <16 x i32> %a, %2
  ret <16 x i32> %3
}
;> shl:
;>   shl v0, v0, s0
;>   ret

define <16 x i32> @shl(<16 x i32> %a) {
  %1 = shl <16 x i32> %a, splat (i32 100000)
  %2 = ashr <16 x i32> %1, splat (i32 -1)
  ret <16 x i32> %2
}
;> shl:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   shl v25, v0, s8
;>   ashr v0, v25, -1
;>   ret

define <16 x i32> @shl(<16 x i32> %a) {
  %1 = shl <16 x i32> %a, undef
  ret <16 x i32> %1
}
;> shl:
;>   move v25, 0
;>   shl v0, v0, v25
;>   ret

define <16 x i32> @shr(<16 x i32> %a, i32 %b) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = lshr <16 x i32> %a, %2
  ret <16 x i32> %3
}
;> shr:
;>   shr v0, v0, s0
;>   ret

define <16 x i32> @shr(<16 x i32> %a) {
  %1 = lshr <16 x i32> %a, splat (i32 65535)
  ret <16 x i32> %1
}
;> shr:
;>   movehi s8, 7
;>   or s8, s8, 8191
;>   shr v0, v0, s8
;>   ret

define <16 x i32> @shr(<16 x i32> %a) {
  %1 = lshr <16 x i32> %a, splat (i32 7)
  ret <16 x i32> %1
}
;> shr:
;>   shr v0, v0, 7
;>   ret

define i32 @shr(i32 %a, i32 %b) {
  %1 = lshr i32 %a, %b
  ret i32 %1
}
;> shr:
;>   shr s0, s0, s1
;>   ret

define <16 x i32> @sub_i(<16 x i32> %a, i32 %b) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = sub <16 x i32> %a, %2
  ret <16 x i32> %3
}
;> sub_i:
;>   sub_i v0, v0, s0
;>   ret

define <16 x i32> @sub_i(<16 x i32> %a) {
  %1 = sub <16 x i32> %a, splat (i32 100000)
  ret <16 x i32> %1
}
;> sub_i:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   sub_i v0, v0, s8
;>   ret

define <16 x i32> @sub_i(<16 x i32> %a) {
  %1 = sub <16 x i32> %a, splat (i32 7)
  ret <16 x i32> %1
}
;> sub_i:
;>   sub_i v0, v0, 7
;>   ret

define i32 @sub_i(i32 %a, i32 %b) {
  %1 = sub i32 %a, %b
  ret i32 %1
}
;> sub_i:
;>   sub_i s0, s0, s1
;>   ret

define <16 x i32> @wrapping_shift(<16 x i32> %a, <16 x i32> %b) {
  %1 = and <16 x i32> %b, splat (i32 31)
  %2 = ashr <16 x i32> %a, %1
  ret <16 x i32> %2
}
;> wrapping_shift:
;>   ashr v0, v0, v1
;>   ret

define i32 @wrapping_shift(i32 %a, i32 %b) {
  %1 = and i32 %b, 31
  %2 = lshr i32 %a, %1
  ret i32 %2
}
;> wrapping_shift:
;>   shr s0, s0, s1
;>   ret

define i32 @wrapping_shift(i32 %a, i32 %b) {
  %1 = and i32 %b, 31
  %2 = shl i32 %a, %1
  ret i32 %2
}
;> wrapping_shift:
;>   shl s0, s0, s1
;>   ret

define <16 x i32> @xor(<16 x i32> %a, i32 %b) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = xor <16 x i32> %a, %2
  ret <16 x i32> %3
}
;> xor:
;>   xor v0, v0, s0
;>   ret

define <16 x i32> @xor(<16 x i32> %a) {
  %1 = xor <16 x i32> %a, splat (i32 100000)
  ret <16 x i32> %1
}
;> xor:
;>   movehi s8, 12
;>   or s8, s8, 1696
;>   xor v0, v0, s8
;>   ret

define <16 x i32> @xor(<16 x i32> %a) {
  %1 = xor <16 x i32> %a, splat (i32 7)
  ret <16 x i32> %1
}
;> xor:
;>   xor v0, v0, 7
;>   ret
