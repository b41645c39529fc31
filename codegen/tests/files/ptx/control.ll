; run: ptx

define void @dynamic_alloca(i32 %a) {
  %1 = call ptr @llvm.stacksave.p0()
  %2 = alloca i8, i32 %a
  store volatile i8 1, ptr %2
  call void @llvm.stackrestore.p0(ptr %1)
  ret void
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   stacksave.u64 %rd0;
;>   cvt.u64.u32 %rd1, %r0;
;>   alloca.u64 %rd1, %rd1, 1;
;>   cvta.local.u64 %rd1, %rd1;
;>   st.volatile.u8 [%rd1], 1;
;>   stackrestore.u64 %rd0;
;>   ret;
;> }

define void @barrier() {
  call void @llvm.nvvm.barrier0()
  ret void
}
;> {
;>   bar.sync 0;
;>   ret;
;> }

define i32 @bra(i1 %a) {
  %1 = xor i1 %a, true
  br i1 %1, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   and.b32 %r0, %r0, 1;
;>   setp.ne.u32 %p0, %r0, 0;
;>   @%p0 bra $block2;
;> $block1:
;>   st.param.u32 [$result0], 1;
;>   ret;
;> $block2:
;>   st.param.u32 [$result0], 2;
;>   ret;
;> }

define i32 @jump_table(i32 %a) {
  switch i32 %a, label %x [i32 0, label %y i32 1, label %z i32 2, label %y i32 3, label %z i32 4, label %y]
x:
  ret i32 1
y:
  ret i32 2
z:
  ret i32 3
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   setp.lt.s32 %p0, %r0, 2;
;>   @!%p0 bra $block3;
;> $block1:
;>   setp.eq.u32 %p0, %r0, 0;
;>   @%p0 bra $block12;
;> $block2:
;>   setp.eq.u32 %p0, %r0, 1;
;>   @%p0 bra $block7;
;>   bra $block15;
;> $block3:
;>   setp.eq.u32 %p0, %r0, 2;
;>   @%p0 bra $block12;
;> $block4:
;>   setp.eq.u32 %p0, %r0, 3;
;>   @!%p0 bra $block8;
;> $block7:
;>   st.param.u32 [$result0], 3;
;>   ret;
;> $block8:
;>   setp.eq.u32 %p0, %r0, 4;
;>   @!%p0 bra $block15;
;> $block12:
;>   st.param.u32 [$result0], 2;
;>   ret;
;> $block15:
;>   st.param.u32 [$result0], 1;
;>   ret;
;> }

define i32 @direct_call(i32 %a) {
  %1 = call i32 @g(i32 %a, i32 3)
  ret i32 %1
}
declare i32 @g(i32, i32)
;> .extern .func (.param .b32 $returned0) g(.param .b32 $argument0, .param .b32 $argument1);
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   {
;>   st.param.u32 [$argument0], %r0;
;>   st.param.u32 [$argument1], 3;
;>   call ($returned0), g, ($argument0, $argument1);
;>   ld.param.u32 %r0, [$returned0];
;>   }
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define i32 @special_register() {
  %1 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  ret i32 %1
}
;> {
;>   mov.u32 %r0, %tid.x;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }

define void @trap() {
  call void @llvm.trap()
  unreachable
}
;> {
;>   trap;
;>   trap;
;>   exit;
;> }

define i32 @warp(i32 %a) {
  %1 = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %a, i32 1, i32 31)
  ret i32 %1
}
;> {
;>   ld.param.u32 %r0, [$parameter0];
;>   shfl.sync.down.b32 %r0, %r0, 1, 31, -1;
;>   st.param.u32 [$result0], %r0;
;>   ret;
;> }
