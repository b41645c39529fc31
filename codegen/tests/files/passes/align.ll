; run: nyuzi align

@row = global [16 x i32] zeroinitializer, align 64
define <16 x i32> @a_whole_block() {
  %r = load <16 x i32>, ptr @row, align 4
  ret <16 x i32> %r
}
;> @row = global [64 x i8] zeroinitializer, align 64
;> define <16 x i32> @a_whole_block() {
;> 0:
;>   %r = load <16 x i32>, ptr @row, align 64
;>   ret <16 x i32> %r
;> }
