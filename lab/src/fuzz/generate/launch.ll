; Launches the kernel, and prints a hash of what it wrote. The words in capitals are filled in.
@sizes = private constant [6 x i32] [SIZES]
@format = private constant [6 x i8] c"%08x\0A\00"

define i32 @main() {
entry:
  %n.value = alloca i32
  %table.value = alloca ptr
  %out.value = alloca ptr
  %arguments = alloca [3 x ptr]
  %table = call ptr @anydsl_alloc(i32 0, i64 1024)
  %bytes = mul i64 WORDS, 4
  %out = call ptr @anydsl_alloc(i32 0, i64 %bytes)
  call void @llvm.memset.p0.i64(ptr %out, i8 0, i64 %bytes, i1 false)
  br label %fill

fill:
  %i = phi i32 [ 0, %entry ], [ %i.next, %fill ]
  %i.next = add i32 %i, 1
  %scrambled = mul i32 %i.next, -1640531535
  %element = ashr i32 %scrambled, 9
  %element.at = getelementptr i32, ptr %table, i32 %i
  store i32 %element, ptr %element.at
  %filled = icmp eq i32 %i.next, 256
  br i1 %filled, label %launch, label %fill

launch:
  store i32 PARAMETER, ptr %n.value
  store ptr %table, ptr %table.value
  store ptr %out, ptr %out.value
  %second = getelementptr ptr, ptr %arguments, i32 1
  %third = getelementptr ptr, ptr %arguments, i32 2
  store ptr %n.value, ptr %arguments
  store ptr %table.value, ptr %second
  store ptr %out.value, ptr %third
  call void @trilane_launch(ptr @kernel, ptr @sizes, ptr %arguments)
  br label %hash

hash:
  %j = phi i32 [ 0, %launch ], [ %j.next, %hash ]
  %sum = phi i32 [ 0, %launch ], [ %sum.next, %hash ]
  %word.at = getelementptr i32, ptr %out, i32 %j
  %word = load i32, ptr %word.at
  %scaled = mul i32 %sum, 16777619
  %sum.next = add i32 %scaled, %word
  %j.next = add i32 %j, 1
  %hashed = icmp eq i32 %j.next, WORDS
  br i1 %hashed, label %report, label %hash

report:
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum.next)
  ret i32 0
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare ptr @anydsl_alloc(i32, i64)
declare void @trilane_launch(ptr, ptr, ptr)
declare i32 @printf(ptr, ...)
