; run: nyuzi

define <16 x i1> @bits_as_a_mask(i32 %a) {
  %1 = and i32 %a, 65535
  %2 = trunc i32 %1 to i16
  %3 = bitcast i16 %2 to <16 x i1>
  ret <16 x i1> %3
}
;> bits_as_a_mask:
;>   ret

define <16 x i1> @bits_as_a_mask(i32 %a) {
  %1 = trunc i32 %a to i16
  %2 = bitcast i16 %1 to <16 x i1>
  ret <16 x i1> %2
}
;> bits_as_a_mask:
;>   ret

define i32 @clear_stray_bits(<16 x i1> %a) {
  %1 = bitcast <16 x i1> %a to i16
  %2 = zext i16 %1 to i32
  ret i32 %2
}
;> clear_stray_bits:
;>   movehi s8, 7
;>   or s8, s8, 8191
;>   and s9, s0, s8
;>   and s0, s9, s8
;>   ret

define <16 x float> @first_lane(float %a) {
  %1 = insertelement <16 x float> undef, float %a, i32 0
  ret <16 x float> %1
}
;> first_lane:
;>   move v0, s0
;>   ret

define i32 @getlane(<16 x i32> %a) {
  %1 = extractelement <16 x i32> %a, i32 7
  ret i32 %1
}
;> getlane:
;>   getlane s0, v0, 7
;>   ret

define i32 @getlane(<16 x i32> %a, i32 %b) {
  %1 = extractelement <16 x i32> %a, i32 %b
  ret i32 %1
}
;> getlane:
;>   getlane s0, v0, s0
;>   ret

define <16 x i32> @insert_lane(<16 x i32> %a) {
  %1 = insertelement <16 x i32> %a, i32 7, i32 2
  ret <16 x i32> %1
}
;> insert_lane:
;>   move s8, 4
;>   move_mask v0, s8, 7
;>   ret

define <16 x i32> @insert_lane(i32 %a) {
  %1 = insertelement <16 x i32> splat (i32 7), i32 %a, i32 0
  ret <16 x i32> %1
}
;> insert_lane:
;>   move s8, 1
;>   move v0, 7
;>   move_mask v0, s8, s0
;>   ret

define i16 @mask_as_bits(<16 x i32> %a, <16 x i32> %b) {
  %1 = icmp eq <16 x i32> %a, %b
  %2 = bitcast <16 x i1> %1 to i16
  ret i16 %2
}
;> mask_as_bits:
;>   cmpeq_i s0, v0, v1
;>   ret

define <16 x i32> @permute(<16 x i32> %a, <16 x i32> %b) {
  %1 = call <16 x i32> @llvm.nyuzi.__builtin_nyuzi_shufflei(<16 x i32> %a, <16 x i32> %b)
  ret <16 x i32> %1
}
;> permute:
;>   shuffle v0, v0, v1
;>   ret

define <4 x i32> @shuffle(<4 x i32> %a, <4 x i32> %b) {
  %1 = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 3, i32 4, i32 0, i32 6>
  ret <4 x i32> %1
}
;> shuffle:
;>   movehi s8, hi(.Lpool0)
;>   or s8, s8, lo(.Lpool0)
;>   load_v v25, (s8)
;>   shuffle v0, v0, v25
;>   move s9, 10
;>   movehi s8, hi(.Lpool0+64)
;>   or s8, s8, lo(.Lpool0+64)
;>   load_v v25, (s8)
;>   shuffle_mask v0, s9, v1, v25
;>   ret
;> .Lpool0:
;>   .byte 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0

define <16 x i32> @splat(i32 %a) {
  %1 = insertelement <16 x i32> poison, i32 %a, i32 0
  %2 = shufflevector <16 x i32> %1, <16 x i32> poison, <16 x i32> zeroinitializer
  ret <16 x i32> %2
}
;> splat:
;>   move v0, s0
;>   ret

define <16 x i1> @truth_as_a_mask(i1 %a) {
  %1 = sext i1 %a to i32
  %2 = trunc i32 %1 to i16
  %3 = bitcast i16 %2 to <16 x i1>
  ret <16 x i1> %3
}
;> truth_as_a_mask:
;>   and s8, s0, 1
;>   cmpne_i s0, s8, 0
;>   ret
