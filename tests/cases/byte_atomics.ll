; An atomic on a byte works on the word around it, which must exist even for a lone byte.
@lone = global i8 250
@format = private constant [7 x i8] c"%d %d\0A\00"

define i32 @main() {
  %heap = call ptr @malloc(i64 1)
  store i8 7, ptr %heap
  atomicrmw add ptr @lone, i8 9 acq_rel
  atomicrmw xor ptr %heap, i8 2 monotonic
  %first = load i8, ptr @lone
  %second = load i8, ptr %heap
  %first.wide = zext i8 %first to i32
  %second.wide = zext i8 %second to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %first.wide, i32 %second.wide)
  ret i32 0
}

declare ptr @malloc(i64)
declare i32 @printf(ptr, ...)
