; Few values are live at once, so all can have registers.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @main() {
entry:
  br label %for.cond
for.cond:
  %x = phi i32 [ 1, %entry ], [ %xor3, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp ult i32 %i, 1000
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %shl = shl i32 %x, 13
  %xor = xor i32 %x, %shl
  %shr = lshr i32 %xor, 17
  %xor1 = xor i32 %xor, %shr
  %shl2 = shl i32 %xor1, 5
  %xor3 = xor i32 %xor1, %shl2
  br label %for.inc
for.inc:
  %inc = add i32 %i, 1
  br label %for.cond
for.end:
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret i32 0
}

declare i32 @printf(ptr, ...)
