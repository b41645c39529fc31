; What the C library and the AnyDSL runtime need of a GPU. `ptx.NAME` is the driver's function or
; the instruction of that name.

; What a whole program shares with the host.
%process = type {
  i32,            ; the exit status
  i32,            ; how many bytes have been written to standard error
  ptr,            ; the next byte of standard input
  ptr,            ; its end
  [1048576 x i8]  ; standard error
}

; Null in a program with kernels.
@__trilane_process = global ptr null

@string = private constant [3 x i8] c"%s\00"
@character = private constant [3 x i8] c"%c\00"

define void @_Exit(i32 %status) {
  %process = load ptr, ptr @__trilane_process
  %is_whole = icmp ne ptr %process, null
  br i1 %is_whole, label %exit, label %abort

exit:
  store i32 %status, ptr %process
  call void @ptx.exit()
  unreachable

abort:
  call void @llvm.trap()
  unreachable
}

define void @__trilane_write(i32 %stream, ptr %bytes, i64 %count) {
  %process = load ptr, ptr @__trilane_process
  %is_whole = icmp ne ptr %process, null
  %is_error = icmp eq i32 %stream, 2
  %is_kept = and i1 %is_whole, %is_error
  br i1 %is_kept, label %keep, label %print

keep:
  %length.at = getelementptr %process, ptr %process, i32 0, i32 1
  %length = load i32, ptr %length.at
  %room = sub i32 1048576, %length
  %room.wide = zext i32 %room to i64
  %kept.wide = call i64 @llvm.umin.i64(i64 %count, i64 %room.wide)
  %to = getelementptr %process, ptr %process, i32 0, i32 4, i32 %length
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %bytes, i64 %kept.wide, i1 false)
  %kept = trunc i64 %kept.wide to i32
  %longer = add i32 %length, %kept
  store i32 %longer, ptr %length.at
  ret void

print:
  call void @print(ptr %bytes, i64 %count)
  ret void
}

; The driver prints strings, so the bytes go in runs, and each zero by itself.
define internal void @print(ptr %bytes, i64 %count) {
start:
  %run = alloca [256 x i8]
  %values = alloca ptr
  %end = getelementptr i8, ptr %bytes, i64 %count
  br label %test

test:
  %next = phi ptr [ %bytes, %start ], [ %after, %take ], [ %after, %zero ], [ %next, %flush ]
  %length = phi i32 [ 0, %start ], [ %longer, %take ], [ 0, %zero ], [ 0, %flush ]
  %at = getelementptr i8, ptr %run, i32 %length
  %is_empty = icmp eq i32 %length, 0
  %is_over = icmp eq ptr %next, %end
  br i1 %is_over, label %last, label %read

read:
  %byte = load i8, ptr %next
  %after = getelementptr i8, ptr %next, i32 1
  %is_zero = icmp eq i8 %byte, 0
  %is_full = icmp eq i32 %length, 255
  %stops = or i1 %is_zero, %is_full
  br i1 %stops, label %stop, label %take

take:
  store i8 %byte, ptr %at
  %longer = add i32 %length, 1
  br label %test

stop:
  br i1 %is_empty, label %zero, label %flush

zero:
  store ptr null, ptr %values
  call i32 @ptx.vprintf(ptr @character, ptr %values)
  br label %test

last:
  br i1 %is_empty, label %done, label %flush

flush:
  store i8 0, ptr %at
  store ptr %run, ptr %values
  call i32 @ptx.vprintf(ptr @string, ptr %values)
  br label %test

done:
  ret void
}

define i32 @__trilane_read() {
  %process = load ptr, ptr @__trilane_process
  %next.at = getelementptr %process, ptr %process, i32 0, i32 2
  %end.at = getelementptr %process, ptr %process, i32 0, i32 3
  %is_whole = icmp ne ptr %process, null
  br i1 %is_whole, label %test, label %none

test:
  %next = load ptr, ptr %next.at
  %end = load ptr, ptr %end.at
  %is_over = icmp eq ptr %next, %end
  br i1 %is_over, label %none, label %take

take:
  %byte = load i8, ptr %next
  %after = getelementptr i8, ptr %next, i32 1
  store ptr %after, ptr %next.at
  %code = zext i8 %byte to i32
  ret i32 %code

none:
  ret i32 -1
}

define ptr @sbrk(i64 %bytes) {
  %memory = call ptr @ptx.malloc(i64 %bytes)
  %failed = icmp eq ptr %memory, null
  %result = select i1 %failed, ptr inttoptr (i64 -1 to ptr), ptr %memory
  ret ptr %result
}

define i64 @anydsl_get_micro_time() {
  %nanoseconds = call i64 @ptx.globaltimer()
  %microseconds = udiv i64 %nanoseconds, 1000
  ret i64 %microseconds
}

declare i32 @ptx.vprintf(ptr, ptr)
declare ptr @ptx.malloc(i64)
declare i64 @ptx.globaltimer()
declare void @ptx.exit()
declare void @llvm.trap()
declare i64 @llvm.umin.i64(i64, i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; A GPU has no files: ENOSYS.
define i64 @__trilane_system(i32 %call, i64 %first, i64 %second, i64 %third) {
  ret i64 -38
}
