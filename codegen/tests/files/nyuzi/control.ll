; run: nyuzi

define i32 @branch(i1 %a) {
  %1 = xor i1 %a, true
  br i1 %1, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;>   and s8, s0, 1
;>   cmpne_i s9, s8, 0
;>   bnz s9, .Lblock0_2
;> .Lblock0_1:
;>   move s0, 1
;>   ret
;> .Lblock0_2:
;>   move s0, 2
;>   ret

define i32 @branch(float %a, float %b) {
  %1 = fcmp ueq float %a, %b
  br i1 %1, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;>   cmplt_f s8, s0, s1
;>   cmpgt_f s9, s0, s1
;>   or s10, s8, s9
;>   bnz s10, .Lblock0_2
;> .Lblock0_1:
;>   move s0, 1
;>   ret
;> .Lblock0_2:
;>   move s0, 2
;>   ret

define i32 @branch(i1 %a) {
  br i1 %a, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;>   and s8, s0, 1
;>   bz s8, .Lblock0_2
;> .Lblock0_1:
;>   move s0, 1
;>   ret
;> .Lblock0_2:
;>   move s0, 2
;>   ret

define i32 @branch(i32 %a) {
  %1 = icmp eq i32 %a, 0
  br i1 %1, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;>   bnz s0, .Lblock0_2
;> .Lblock0_1:
;>   move s0, 1
;>   ret
;> .Lblock0_2:
;>   move s0, 2
;>   ret

define i32 @jump_table(i32 %a) {
  switch i32 %a, label %x [i32 0, label %y i32 1, label %z i32 2, label %y i32 3, label %z i32 4, label %y]
x:
  ret i32 1
y:
  ret i32 2
z:
  ret i32 3
}
;> jump_table:
;>   cmple_u s8, s0, 4
;>   bz s8, .Lblock0_4
;> .Lblock0_1:
;>   movehi s9, hi(.Lpool0)
;>   or s9, s9, lo(.Lpool0)
;>   shl s10, s0, 2
;>   add_i s8, s9, s10
;>   load_32 s11, (s8)
;>   b s11
;> .Lblock0_2:
;>   move s0, 3
;>   ret
;> .Lblock0_3:
;>   move s0, 2
;>   ret
;> .Lblock0_4:
;>   move s0, 1
;>   ret
;> .Lpool0:
;>   .long .Lblock0_3
;>   .long .Lblock0_2
;>   .long .Lblock0_3
;>   .long .Lblock0_2
;>   .long .Lblock0_3

define void @trap() {
  call void @llvm.trap()
  unreachable
}
;> trap:
;>   break
;>   break

define i32 @direct_call(i32 %a) {
  %1 = call i32 @g(i32 %a, i32 3)
  ret i32 %1
}
declare i32 @g(i32, i32)
;> direct_call:
;>   add_i sp, sp, -64
;>   store_32 ra, 60(sp)
;>   move s1, 3
;>   call g
;>   load_32 ra, 60(sp)
;>   add_i sp, sp, 64
;>   ret

define void @dynamic_alloca(i32 %a) {
  %1 = call ptr @llvm.stacksave.p0()
  %2 = alloca i8, i32 %a
  store volatile i8 1, ptr %2
  call void @llvm.stackrestore.p0(ptr %1)
  ret void
}
;> dynamic_alloca:
;>   add_i sp, sp, -64
;>   store_32 fp, 60(sp)
;>   add_i fp, sp, 64
;>   move s8, sp
;>   sub_i s9, sp, s0
;>   and s9, s9, -64
;>   add_i sp, s9, 0
;>   move s11, 1
;>   store_8 s11, (s9)
;>   move sp, s8
;>   add_i sp, fp, -64
;>   load_32 fp, 60(sp)
;>   add_i sp, sp, 64
;>   ret

define i32 @getcr() {
  %1 = call i32 @llvm.nyuzi.__builtin_nyuzi_read_control_reg(i32 6)
  ret i32 %1
}
;> getcr:
;>   getcr s0, 6
;>   ret

define void @setcr(i32 %a) {
  call void @llvm.nyuzi.__builtin_nyuzi_write_control_reg(i32 7, i32 %a)
  ret void
}
;> setcr:
;>   setcr s0, 7
;>   ret

define void @variadic_area(ptr %a, ...) {
  call void @llvm.va_start.p0(ptr %a)
  ret void
}
;> variadic_area:
;>   load_32 s8, (sp)
;>   add_i s9, sp, 4
;>   store_32 s9, (s8)
;>   ret
