; Exits with 42: the kernel adds its argument to a variable that the host has set.
@bias = internal global i32 0
@shape = constant [6 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6]

define void @probe(ptr %out, i32 %value) {
  %bias = load i32, ptr @bias
  %sum = add i32 %value, %bias
  store i32 %sum, ptr %out
  ret void
}

define i32 @main() {
  %out.value = alloca ptr
  %number = alloca i32
  %arguments = alloca [2 x ptr]
  %out = call ptr @anydsl_alloc(i32 0, i64 4)
  store ptr %out, ptr %out.value
  store i32 40, ptr %number
  store i32 2, ptr @bias
  %second = getelementptr ptr, ptr %arguments, i32 1
  store ptr %out.value, ptr %arguments
  store ptr %number, ptr %second
  call void @trilane_launch(ptr @probe, ptr @shape, ptr %arguments)
  %status = load i32, ptr %out
  call void @anydsl_release(i32 0, ptr %out)
  ret i32 %status
}

declare ptr @anydsl_alloc(i32, i64)
declare void @anydsl_release(i32, ptr)
declare void @trilane_launch(ptr, ptr, ptr)
