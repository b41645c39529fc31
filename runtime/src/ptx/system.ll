; What the C library and the AnyDSL runtime need of a GPU. `ptx.NAME` is the driver's function or
; the instruction of that name.

; Where a whole program leaves its exit status.
@__trilane_status = global ptr null

define void @exit(i32 %status) {
  %at = load ptr, ptr @__trilane_status
  store i32 %status, ptr %at
  call void @ptx.exit()
  unreachable
}

@character = private constant [3 x i8] c"%c\00"

define i32 @putchar(i32 %code) {
  %values = alloca i32, align 8
  store i32 %code, ptr %values
  call i32 @ptx.vprintf(ptr @character, ptr %values)
  ret i32 %code
}

define void @anydsl_parallel_for(i32 %threads, i32 %from, i32 %to, ptr %closure, ptr %body) {
  %any = icmp slt i32 %from, %to
  br i1 %any, label %run, label %done

run:
  call void %body(ptr %closure, i32 %from, i32 %to)
  br label %done

done:
  ret void
}

define i64 @anydsl_get_micro_time() {
  %nanoseconds = call i64 @ptx.globaltimer()
  %microseconds = udiv i64 %nanoseconds, 1000
  ret i64 %microseconds
}

declare i32 @ptx.vprintf(ptr, ptr)
declare i64 @ptx.globaltimer()
declare void @ptx.exit()
