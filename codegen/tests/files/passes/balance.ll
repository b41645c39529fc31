; run: nyuzi balance

define i32 @a_chain_of_sums(i32 %a, i32 %b, i32 %c, i32 %d) {
  %x = add i32 %a, %b
  %y = add i32 %x, %c
  %r = add i32 %y, %d
  ret i32 %r
}
;> define i32 @a_chain_of_sums(i32 %a, i32 %b, i32 %c, i32 %d) {
;> 0:
;>   %x = add i32 %a, %b
;>   %y = add i32 %c, %d
;>   %r = add i32 %x, %y
;>   ret i32 %r
;> }
