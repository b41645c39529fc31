; run: nyuzi tidy

define i32 @folds_shares_and_sweeps(i32 %a, i32 %b) {
  %x = or i32 %a, 0
  %unused = mul i32 %a, %b
  %y = add i32 %x, %b
  %z = add i32 %a, %b
  %r = mul i32 %y, %z
  ret i32 %r
}
;> define i32 @folds_shares_and_sweeps(i32 %a, i32 %b) {
;> 0:
;>   %y = add i32 %a, %b
;>   %r = mul i32 %y, %y
;>   ret i32 %r
;> }
