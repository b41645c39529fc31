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
;> @DW.ref.personality = internal constant ptr @personality, align 8
;> define dso_local i32 @invoking() noinline {
;> 0:
;>   %1 = call <{ i32, ptr, i32 }> @g()
;>   %2 = extractvalue <{ i32, ptr, i32 }> %1, 0
;>   %3 = extractvalue <{ i32, ptr, i32 }> %1, 1
;>   %4 = extractvalue <{ i32, ptr, i32 }> %1, 2
;>   %5 = insertvalue { ptr, i32 } undef, ptr %3, 0
;>   %6 = insertvalue { ptr, i32 } %5, i32 %4, 1
;>   %7 = icmp eq ptr %3, null
;>   br i1 %7, label %8, label %pad, !prof !0
;> pad:
;>   %e = phi { ptr, i32 } [ %6, %0 ]
;>   br label %join
;> join:
;>   %y = phi i32 [ %x, %8 ], [ 0, %pad ]
;>   ret i32 %y
;> 8:
;>   %x = freeze i32 %2
;>   br label %join
;> }
;> !0 = !{!"branch_weights", i32 1048576, i32 1}

@counter = thread_local global i32 5
define i32 @thread_local() {
  %x = load i32, ptr @counter
  ret i32 %x
}
;> @counter = dso_local thread_local global [4 x i8] c"\05\00\00\00", align 4
;> define dso_local i32 @thread_local() {
;> 0:
;>   %1 = call ptr @__tls_get_addr(ptr @counter)
;>   %x = load i32, ptr %1, align 4
;>   ret i32 %x
;> }

@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @leave, ptr null }]
declare void @leave()
;> @llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @leave, ptr null }]

; Assembly that does nothing goes, and the rest stays.
define i32 @assembly(i32 %a, i32 %b) {
  %empty = call i32 asm "", "=r,r,0,~{dirflag}"(i32 %a, i32 %b)
  %idle = call i32 asm ".p2align 4\0Anop; pause # wait; here", "=r,r,0,~{dirflag}"(i32 %a, i32 %empty)
  %foreign = call i32 asm "nop", "=r,0"(i32 %idle)
  %working = call i32 asm "nop; incl $0", "=r,0,~{dirflag}"(i32 %foreign)
  %untied = call i32 asm "", "=r,r"(i32 %working)
  ret i32 %untied
}
;> define dso_local i32 @assembly(i32 %a, i32 %b) {
;> 0:
;>   %foreign = call i32 asm sideeffect "nop", "=r,0"(i32 %b)
;>   %working = call i32 asm sideeffect "nop; incl $0", "=r,0,~{dirflag}"(i32 %foreign)
;>   ret i32 0
;> }

define ptr @julias_thread_pointer() {
  %thread = call ptr asm "movq %fs:0, $0", "=r"()
  ret ptr %thread
}
;> define dso_local ptr @julias_thread_pointer() {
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
;> define dso_local i32 @expected(i64 %x) {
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
;> define dso_local i32 @intrinsics(i32 %a, i32 %b) {
;> 0:
;>   %kept = call i32 @llvm.x86.bmi.pdep.32(i32 %a, i32 %b)
;>   %expanded = call i32 @llvm.x86.bmi.bzhi.32(i32 %kept, i32 %b)
;>   ret i32 %expanded
;> }
