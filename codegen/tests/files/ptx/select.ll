; run: ptx

define i32 @selp(i1 %a, i32 %b, i32 %c) {
  %1 = select i1 %a, i32 %b, i32 %c
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   ld.param.u32 %r2, [$parameter2];
;>   and.b32 %r0, %r0, 1;
;>   setp.ne.u32 %p0, %r0, 0;
;>   selp.b32 %r0, %r1, %r2, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @selp_of_a_negation(i1 %a, i32 %b, i32 %c) {
  %1 = xor i1 %a, true
  %2 = select i1 %1, i32 %b, i32 %c
  ret i32 %2
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   ld.param.u32 %r1, [$parameter1];
;>   ld.param.u32 %r2, [$parameter2];
;>   and.b32 %r0, %r0, 1;
;>   setp.ne.u32 %p0, %r0, 0;
;>   selp.b32 %r0, %r2, %r1, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }
