; run: nyuzi cse

define i32 @equal_sums(i32 %a, i32 %b) {
  %x = add nsw i32 %a, %b
  %y = add i32 %b, %a
  %r = mul i32 %x, %y
  ret i32 %r
}
;> define i32 @equal_sums(i32 %a, i32 %b) {
;> 0:
;>   %x = add i32 %a, %b
;>   %r = mul i32 %x, %x
;>   ret i32 %r
;> }

define i32 @a_store_separates_loads(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  %y = load i32, ptr %p
  store i32 %y, ptr %q
  %z = load i32, ptr %p
  %r = add i32 %x, %z
  ret i32 %r
}
;> define i32 @a_store_separates_loads(ptr %p, ptr %q) {
;> 0:
;>   %x = load i32, ptr %p, align 4
;>   store i32 %x, ptr %q, align 4
;>   %z = load i32, ptr %p, align 4
;>   %r = add i32 %x, %z
;>   ret i32 %r
;> }
