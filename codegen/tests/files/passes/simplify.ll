; run: nyuzi simplify

define ptr @constant_parts_go_last(ptr %p, i32 %i) {
  %next = add nsw i32 %i, 1
  %q = getelementptr i32, ptr %p, i32 %next
  ret ptr %q
}
;> define ptr @constant_parts_go_last(ptr %p, i32 %i) {
;> 0:
;>   %next = add nsw i32 %i, 1
;>   %1 = getelementptr [4 x i8], ptr %p, i32 %i
;>   %2 = getelementptr i8, ptr %1, i32 4
;>   ret ptr %2
;> }

@table = constant [2 x i32] [i32 10, i32 20]
define i32 @a_constant_table() {
  %at = getelementptr i32, ptr @table, i32 1
  %r = load i32, ptr %at
  ret i32 %r
}
;> @table = constant [8 x i8] c"\0A\00\00\00\14\00\00\00", align 4
;> define i32 @a_constant_table() {
;> 0:
;>   ret i32 20
;> }
