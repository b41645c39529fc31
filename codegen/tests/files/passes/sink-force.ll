; run: nyuzi sink-force

define void @even_with_room(ptr %p, i32 %k, i32 %n) {
entry:
  %k1 = add i32 %k, 1
  %k2 = add i32 %k, 2
  %k3 = add i32 %k, 3
  %k4 = add i32 %k, 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %k1, ptr %p
  store volatile i32 %k2, ptr %p
  store volatile i32 %k3, ptr %p
  store volatile i32 %k4, ptr %p
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
;> define void @even_with_room(ptr %p, i32 %k, i32 %n) {
;> entry:
;>   br label %loop
;> loop:
;>   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
;>   %k1 = add i32 %k, 1
;>   store volatile i32 %k1, ptr %p, align 4
;>   %k2 = add i32 %k, 2
;>   store volatile i32 %k2, ptr %p, align 4
;>   %k3 = add i32 %k, 3
;>   store volatile i32 %k3, ptr %p, align 4
;>   %k4 = add i32 %k, 4
;>   store volatile i32 %k4, ptr %p, align 4
;>   %next = add nuw nsw i32 %i, 1
;>   %more = icmp ne i32 %next, %n
;>   br i1 %more, label %loop, label %exit
;> exit:
;>   ret void
;> }
