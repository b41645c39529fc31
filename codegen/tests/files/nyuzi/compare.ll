; run: nyuzi

define <16 x i1> @compare(<16 x float> %a, float %b) {
  %1 = insertelement <16 x float> poison, float %b, i32 0
  %2 = shufflevector <16 x float> %1, <16 x float> poison, <16 x i32> zeroinitializer
  %3 = fcmp ueq <16 x float> %a, %2
  ret <16 x i1> %3
}
;> compare:
;>   cmplt_f s8, v0, s0
;>   cmpgt_f s9, v0, s0
;>   or s10, s8, s9
;>   xor s0, s10, -1
;>   ret

define <16 x i1> @compare(<16 x float> %a) {
  %1 = fcmp une <16 x float> %a, splat (float 2.5)
  ret <16 x i1> %1
}
;> compare:
;>   movehi s8, 131328
;>   cmpne_f s0, v0, s8
;>   ret

define i1 @compare(float %a, float %b) {
  %1 = fcmp olt float %a, %b
  ret i1 %1
}
;> compare:
;>   cmplt_f s8, s0, s1
;>   and s0, s8, 1
;>   ret

define <16 x i1> @compare(<16 x i32> %a, i32 %b) {
  %1 = insertelement <16 x i32> poison, i32 %b, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = icmp sgt <16 x i32> %a, %2
  ret <16 x i1> %3
}
;> compare:
;>   cmpgt_i s0, v0, s0
;>   ret

define <16 x i1> @compare(<16 x i32> %a) {
  %1 = icmp eq <16 x i32> %a, splat (i32 65535)
  ret <16 x i1> %1
}
;> compare:
;>   movehi s8, 7
;>   or s8, s8, 8191
;>   cmpeq_i s0, v0, s8
;>   ret

define <16 x i1> @swapped_compare(float %a, <16 x float> %b) {
  %1 = insertelement <16 x float> poison, float %a, i32 0
  %2 = shufflevector <16 x float> %1, <16 x float> poison, <16 x i32> zeroinitializer
  %3 = fcmp uge <16 x float> %2, %b
  ret <16 x i1> %3
}
;> swapped_compare:
;>   cmpgt_f s8, v0, s0
;>   xor s0, s8, -1
;>   ret

define <16 x i1> @swapped_compare(<16 x float> %a) {
  %1 = fcmp one <16 x float> splat (float 2.5), %a
  ret <16 x i1> %1
}
;> swapped_compare:
;>   movehi s8, 131328
;>   cmplt_f s9, v0, s8
;>   cmpgt_f s10, v0, s8
;>   or s0, s9, s10
;>   ret

define <16 x i1> @swapped_compare(i32 %a, <16 x i32> %b) {
  %1 = insertelement <16 x i32> poison, i32 %a, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  %3 = icmp uge <16 x i32> %2, %b
  ret <16 x i1> %3
}
;> swapped_compare:
;>   cmple_u s0, v0, s0
;>   ret

define <16 x i1> @swapped_compare(<16 x i32> %a) {
  %1 = icmp eq <16 x i32> splat (i32 65535), %a
  ret <16 x i1> %1
}
;> swapped_compare:
;>   movehi s8, 7
;>   or s8, s8, 8191
;>   cmpeq_i s0, v0, s8
;>   ret

define i1 @swapped_compare(i32 %a) {
  %1 = icmp uge i32 7, %a
  ret i1 %1
}
;> swapped_compare:
;>   cmple_u s8, s0, 7
;>   and s0, s8, 1
;>   ret
