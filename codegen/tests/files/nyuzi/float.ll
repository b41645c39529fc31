; run: nyuzi

define <16 x float> @add_f(<16 x float> %a, float %b) {
  %1 = insertelement <16 x float> poison, float %b, i32 0
  %2 = shufflevector <16 x float> %1, <16 x float> poison, <16 x i32> zeroinitializer
  %3 = fadd <16 x float> %a, %2
  ret <16 x float> %3
}
;> add_f:
;>   add_f v0, v0, s0
;>   ret

define <16 x float> @add_f(<16 x float> %a) {
  %1 = fadd <16 x float> %a, splat (float 2.5)
  ret <16 x float> %1
}
;> add_f:
;>   movehi s8, 131328
;>   add_f v0, v0, s8
;>   ret

define float @add_f(float %a, float %b) {
  %1 = fadd float %a, %b
  ret float %1
}
;> add_f:
;>   add_f s0, s0, s1
;>   ret

define <16 x float> @mul_f(<16 x float> %a, float %b) {
  %1 = insertelement <16 x float> poison, float %b, i32 0
  %2 = shufflevector <16 x float> %1, <16 x float> poison, <16 x i32> zeroinitializer
  %3 = fmul <16 x float> %a, %2
  ret <16 x float> %3
}
;> mul_f:
;>   mul_f v0, v0, s0
;>   ret

define <16 x float> @mul_f(<16 x float> %a) {
  %1 = fmul <16 x float> %a, splat (float 0.0)
  ret <16 x float> %1
}
;> mul_f:
;>   move s8, 0
;>   mul_f v0, v0, s8
;>   ret

define float @mul_f(float %a, float %b) {
  %1 = fmul float %a, %b
  ret float %1
}
;> mul_f:
;>   mul_f s0, s0, s1
;>   ret

define <16 x float> @quick_division(float %a, <16 x float> %b) {
  %1 = insertelement <16 x float> poison, float %a, i32 0
  %2 = shufflevector <16 x float> %1, <16 x float> poison, <16 x i32> zeroinitializer
  %3 = fdiv arcp ninf <16 x float> %2, %b
  ret <16 x float> %3
}
;> quick_division:
;>   movehi s8, 131072
;>   move v25, s8
;>   reciprocal v24, v0
;>   mul_f v23, v24, v0
;>   sub_f v22, v25, v23
;>   mul_f v21, v24, v22
;>   mul_f v24, v21, v0
;>   sub_f v25, v25, v24
;>   mul_f v23, v21, v25
;>   mul_f v0, v23, s0
;>   ret

define <16 x float> @quick_division(<16 x float> %a) {
  %1 = fdiv arcp ninf <16 x float> splat (float 2.5), %a
  ret <16 x float> %1
}
;> quick_division:
;>   movehi s8, 131072
;>   move v25, s8
;>   reciprocal v24, v0
;>   mul_f v23, v24, v0
;>   sub_f v22, v25, v23
;>   mul_f v21, v24, v22
;>   mul_f v24, v21, v0
;>   sub_f v25, v25, v24
;>   mul_f v23, v21, v25
;>   movehi s8, 131328
;>   mul_f v0, v23, s8
;>   ret

define float @quick_division(float %a, float %b) {
  %1 = fdiv arcp ninf float %a, %b
  ret float %1
}
;> quick_division:
;>   movehi s8, 131072
;>   reciprocal s9, s1
;>   mul_f s10, s9, s1
;>   sub_f s11, s8, s10
;>   mul_f s12, s9, s11
;>   mul_f s9, s12, s1
;>   sub_f s8, s8, s9
;>   mul_f s10, s12, s8
;>   mul_f s0, s10, s0
;>   ret

define <16 x float> @sub_f(<16 x float> %a, float %b) {
  %1 = insertelement <16 x float> poison, float %b, i32 0
  %2 = shufflevector <16 x float> %1, <16 x float> poison, <16 x i32> zeroinitializer
  %3 = fsub <16 x float> %a, %2
  ret <16 x float> %3
}
;> sub_f:
;>   sub_f v0, v0, s0
;>   ret

define <16 x float> @sub_f(<16 x float> %a) {
  %1 = fsub <16 x float> %a, splat (float 2.5)
  ret <16 x float> %1
}
;> sub_f:
;>   movehi s8, 131328
;>   sub_f v0, v0, s8
;>   ret

define float @sub_f(float %a, float %b) {
  %1 = fsub float %a, %b
  ret float %1
}
;> sub_f:
;>   sub_f s0, s0, s1
;>   ret
