; run: nyuzi strength

define void @a_pointer_steps(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 0, ptr %at
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
;> define void @a_pointer_steps(ptr %p, i32 %n) {
;> entry:
;>   %0 = mul i32 0, 4
;>   %1 = add i32 0, %0
;>   %2 = mul i32 4, 1
;>   %3 = add i32 0, %2
;>   %4 = getelementptr i8, ptr %p, i32 %1
;>   %5 = add i32 0, 1
;>   %6 = sub i32 %n, %5
;>   %7 = add i32 %6, 1
;>   br label %loop
;> loop:
;>   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
;>   %8 = phi ptr [ %4, %entry ], [ %10, %loop ]
;>   %9 = phi i32 [ %7, %entry ], [ %11, %loop ]
;>   %at = getelementptr i8, ptr %8, i32 0
;>   store i32 0, ptr %at, align 4
;>   %next = add nuw nsw i32 %i, 1
;>   %more = icmp ne i32 %next, %n
;>   %10 = getelementptr i8, ptr %8, i32 %3
;>   %11 = add i32 %9, -1
;>   %12 = icmp ne i32 %11, 0
;>   br i1 %12, label %loop, label %exit
;> exit:
;>   ret void
;> }
