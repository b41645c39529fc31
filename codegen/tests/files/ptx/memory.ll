; run: ptx

define i32 @atom(ptr %a, i32 %b) {
  %1 = atomicrmw add ptr %a, i32 %b monotonic
  ret i32 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.u32 %r1, [%rd0];
;>   add.s32 %r2, %r1, %r0;
;>   @%p0 st.u32 [%rd0], %r2;
;>   @!%p0 atom.add.u32 %r2, [%rd0], %r0;
;>   selp.b32 %r0, %r1, %r2, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @atom(ptr %a, i32 %b) {
  %1 = atomicrmw and ptr %a, i32 %b monotonic
  ret i32 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.u32 %r1, [%rd0];
;>   and.b32 %r2, %r1, %r0;
;>   @%p0 st.u32 [%rd0], %r2;
;>   @!%p0 atom.and.b32 %r2, [%rd0], %r0;
;>   selp.b32 %r0, %r1, %r2, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define float @atom(ptr %a, float %b) {
  %1 = atomicrmw fadd ptr %a, float %b monotonic
  ret float %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.f32 %r0, [$parameter1];
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.f32 %r1, [%rd0];
;>   add.rn.f32 %r2, %r1, %r0;
;>   @%p0 st.f32 [%rd0], %r2;
;>   @!%p0 atom.add.f32 %r2, [%rd0], %r0;
;>   selp.f32 %r0, %r1, %r2, %p0;
;>   st.param.f32 [$result0], %r0;
;>   ret;
;> }

define i32 @atom(ptr %a, i32 %b) {
  %1 = atomicrmw or ptr %a, i32 %b monotonic
  ret i32 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.u32 %r1, [%rd0];
;>   or.b32 %r2, %r1, %r0;
;>   @%p0 st.u32 [%rd0], %r2;
;>   @!%p0 atom.or.b32 %r2, [%rd0], %r0;
;>   selp.b32 %r0, %r1, %r2, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @atom(ptr %a, i32 %b) {
  %1 = atomicrmw max ptr %a, i32 %b monotonic
  ret i32 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.u32 %r1, [%rd0];
;>   max.s32 %r2, %r1, %r0;
;>   @%p0 st.u32 [%rd0], %r2;
;>   @!%p0 atom.max.s32 %r2, [%rd0], %r0;
;>   selp.b32 %r0, %r1, %r2, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @atom(ptr %a, i32 %b) {
  %1 = atomicrmw min ptr %a, i32 %b monotonic
  ret i32 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.u32 %r1, [%rd0];
;>   min.s32 %r2, %r1, %r0;
;>   @%p0 st.u32 [%rd0], %r2;
;>   @!%p0 atom.min.s32 %r2, [%rd0], %r0;
;>   selp.b32 %r0, %r1, %r2, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @atom(ptr %a, i32 %b) {
  %1 = atomicrmw sub ptr %a, i32 %b monotonic
  ret i32 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   neg.s32 %r1, %r0;
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.u32 %r2, [%rd0];
;>   sub.s32 %r0, %r2, %r0;
;>   @%p0 st.u32 [%rd0], %r0;
;>   @!%p0 atom.add.u32 %r0, [%rd0], %r1;
;>   selp.b32 %r1, %r2, %r0, %p0;
;>   st.param.u32 [$result0], %r1;
;>   ret;
;> }

define i32 @atom(ptr %a, i32 %b) {
  %1 = atomicrmw umax ptr %a, i32 %b monotonic
  ret i32 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.u32 %r1, [%rd0];
;>   max.u32 %r2, %r1, %r0;
;>   @%p0 st.u32 [%rd0], %r2;
;>   @!%p0 atom.max.u32 %r2, [%rd0], %r0;
;>   selp.b32 %r0, %r1, %r2, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @atom(ptr %a, i32 %b) {
  %1 = atomicrmw umin ptr %a, i32 %b monotonic
  ret i32 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.u32 %r1, [%rd0];
;>   min.u32 %r2, %r1, %r0;
;>   @%p0 st.u32 [%rd0], %r2;
;>   @!%p0 atom.min.u32 %r2, [%rd0], %r0;
;>   selp.b32 %r0, %r1, %r2, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @atom(ptr %a, i32 %b) {
  %1 = atomicrmw xor ptr %a, i32 %b monotonic
  ret i32 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.u32 %r1, [%rd0];
;>   xor.b32 %r2, %r1, %r0;
;>   @%p0 st.u32 [%rd0], %r2;
;>   @!%p0 atom.xor.b32 %r2, [%rd0], %r0;
;>   selp.b32 %r0, %r1, %r2, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @atom(ptr %a, i32 %b) {
  %1 = atomicrmw xchg ptr %a, i32 %b monotonic
  ret i32 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.u32 %r1, [%rd0];
;>   @%p0 st.u32 [%rd0], %r0;
;>   @!%p0 atom.exch.b32 %r0, [%rd0], %r0;
;>   selp.b32 %r0, %r1, %r0, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @compare_exchange(ptr %a, i32 %b, i32 %c) {
  %1 = cmpxchg ptr %a, i32 %b, i32 %c monotonic monotonic
  %2 = extractvalue { i32, i1 } %1, 0
  ret i32 %2
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u32 %r0, [$parameter1];
;>   ld.param.u32 %r1, [$parameter2];
;>   isspacep.local %p0, %rd0;
;>   @%p0 ld.u32 %r2, [%rd0];
;>   setp.eq.b32 %p1, %r2, %r0;
;>   selp.b32 %r3, %r1, %r2, %p1;
;>   @%p0 st.u32 [%rd0], %r3;
;>   @!%p0 atom.cas.b32 %r3, [%rd0], %r0, %r1;
;>   selp.b32 %r0, %r2, %r3, %p0;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @ld(ptr %a) {
  %1 = load i16, ptr %a
  %2 = zext i16 %1 to i32
  ret i32 %2
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.u16 %r0, [%rd0];
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @ld(ptr %a) {
  %1 = load i32, ptr %a, align 4
  ret i32 %1
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.u32 %r0, [%rd0];
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define void @fence() {
  fence seq_cst
  ret void
}
;> {
;>   membar.sys;
;>   ret;
;> }

define void @variadic_area(ptr %a, ...) {
  call void @llvm.va_start.p0(ptr %a)
  ret void
}
;> {
;>   ld.param.u64 %rd0, [$parameter0];
;>   ld.param.u64 %rd1, [$parameter1];
;>   st.v2.u32 [%rd0], {48, 176};
;>   st.u64 [%rd0+8], %rd1;
;>   st.u64 [%rd0+16], %rd1;
;>   ret;
;> }
