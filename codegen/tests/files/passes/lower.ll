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

@counter = thread_local global i32 5
define i32 @thread_local() {
  %x = load i32, ptr @counter
  ret i32 %x
}

@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @leave, ptr null }]
declare void @leave()

; Assembly that does nothing goes, and the rest stays.
define i32 @assembly(i32 %a, i32 %b) {
  %empty = call i32 asm "", "=r,r,0,~{dirflag}"(i32 %a, i32 %b)
  %idle = call i32 asm ".p2align 4\0Anop; pause # wait; here", "=r,r,0,~{dirflag}"(i32 %a, i32 %empty)
  %foreign = call i32 asm "nop", "=r,0"(i32 %idle)
  %working = call i32 asm "nop; incl $0", "=r,0,~{dirflag}"(i32 %foreign)
  %untied = call i32 asm "", "=r,r"(i32 %working)
  ret i32 %untied
}

define ptr @julias_thread_pointer() {
  %thread = call ptr asm "movq %fs:0, $0", "=r"()
  ret ptr %thread
}

define i32 @expected(i64 %x) {
  %e = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %rare = icmp ne i64 %e, 0
  br i1 %rare, label %cold, label %hot
cold:
  ret i32 1
hot:
  ret i32 2
}

; x86 has the first as one instruction.
define i32 @intrinsics(i32 %a, i32 %b) {
  %kept = call i32 @llvm.x86.bmi.pdep.32(i32 %a, i32 %b)
  %expanded = call i32 @llvm.x86.bmi.bzhi.32(i32 %kept, i32 %b)
  ret i32 %expanded
}
