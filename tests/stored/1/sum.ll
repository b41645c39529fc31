declare i32 @putchar(i32)

define i32 @sum(i32 %count) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %more = add i32 %sum, %i
  %next = add i32 %i, 1
  %is_done = icmp eq i32 %next, %count
  br i1 %is_done, label %done, label %loop
done:
  ret i32 %more
}

define i32 @main() {
  %letter = call i32 @sum(i32 12)
  call i32 @putchar(i32 %letter)
  ret i32 0
}
