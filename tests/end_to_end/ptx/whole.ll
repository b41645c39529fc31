; Run as `a.ll`, exits with 57 plus the number of its arguments. It covers what is awkward in PTX: variables that
; point to each other, an unaligned pointer, reserved names, a call that disagrees with its callee,
; an atomic on the stack, a dynamic alloca, a constructor and an exit from within a call.
@left = internal global { ptr, i32 } { ptr @right, i32 1 }
@right = internal global { ptr, i32 } { ptr @left, i32 2 }
@WARP_SZ = global <{ i8, ptr }> <{ i8 0, ptr getelementptr (i8, ptr @right, i64 8) }>, align 1
@"%r0" = global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @early, ptr null }]

define internal void @early() {
  store i32 30, ptr @"%r0"
  ret void
}

define i32 @bump(ptr %counter) noinline {
  %old = atomicrmw sub ptr %counter, i32 -10 seq_cst
  ret i32 %old
}

define i32 @main(i32 %count, ptr %arguments) {
  %counter = alloca i32, i32 %count, align 64
  store i32 %count, ptr %counter
  call void @bump(ptr %counter, i64 5)
  %before = call i32 @bump(ptr @"%r0")
  %local = load i32, ptr %counter
  %global = load i32, ptr @"%r0"
  %first = load ptr, ptr @left
  %second = load ptr, ptr %first
  %one.at = getelementptr i8, ptr %second, i64 8
  %one = load i32, ptr %one.at
  %two.at = load ptr, ptr getelementptr (i8, ptr @WARP_SZ, i64 1), align 1
  %two = load i32, ptr %two.at
  %name = load ptr, ptr %arguments
  %length = call i64 @strlen(ptr %name)
  %dividend = uitofp i64 %length to float
  %remainder = frem float %dividend, 5.0
  %also.two = fptoui float %remainder to i32
  %a = add i32 %local, %global
  %b = add i32 %a, %one
  %c = add i32 %b, %two
  %status = add i32 %c, %also.two
  call void @exit(i32 %status)
  unreachable
}

declare i64 @strlen(ptr)
declare void @exit(i32)
