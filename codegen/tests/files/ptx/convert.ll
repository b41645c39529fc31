; run: ptx

define double @cvt(float %a) {
  %1 = fpext float %a to double
  ret double %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   cvt.f64.f32 %rd0, %r0;
;>   st.param.f64 [$result0], %rd0;
;>   ret;
;> }

define i64 @cvt(i32 %a) {
  %1 = sext i32 %a to i64
  %2 = shl i64 %1, 255
  ret i64 %2
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   cvt.s64.s32 %rd0, %r0;
;>   cvt.u32.u64 %r0, 255;
;>   shl.b64 %rd0, %rd0, %r0;
;>   st.param.u64 [$result0], %rd0;
;>   ret;
;> }

define float @cvt_rn(double %a) {
  %1 = fptrunc double %a to float
  ret float %1
}
;> {
;>   ld.param.f64 %rd0, [$parameter0];
;>   cvt.rn.f32.f64 %r0, %rd0;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define double @cvt_rn(i64 %a) {
  %1 = sitofp i64 %a to double
  ret double %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   cvt.rn.f64.s64 %rd0, %rd0;
;>   st.param.f64 [$result0], %rd0;
;>   ret;
;> }

define float @cvt_rn(i32 %a) {
  %1 = uitofp i32 %a to float
  ret float %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   cvt.rn.f32.u32 %r0, %r0;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define i32 @cvt_rzi(double %a) {
  %1 = fptosi double %a to i32
  ret i32 %1
}
;> {
;>   ld.param.f64 %rd0, [$parameter0];
;>   cvt.rzi.s32.f64 %r0, %rd0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @cvt_rzi(float %a) {
  %1 = fptoui float %a to i32
  ret i32 %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   cvt.rzi.u32.f32 %r0, %r0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define ptr @cvta(ptr addrspace(3) %a) {
  %1 = addrspacecast ptr addrspace(3) %a to ptr
  ret ptr %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   cvta.shared.u64 %rd0, %rd0;
;>   st.param.u64 [$result0], %rd0;
;>   ret;
;> }

define i32 @predicate_to_integer(i1 %a) {
  %1 = sext i1 %a to i32
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   and.b32 %r0, %r0, 1;
;>   setp.ne.u32 %p0, %r0, 0;
;>   selp.s32 %r0, -1, 0, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @predicate_to_integer(i1 %a) {
  %1 = zext i1 %a to i32
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   and.b32 %r0, %r0, 1;
;>   setp.ne.u32 %p0, %r0, 0;
;>   selp.s32 %r0, 1, 0, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define float @same_bits(i32 %a) {
  %1 = bitcast i32 %a to float
  ret float %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }
