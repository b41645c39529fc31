; Reads unnamed arguments of every class, enough of them to use up the registers, through two lists.
@format = constant [4 x i8] c"%x\0A\00"

declare i32 @printf(ptr, ...)

define void @show(i256 %bits) {
  %words = bitcast i256 %bits to <8 x i32>
  %weighted = mul <8 x i32> %words, <i32 1, i32 3, i32 5, i32 7, i32 11, i32 13, i32 17, i32 19>
  %sum = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %weighted)
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret void
}

define void @read(ptr %list) noinline {
  %v0 = va_arg ptr %list, i32
  %w0 = zext i32 %v0 to i256
  call void @show(i256 %w0)
  %v1 = va_arg ptr %list, double
  %b1 = bitcast double %v1 to i64
  %w1 = zext i64 %b1 to i256
  call void @show(i256 %w1)
  %v2 = va_arg ptr %list, i64
  %w2 = zext i64 %v2 to i256
  call void @show(i256 %w2)
  %v3 = va_arg ptr %list, i128
  %w3 = zext i128 %v3 to i256
  call void @show(i256 %w3)
  %v4 = va_arg ptr %list, <4 x i32>
  %b4 = bitcast <4 x i32> %v4 to i128
  %w4 = zext i128 %b4 to i256
  call void @show(i256 %w4)
  %v5 = va_arg ptr %list, <8 x float>
  %b5 = bitcast <8 x float> %v5 to i256
  call void @show(i256 %b5)
  %v6 = va_arg ptr %list, <2 x float>
  %b6 = bitcast <2 x float> %v6 to i64
  %w6 = zext i64 %b6 to i256
  call void @show(i256 %w6)
  %v7 = va_arg ptr %list, <8 x i8>
  %b7 = bitcast <8 x i8> %v7 to i64
  %w7 = zext i64 %b7 to i256
  call void @show(i256 %w7)
  ret void
}

define void @take(i8 %narrow, double %float, <4 x i1> %mask, ...) noinline {
  %list = alloca [3 x i64], align 8
  %copy = alloca [3 x i64], align 8
  call void @llvm.va_start(ptr %list)
  call void @read(ptr %list)
  call void @llvm.va_copy(ptr %copy, ptr %list)
  call void @read(ptr %list)
  call void @read(ptr %list)
  call void @read(ptr %copy)
  ret void
}

define i32 @main() {
  call void (i8, double, <4 x i1>, ...) @take(i8 1, double 2.0, <4 x i1> zeroinitializer,
    i32 -7, double 2.5, i64 81985529216486895, i128 1512366075204170929049582354406559215, <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <8 x float> splat (float 1.5), <2 x float> <float 1.0, float 3.0>, <8 x i8> splat (i8 9),
    i32 8, double -1.0, i64 81985529216481, i128 1512366075204170929049582354406559215, <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <8 x float> splat (float 1.5), <2 x float> <float 1.0, float 3.0>, <8 x i8> splat (i8 3),
    i32 -7, double 2.5, i64 81985529216486895, i128 1512366075204170929049582354406557, <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <8 x float> splat (float 8.0), <2 x float> <float 1.0, float 3.0>, <8 x i8> splat (i8 9))
  ret i32 0
}
