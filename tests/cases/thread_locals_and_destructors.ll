; Thread-local variables, with and without first contents and through a constant expression, and
; destructors, which run after main with the lowest priority last.

@counter = thread_local global i32 48
@zeros = internal thread_local(initialexec) global [4 x i32] zeroinitializer, align 64
@llvm.global_dtors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 101, ptr @last, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @first, ptr null }
]

declare i32 @putchar(i32)
declare ptr @llvm.threadlocal.address.p0(ptr)

define internal void @count() noinline {
  %counter = call ptr @llvm.threadlocal.address.p0(ptr @counter)
  %old = load i32, ptr %counter
  %step = load i32, ptr getelementptr (i32, ptr @zeros, i32 3)
  %new = add i32 %old, %step
  store i32 %new, ptr @counter
  call i32 @putchar(i32 %new)
  ret void
}

define internal void @first() {
  call void @count()
  ret void
}

define internal void @last() {
  call i32 @putchar(i32 10)
  ret void
}

define i32 @main() {
  call void @count()
  store i32 2, ptr getelementptr (i32, ptr @zeros, i32 3)
  call void @count()
  %address = ptrtoint ptr @zeros to i32
  %misalignment = and i32 %address, 63
  ret i32 %misalignment
}
