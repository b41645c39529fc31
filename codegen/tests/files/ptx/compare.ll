; run: ptx

define i1 @setp(float %a, float %b) {
  %1 = fcmp une float %a, %b
  ret i1 %1
}
;> {
;>   ld.param.f32 %r0, [$parameter0];
;>   ld.param.f32 %r1, [$parameter1];
;>   setp.neu.f32 %p0, %r0, %r1;
;>   selp.s32 %r0, 1, 0, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }
