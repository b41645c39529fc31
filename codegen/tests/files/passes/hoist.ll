; run: nyuzi hoist

define void @an_invariant_product(ptr %p, i32 %k, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = mul i32 %k, %k
  store volatile i32 %x, ptr %p
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
;> define void @an_invariant_product(ptr %p, i32 %k, i32 %n) {
;> entry:
;>   %x = mul i32 %k, %k
;>   br label %loop
;> loop:
;>   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
;>   store volatile i32 %x, ptr %p, align 4
;>   %next = add nuw nsw i32 %i, 1
;>   %more = icmp ne i32 %next, %n
;>   br i1 %more, label %loop, label %exit
;> exit:
;>   ret void
;> }

define void @a_load_that_a_store_may_change(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %q
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
;> define void @a_load_that_a_store_may_change(ptr %p, ptr %q, i32 %n) {
;> entry:
;>   br label %loop
;> loop:
;>   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
;>   %x = load i32, ptr %q, align 4
;>   %at = getelementptr inbounds [4 x i8], ptr %p, i32 %i
;>   store i32 %x, ptr %at, align 4
;>   %next = add nuw nsw i32 %i, 1
;>   %more = icmp ne i32 %next, %n
;>   br i1 %more, label %loop, label %exit
;> exit:
;>   ret void
;> }
