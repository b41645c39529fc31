; What kernels take from the driver instead of from the C library, whose locks and buffers are not
; made for thousands of threads.

@line = private constant [4 x i8] c"%s\0A\00"
@character = private constant [3 x i8] c"%c\00"

define i32 @puts(ptr %text) {
  %values = alloca ptr
  store ptr %text, ptr %values
  %result = call i32 @ptx.vprintf(ptr @line, ptr %values)
  ret i32 %result
}

define i32 @putchar(i32 %code) {
  %values = alloca i32, align 8
  store i32 %code, ptr %values
  call i32 @ptx.vprintf(ptr @character, ptr %values)
  ret i32 %code
}

define ptr @malloc(i64 %bytes) {
  %memory = call ptr @ptx.malloc(i64 %bytes)
  ret ptr %memory
}

define void @free(ptr %memory) {
  call void @ptx.free(ptr %memory)
  ret void
}

define void @__assert_fail(ptr %condition, ptr %file, i32 %line, ptr %function) {
  call void @ptx.__assertfail(ptr %condition, ptr %file, i32 %line, ptr %function, i64 1)
  unreachable
}

declare i32 @ptx.vprintf(ptr, ptr)
declare ptr @ptx.malloc(i64)
declare void @ptx.free(ptr)
declare void @ptx.__assertfail(ptr, ptr, i32, ptr, i64)
