; run: nyuzi flatten

define i32 @a_short_arm(i1 %c, i32 %a) {
entry:
  br i1 %c, label %then, label %join
then:
  %x = add i32 %a, 1
  br label %join
join:
  %r = phi i32 [ %x, %then ], [ %a, %entry ]
  ret i32 %r
}
;> define i32 @a_short_arm(i1 %c, i32 %a) {
;> entry:
;>   %x = add i32 %a, 1
;>   %0 = select i1 %c, i32 %x, i32 %a
;>   br label %join
;> join:
;>   %r = phi i32 [ %0, %entry ]
;>   ret i32 %r
;> }

define i32 @a_division_may_trap(i1 %c, i32 %a) {
entry:
  br i1 %c, label %then, label %join
then:
  %x = udiv i32 1, %a
  br label %join
join:
  %r = phi i32 [ %x, %then ], [ %a, %entry ]
  ret i32 %r
}
;> define i32 @a_division_may_trap(i1 %c, i32 %a) {
;> entry:
;>   br i1 %c, label %then, label %join
;> then:
;>   %x = udiv i32 1, %a
;>   br label %join
;> join:
;>   %r = phi i32 [ %x, %then ], [ %a, %entry ]
;>   ret i32 %r
;> }
