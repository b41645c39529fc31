; How many steps take 27 to 1?
; Change anything, and the views follow.
@start = global i32 27
@format = constant [4 x i8] c"%d\0A\00"

define i32 @steps(i32 %first) noinline {
entry:
  br label %loop

loop:
  %n = phi i32 [ %first, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %half = lshr i32 %n, 1
  %triple = mul i32 %n, 3
  %up = add i32 %triple, 1
  %odd = trunc i32 %n to i1
  %next = select i1 %odd, i32 %up, i32 %half
  %more = add i32 %count, 1
  %again = icmp ugt i32 %next, 1
  br i1 %again, label %loop, label %done

done:
  ret i32 %more
}

declare i32 @printf(ptr, ...)

define i32 @main() {
  %start = load i32, ptr @start
  %steps = call i32 @steps(i32 %start)
  call i32 (ptr, ...) @printf(ptr @format, i32 %steps)
  ret i32 0
}
