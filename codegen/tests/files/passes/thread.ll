; run: nyuzi thread

define void @a_test_at_the_top(ptr %p, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  br label %test
exit:
  ret void
}
;> define void @a_test_at_the_top(ptr %p, i32 %n) {
;> entry:
;>   br label %0
;> 0:
;>   %1 = icmp slt i32 0, %n
;>   br i1 %1, label %body, label %exit
;> test:
;>   %more = icmp slt i32 %next, %n
;>   br i1 %more, label %body, label %exit
;> body:
;>   %2 = phi i32 [ 0, %0 ], [ %next, %test ]
;>   store volatile i32 %2, ptr %p, align 4
;>   %next = add i32 %2, 1
;>   br label %test
;> exit:
;>   ret void
;> }
