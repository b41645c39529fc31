; run: nyuzi fold

define i32 @a_known_branch(i32 %a) {
  %six = mul i32 2, 3
  %big = icmp ugt i32 %six, 5
  br i1 %big, label %yes, label %no
yes:
  %r = add i32 %a, 0
  ret i32 %r
no:
  ret i32 0
}
;> define i32 @a_known_branch(i32 %a) {
;> 0:
;>   br label %yes
;> yes:
;>   ret i32 %a
;> }
