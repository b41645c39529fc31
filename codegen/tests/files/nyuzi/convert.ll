; run: nyuzi

define i32 @bitcast(float %a) {
  %1 = bitcast float %a to i32
  ret i32 %1
}
;> bitcast:
;>   ret

define <16 x i32> @extend_a_mask(<16 x i1> %a) {
  %1 = sext <16 x i1> %a to <16 x i32>
  ret <16 x i32> %1
}
;> extend_a_mask:
;>   move v0, 0
;>   move_mask v0, s0, -1
;>   ret

define <16 x i32> @extend_a_mask(<16 x i1> %a) {
  %1 = zext <16 x i1> %a to <16 x i32>
  ret <16 x i32> %1
}
;> extend_a_mask:
;>   move v0, 0
;>   move_mask v0, s0, 1
;>   ret

define i32 @extend_a_truth(i1 %a) {
  %1 = sext i1 %a to i32
  ret i32 %1
}
;> extend_a_truth:
;>   and s8, s0, 1
;>   cmpne_i s9, s8, 0
;>   sext_16 s0, s9
;>   ret

define i1 @extend_a_truth(i1 %a) {
  %1 = xor i1 %a, false
  ret i1 %1
}
;> extend_a_truth:
;>   and s8, s0, 1
;>   cmpne_i s9, s8, 0
;>   move s10, 0
;>   xor s11, s9, s10
;>   and s0, s11, 1
;>   ret

define i32 @ftoi(float %a) {
  %1 = fptosi float %a to i32
  ret i32 %1
}
;> ftoi:
;>   ftoi s0, s0
;>   ret

define <16 x float> @itof(<16 x i1> %a) {
  %1 = sitofp <16 x i1> %a to <16 x float>
  ret <16 x float> %1
}
;> itof:
;>   move v25, 0
;>   move_mask v25, s0, -1
;>   itof v0, v25
;>   ret
