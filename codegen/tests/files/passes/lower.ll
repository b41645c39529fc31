; run: x86 lower
; Nothing unwinds.
declare i32 @g()
declare i32 @personality(...)
define i32 @invoking() personality ptr @personality {
  %x = invoke i32 @g() to label %join unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup catch ptr null
  br label %join
join:
  %y = phi i32 [ %x, %0 ], [ 0, %pad ]
  ret i32 %y
}
;> define i32 @invoking() {
;> 0:
;>   %x = call i32 @g()
;>   br label %1
;> join:
;>   %y = phi i32 [ %x, %1 ]
;>   ret i32 %y
;> 1:
;>   br label %join
;> }

@counter = thread_local global i32 5
define i32 @thread_local() {
  %x = load i32, ptr @counter
  ret i32 %x
}
;> @counter = global <{ [24 x i8], ptr }> <{ [24 x i8] c"\04\00\00\00\00\00\00\00\04\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00", ptr @counter.template }>, align 8
;> @counter.template = internal constant [4 x i8] c"\05\00\00\00", align 4
;> define i32 @thread_local() {
;> 0:
;>   %1 = call ptr @__emutls_get_address(ptr @counter)
;>   %x = load i32, ptr %1, align 4
;>   ret i32 %x
;> }

@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @leave, ptr null }]
declare void @leave()
;> @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 0, ptr @__register_destructors, ptr null }]
;> define internal void @__register_destructors() {
;> 0:
;>   %1 = call i32 @atexit(ptr @leave)
;>   ret void
;> }

; Assembly that does nothing goes, and the rest stays.
define i32 @assembly(i32 %a, i32 %b) {
  %empty = call i32 asm "", "=r,r,0,~{dirflag}"(i32 %a, i32 %b)
  %idle = call i32 asm ".p2align 4\0Anop; pause # wait; here", "=r,r,0,~{dirflag}"(i32 %a, i32 %empty)
  %foreign = call i32 asm "nop", "=r,0"(i32 %idle)
  %working = call i32 asm "nop; incl $0", "=r,0,~{dirflag}"(i32 %foreign)
  %untied = call i32 asm "", "=r,r"(i32 %working)
  ret i32 %untied
}
;> define i32 @assembly(i32 %a, i32 %b) {
;> 0:
;>   %foreign = call i32 asm sideeffect "nop", "=r,0"(i32 %b)
;>   %working = call i32 asm sideeffect "nop; incl $0", "=r,0,~{dirflag}"(i32 %foreign)
;>   %untied = call i32 asm sideeffect "", "=r,r"(i32 %working)
;>   ret i32 %untied
;> }

define ptr @julias_thread_pointer() {
  %thread = call ptr asm "movq %fs:0, $0", "=r"()
  ret ptr %thread
}
;> define ptr @julias_thread_pointer() {
;> 0:
;>   %thread = call ptr @pthread_self()
;>   ret ptr %thread
;> }

define i32 @expected(i64 %x) {
  %e = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %rare = icmp ne i64 %e, 0
  br i1 %rare, label %cold, label %hot
cold:
  ret i32 1
hot:
  ret i32 2
}
;> define i32 @expected(i64 %x) {
;> 0:
;>   %rare = icmp ne i64 %x, 0
;>   br i1 %rare, label %cold, label %hot, !prof !0
;> cold:
;>   ret i32 1
;> hot:
;>   ret i32 2
;> }
;> !0 = !{!"branch_weights", i32 1, i32 2000}

; x86 has the first as one instruction.
define i32 @intrinsics(i32 %a, i32 %b) {
  %kept = call i32 @llvm.x86.bmi.pdep.32(i32 %a, i32 %b)
  %expanded = call i32 @llvm.x86.bmi.bzhi.32(i32 %kept, i32 %b)
  ret i32 %expanded
}
;> define i32 @intrinsics(i32 %a, i32 %b) {
;> 0:
;>   %kept = call i32 @llvm.x86.bmi.pdep.32(i32 %a, i32 %b)
;>   %1 = and i32 %b, 255
;>   %2 = call i32 @llvm.umin.i32(i32 %1, i32 32)
;>   %3 = call i32 @llvm.umin.i32(i32 %2, i32 31)
;>   %4 = shl i32 -1, %3
;>   %5 = icmp eq i32 %2, %3
;>   %6 = select i1 %5, i32 %4, i32 0
;>   %7 = xor i32 %6, -1
;>   %expanded = and i32 %kept, %7
;>   ret i32 %expanded
;> }
