; run: nyuzi gvn

define i32 @twin_counters(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = phi i32 [ 0, %entry ], [ %twin, %loop ]
  %twin = add i32 %j, 1
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %twin
}
;> define i32 @twin_counters(i32 %n) {
;> entry:
;>   br label %loop
;> loop:
;>   %i = phi i32 [ 0, %entry ], [ %twin, %loop ]
;>   %twin = add i32 %i, 1
;>   %more = icmp ne i32 %twin, %n
;>   br i1 %more, label %loop, label %exit
;> exit:
;>   ret i32 %twin
;> }

define i32 @neighbours_do_not_overlap(ptr %p) {
  store i32 1, ptr %p
  %q = getelementptr i8, ptr %p, i32 4
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
;> define i32 @neighbours_do_not_overlap(ptr %p) {
;> 0:
;>   store i32 1, ptr %p, align 4
;>   %q = getelementptr i8, ptr %p, i32 4
;>   store i32 2, ptr %q, align 4
;>   ret i32 1
;> }
