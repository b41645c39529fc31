; run: ptx

define float @abs(float %a) {
  %1 = call float @llvm.fabs.f32(float %a)
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   abs.f32 %r0, %r0;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define float @add_rn(float %a, float %b) {
  %1 = fadd float %a, %b
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   ld.param.f32 %r1, [$parameter1];
;>   add.rn.f32 %r0, %r0, %r1;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define float @copysign(float %a, float %b) {
  %1 = call float @llvm.copysign.f32(float %a, float %b)
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   ld.param.f32 %r1, [$parameter1];
;>   copysign.f32 %r0, %r1, %r0;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define double @cvt_rmi(double %a) {
  %1 = call double @llvm.floor.f64(double %a)
  ret double %1
}
;> {
;>   ld.param.f64 %rd0, [$parameter0];
;>   cvt.rmi.f64.f64 %rd0, %rd0;
;>   st.param.f64 [$result0], %rd0;
;>   ret;
;> }

define double @cvt_rni(double %a) {
  %1 = call double @llvm.roundeven.f64(double %a)
  ret double %1
}
;> {
;>   ld.param.f64 %rd0, [$parameter0];
;>   cvt.rni.f64.f64 %rd0, %rd0;
;>   st.param.f64 [$result0], %rd0;
;>   ret;
;> }

define float @cvt_rpi(float %a) {
  %1 = call float @llvm.ceil.f32(float %a)
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   cvt.rpi.f32.f32 %r0, %r0;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define float @cvt_rzi(float %a) {
  %1 = call float @llvm.trunc.f32(float %a)
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   cvt.rzi.f32.f32 %r0, %r0;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define float @div_rn(float %a, float %b) {
  %1 = fdiv float %a, %b
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   ld.param.f32 %r1, [$parameter1];
;>   div.rn.f32 %r0, %r0, %r1;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define float @fma_rn(float %a, float %b, float %c) {
  %1 = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   ld.param.f32 %r1, [$parameter1];
;>   ld.param.f32 %r2, [$parameter2];
;>   fma.rn.f32 %r0, %r0, %r1, %r2;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define float @max(float %a, float %b) {
  %1 = call float @llvm.maxnum.f32(float %a, float %b)
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   ld.param.f32 %r1, [$parameter1];
;>   max.f32 %r0, %r0, %r1;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define float @min(float %a, float %b) {
  %1 = call float @llvm.minnum.f32(float %a, float %b)
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   ld.param.f32 %r1, [$parameter1];
;>   min.f32 %r0, %r0, %r1;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define float @mul_rn(float %a, float %b) {
  %1 = fmul float %a, %b
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   ld.param.f32 %r1, [$parameter1];
;>   mul.rn.f32 %r0, %r0, %r1;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define float @neg(float %a) {
  %1 = fneg float %a
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   neg.f32 %r0, %r0;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define float @sqrt_rn(float %a) {
  %1 = call float @llvm.sqrt.f32(float %a)
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   sqrt.rn.f32 %r0, %r0;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define float @sub_rn(float %a, float %b) {
  %1 = fsub float %a, %b
  ret float %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   ld.param.f32 %r1, [$parameter1];
;>   sub.rn.f32 %r0, %r0, %r1;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }
