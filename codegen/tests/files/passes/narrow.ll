; run: nyuzi narrow

define i32 @a_mask_of_unread_bits(i32 %a, i32 %b) {
  %x = and i32 %a, 65535
  %y = add i32 %x, %b
  %r = and i32 %y, 255
  ret i32 %r
}
;> define i32 @a_mask_of_unread_bits(i32 %a, i32 %b) {
;> 0:
;>   %y = add i32 %a, %b
;>   %r = and i32 %y, 255
;>   ret i32 %r
;> }
