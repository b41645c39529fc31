; run: nyuzi divide

define i32 @by_ten(i32 %a) {
  %r = udiv i32 %a, 10
  ret i32 %r
}
;> define i32 @by_ten(i32 %a) {
;> 0:
;>   %step.1 = zext i32 %a to i64
;>   %step.2 = zext i32 -858993459 to i64
;>   %step.3 = mul i64 %step.1, %step.2
;>   %step.4 = lshr i64 %step.3, 32
;>   %1 = trunc i64 %step.4 to i32
;>   %2 = lshr i32 %1, 3
;>   ret i32 %2
;> }

define i32 @signed_by_eight(i32 %a) {
  %r = sdiv i32 %a, 8
  ret i32 %r
}
;> define i32 @signed_by_eight(i32 %a) {
;> 0:
;>   %1 = ashr i32 %a, 31
;>   %2 = lshr i32 %1, 29
;>   %3 = add i32 %a, %2
;>   %4 = ashr i32 %3, 3
;>   ret i32 %4
;> }
