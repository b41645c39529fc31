; Adds up the squares of 1 to 100. Change anything, and the views follow.
@format = constant [4 x i8] c"%d\0A\00"
@count = global i32 100

declare i32 @printf(ptr, ...)

define i32 @squares(i32 %count) noinline {
entry:
  br label %loop

loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %square = mul i32 %i, %i
  %more = add i32 %sum, %square
  %next = add i32 %i, 1
  %again = icmp sle i32 %next, %count
  br i1 %again, label %loop, label %done

done:
  ret i32 %more
}

define i32 @main() {
  %count = load i32, ptr @count
  %sum = call i32 @squares(i32 %count)
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}
