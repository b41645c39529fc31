; No result here is used, and yet the calls and the store must stay.

@count = global i32 0, align 4
@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @bump() {
entry:
  %0 = load i32, ptr @count, align 4
  %inc = add nsw i32 %0, 1
  store i32 %inc, ptr @count, align 4
  %1 = load i32, ptr @count, align 4
  ret i32 %1
}

define void @put(ptr %p) {
entry:
  %0 = load i32, ptr %p, align 4
  %add = add nsw i32 %0, 40
  store i32 %add, ptr %p, align 4
  ret void
}

define i32 @main() {
entry:
  %call = call i32 @bump()
  %call1 = call i32 @bump()
  call void @put(ptr @count)
  %0 = load i32, ptr @count, align 4
  %call2 = call i32 (ptr, ...) @printf(ptr @format, i32 %0)
  ret i32 0
}

declare i32 @printf(ptr, ...)
