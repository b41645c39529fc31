; run: nyuzi promote

define i32 @a_variable_becomes_a_phi(i1 %c) {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  br i1 %c, label %then, label %join
then:
  store i32 2, ptr %x
  br label %join
join:
  %r = load i32, ptr %x
  ret i32 %r
}
;> define i32 @a_variable_becomes_a_phi(i1 %c) {
;> entry:
;>   br i1 %c, label %then, label %join
;> then:
;>   br label %join
;> join:
;>   %0 = phi i32 [ 1, %entry ], [ 2, %then ]
;>   ret i32 %0
;> }

define i32 @a_copied_struct_is_split(ptr %from) {
  %pair = alloca { i32, i32 }
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %pair, ptr align 4 %from, i32 8, i1 false)
  %second = getelementptr { i32, i32 }, ptr %pair, i32 0, i32 1
  %r = load i32, ptr %second
  ret i32 %r
}
;> define i32 @a_copied_struct_is_split(ptr %from) {
;> 0:
;>   %1 = getelementptr i8, ptr %from, i32 4
;>   %2 = load i32, ptr %1, align 4
;>   ret i32 %2
;> }
