; run: nyuzi branches

define i32 @empty_blocks(i1 %c) {
entry:
  br label %test
test:
  br i1 %c, label %empty, label %no
empty:
  br label %yes
yes:
  ret i32 1
no:
  ret i32 0
}
;> define i32 @empty_blocks(i1 %c) {
;> entry:
;>   br i1 %c, label %yes, label %no
;> yes:
;>   ret i32 1
;> no:
;>   ret i32 0
;> }
