; run: nyuzi unroll

define void @three_trips(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %at
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
;> define void @three_trips(ptr %p) {
;> entry:
;>   br label %loop
;> loop:
;>   %at = getelementptr inbounds [4 x i8], ptr %p, i32 0
;>   store i32 0, ptr %at, align 4
;>   %next = add nuw nsw i32 0, 1
;>   br label %0
;> 0:
;>   %1 = getelementptr inbounds [4 x i8], ptr %p, i32 %next
;>   store i32 %next, ptr %1, align 4
;>   %2 = add nuw nsw i32 %next, 1
;>   br label %3
;> 3:
;>   %4 = getelementptr inbounds [4 x i8], ptr %p, i32 %2
;>   store i32 %2, ptr %4, align 4
;>   br label %exit
;> exit:
;>   ret void
;> }
