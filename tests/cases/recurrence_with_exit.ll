; With an early exit the last trip is scalar, so the vectors have a tail even though 32 fills them.
@format = constant [4 x i8] c"%u\0A\00"

define i32 @mix(i32 %seed, double %x) noinline {
entry:
  br label %loop
loop:
  %left = phi i32 [ 32, %entry ], [ %fewer, %loop ]
  %hash = phi i32 [ %seed, %entry ], [ %next, %loop ]
  %positive = fcmp uge double %x, 0.0
  %chosen = select i1 %positive, double 1.5, double %x
  %bits = bitcast double %chosen to i64
  %low = trunc i64 %bits to i32
  %sum = add i32 %hash, %low
  %next = mul i32 %sum, 33
  %fewer = sub i32 %left, 1
  %more = icmp sgt i32 %fewer, 0
  %small = icmp ule i32 %seed, 10
  %again = and i1 %small, %more
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
}

define i32 @main() {
  %hash = call i32 @mix(i32 7, double 0xC044B9FFA5AFF928)
  call i32 (ptr, ...) @printf(ptr @format, i32 %hash)
  ret i32 0
}

declare i32 @printf(ptr, ...)
