; run: ptx

define i32 @abs(i32 %a) {
  %1 = call i32 @llvm.abs.i32(i32 %a, i1 false)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   abs.s32 %r0, %r0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @add(i32 %a, i32 %b) {
  %1 = add i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   add.s32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @and(i32 %a, i32 %b) {
  %1 = and i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   and.b32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @brev(i32 %a) {
  %1 = call i32 @llvm.bitreverse.i32(i32 %a)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   brev.b32 %r0, %r0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @byte_swap(i32 %a) {
  %1 = call i32 @llvm.bswap.i32(i32 %a)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   prmt.b32 %r0, %r0, 0, 291;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @clz(i32 %a) {
  %1 = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   clz.b32 %r0, %r0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @div(i32 %a, i32 %b) {
  %1 = sdiv i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   div.s32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @div(i32 %a, i32 %b) {
  %1 = udiv i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   div.u32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @mad_lo(i32 %a, i32 %b, i32 %c) {
  %1 = mul i32 %a, %b
  %2 = add i32 %1, %c
  ret i32 %2
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   ld.param.u32 %r2, [$parameter2];
;>   mad.lo.s32 %r0, %r0, %r1, %r2;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @max(i32 %a, i32 %b) {
  %1 = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   max.s32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @max(i32 %a, i32 %b) {
  %1 = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   max.u32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @min(i32 %a, i32 %b) {
  %1 = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   min.s32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @min(i32 %a, i32 %b) {
  %1 = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   min.u32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i64 @mul_hi(i64 %a, i64 %b) {
  %1 = sext i64 %a to i128
  %2 = sext i64 %b to i128
  %3 = mul i128 %1, %2
  %4 = lshr i128 %3, 64
  %5 = trunc i128 %4 to i64
  ret i64 %5
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u64 %rd1, [$parameter1];
;>   mul.hi.s64 %rd0, %rd0, %rd1;
;>   st.param.u64 [$result0], %rd0;
;>   ret;
;> }

define i64 @mul_hi(i64 %a, i64 %b) {
  %1 = zext i64 %a to i128
  %2 = zext i64 %b to i128
  %3 = mul i128 %1, %2
  %4 = lshr i128 %3, 64
  %5 = trunc i128 %4 to i64
  ret i64 %5
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u64 %rd1, [$parameter1];
;>   mul.hi.u64 %rd0, %rd0, %rd1;
;>   st.param.u64 [$result0], %rd0;
;>   ret;
;> }

define i32 @mul_lo(i32 %a, i32 %b) {
  %1 = mul i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   mul.lo.s32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @mul_wide(i32 %a, i32 %b) {
  %1 = sext i32 %a to i64
  %2 = sext i32 %b to i64
  %3 = mul i64 %1, %2
  %4 = lshr i64 %3, 32
  %5 = trunc i64 %4 to i32
  ret i32 %5
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   mul.wide.s32 %rd0, %r0, %r1;
;>   shr.u64 %rd0, %rd0, 32;
;>   cvt.u32.u64 %r0, %rd0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i64 @mul_wide(i32 %a) {
  %1 = sext i32 %a to i64
  %2 = mul i64 %1, 7
  ret i64 %2
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   mul.wide.s32 %rd0, %r0, 7;
;>   st.param.u64 [$result0], %rd0;
;>   ret;
;> }

define i32 @mul_wide(i32 %a, i32 %b) {
  %1 = zext i32 %a to i64
  %2 = zext i32 %b to i64
  %3 = mul i64 %1, %2
  %4 = lshr i64 %3, 32
  %5 = trunc i64 %4 to i32
  ret i32 %5
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   mul.wide.u32 %rd0, %r0, %r1;
;>   shr.u64 %rd0, %rd0, 32;
;>   cvt.u32.u64 %r0, %rd0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i64 @mul_wide(i32 %a) {
  %1 = zext i32 %a to i64
  %2 = mul i64 %1, 7
  ret i64 %2
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   mul.wide.u32 %rd0, %r0, 7;
;>   st.param.u64 [$result0], %rd0;
;>   ret;
;> }

define i64 @mul_wide(i32 %a) {
  %1 = sext i32 %a to i64
  %2 = shl i64 %1, 7
  ret i64 %2
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   mul.wide.s32 %rd0, %r0, 128;
;>   st.param.u64 [$result0], %rd0;
;>   ret;
;> }

define i64 @mul_wide(i32 %a) {
  %1 = zext i32 %a to i64
  %2 = shl i64 %1, 7
  ret i64 %2
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   mul.wide.u32 %rd0, %r0, 128;
;>   st.param.u64 [$result0], %rd0;
;>   ret;
;> }

define i32 @not(i32 %a) {
  %1 = xor i32 %a, -1
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   not.b32 %r0, %r0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @or(i32 %a, i32 %b) {
  %1 = or i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   or.b32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @popc(i32 %a) {
  %1 = call i32 @llvm.ctpop.i32(i32 %a)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   popc.b32 %r0, %r0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @rem(i32 %a, i32 %b) {
  %1 = srem i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   rem.s32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @rem(i32 %a, i32 %b) {
  %1 = urem i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   rem.u32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @shf_l_wrap(i32 %a, i32 %b, i32 %c) {
  %1 = call i32 @llvm.fshl.i32(i32 %a, i32 %b, i32 %c)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   ld.param.u32 %r2, [$parameter2];
;>   shf.l.wrap.b32 %r0, %r1, %r0, %r2;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @shf_r_wrap(i32 %a, i32 %b, i32 %c) {
  %1 = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 %c)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   ld.param.u32 %r2, [$parameter2];
;>   shf.r.wrap.b32 %r0, %r1, %r0, %r2;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i64 @shl(i64 %a, i32 %b) {
  %1 = zext i32 %b to i64
  %2 = shl i64 %a, %1
  ret i64 %2
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   shl.b64 %rd0, %rd0, %r0;
;>   st.param.u64 [$result0], %rd0;
;>   ret;
;> }

define i32 @shl(i32 %a) {
  %1 = shl i32 %a, 7
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   shl.b32 %r0, %r0, 7;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @shl(i32 %a, i32 %b) {
  %1 = shl i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   shl.b32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i64 @shl(i64 %a, i64 %b) {
  %1 = shl i64 %a, %b
  ret i64 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u64 %rd1, [$parameter1];
;>   cvt.u32.u64 %r0, %rd1;
;>   shl.b64 %rd1, %rd0, %r0;
;>   st.param.u64 [$result0], %rd1;
;>   ret;
;> }

define i64 @shr(i64 %a, i32 %b) {
  %1 = zext i32 %b to i64
  %2 = ashr i64 %a, %1
  ret i64 %2
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   shr.s64 %rd0, %rd0, %r0;
;>   st.param.u64 [$result0], %rd0;
;>   ret;
;> }

define i32 @shr(i32 %a) {
  %1 = ashr i32 %a, 7
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   shr.s32 %r0, %r0, 7;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @shr(i32 %a, i32 %b) {
  %1 = ashr i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   shr.s32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i64 @shr(i64 %a, i64 %b) {
  %1 = ashr i64 %a, %b
  ret i64 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u64 %rd1, [$parameter1];
;>   cvt.u32.u64 %r0, %rd1;
;>   shr.s64 %rd1, %rd0, %r0;
;>   st.param.u64 [$result0], %rd1;
;>   ret;
;> }

define i64 @shr(i64 %a, i32 %b) {
  %1 = zext i32 %b to i64
  %2 = lshr i64 %a, %1
  ret i64 %2
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   shr.u64 %rd0, %rd0, %r0;
;>   st.param.u64 [$result0], %rd0;
;>   ret;
;> }

define i32 @shr(i32 %a) {
  %1 = lshr i32 %a, 7
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   shr.u32 %r0, %r0, 7;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @shr(i32 %a, i32 %b) {
  %1 = lshr i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   shr.u32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i64 @shr(i64 %a, i64 %b) {
  %1 = lshr i64 %a, %b
  ret i64 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u64 %rd1, [$parameter1];
;>   cvt.u32.u64 %r0, %rd1;
;>   shr.u64 %rd1, %rd0, %r0;
;>   st.param.u64 [$result0], %rd1;
;>   ret;
;> }

define i32 @sub(i32 %a, i32 %b) {
  %1 = sub i32 %a, %b
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   sub.s32 %r0, %r0, %r1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @trailing_zeros(i32 %a) {
  %1 = call i32 @llvm.cttz.i32(i32 %a, i1 false)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   brev.b32 %r0, %r0;
;>   clz.b32 %r0, %r0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @xor(i32 %a) {
  %1 = xor i32 %a, 7
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   xor.b32 %r0, %r0, 7;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }
