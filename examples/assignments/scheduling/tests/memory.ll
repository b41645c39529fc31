; %p and %q are the same address, so no access may pass a store or a call.

@cell = global i32 3, align 4
@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @f(ptr %p, ptr %q) {
entry:
  %0 = load i32, ptr %p, align 4
  store i32 5, ptr %q, align 4
  %1 = load i32, ptr %p, align 4
  %mul = mul nsw i32 %1, %1
  %mul1 = mul nsw i32 %mul, %1
  store i32 %mul1, ptr %p, align 4
  %2 = load i32, ptr %q, align 4
  %add = add nsw i32 %2, 1
  store i32 %add, ptr %q, align 4
  %3 = load i32, ptr %p, align 4
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %3)
  store i32 2, ptr %q, align 4
  %mul2 = mul nsw i32 %1, %1
  %4 = load i32, ptr %p, align 4
  %mul3 = mul nsw i32 %mul2, %4
  %add4 = add nsw i32 %0, %mul3
  ret i32 %add4
}

declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  %call = call i32 @f(ptr @cell, ptr @cell)
  %call1 = call i32 (ptr, ...) @printf(ptr @format, i32 %call)
  ret i32 0
}
