; run: nyuzi inline

define internal i32 @larger(i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  br i1 %less, label %second, label %first
first:
  ret i32 %a
second:
  ret i32 %b
}
define i32 @several_returns(i32 %x) {
  %y = call i32 @larger(i32 %x, i32 0)
  ret i32 %y
}
;> define internal i32 @larger(i32 %a, i32 %b) {
;> 0:
;>   %less = icmp slt i32 %a, %b
;>   br i1 %less, label %second, label %first
;> first:
;>   ret i32 %a
;> second:
;>   ret i32 %b
;> }
;> define i32 @several_returns(i32 %x) {
;> 0:
;>   br label %1
;> 1:
;>   %2 = icmp slt i32 %x, 0
;>   br i1 %2, label %4, label %3
;> 3:
;>   br label %5
;> 4:
;>   br label %5
;> 5:
;>   %y = phi i32 [ %x, %3 ], [ 0, %4 ]
;>   ret i32 %y
;> }

define internal void @clear(ptr byval(i32) %own) {
  store i32 0, ptr %own
  ret void
}
define void @an_object_is_copied(ptr %p) {
  call void @clear(ptr byval(i32) %p)
  ret void
}
;> define internal void @clear(ptr byval([4 x i8]) align 4 %own) {
;> 0:
;>   store i32 0, ptr %own, align 4
;>   ret void
;> }
;> define void @an_object_is_copied(ptr %p) {
;> 0:
;>   %1 = alloca [4 x i8], i32 1, align 4
;>   call void @llvm.memcpy.p0.p0.i32(ptr align 4 %1, ptr align 4 %p, i32 4, i1 false)
;>   br label %2
;> 2:
;>   store i32 0, ptr %1, align 4
;>   br label %3
;> 3:
;>   ret void
;> }

define weak i32 @one() {
  ret i32 1
}
define i32 @a_weak_callee_may_be_replaced() {
  %x = call i32 @one()
  ret i32 %x
}
;> define weak i32 @one() {
;> 0:
;>   ret i32 1
;> }
;> define i32 @a_weak_callee_may_be_replaced() {
;> 0:
;>   %x = call i32 @one()
;>   ret i32 %x
;> }
