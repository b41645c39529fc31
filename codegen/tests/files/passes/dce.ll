; run: nyuzi dce

define void @an_unused_cycle(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %unused = phi i32 [ 1, %entry ], [ %doubled, %loop ]
  %doubled = shl i32 %unused, 1
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
;> define void @an_unused_cycle(i32 %n) {
;> entry:
;>   br label %loop
;> loop:
;>   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
;>   %next = add nuw nsw i32 %i, 1
;>   %more = icmp ne i32 %next, %n
;>   br i1 %more, label %loop, label %exit
;> exit:
;>   ret void
;> }
