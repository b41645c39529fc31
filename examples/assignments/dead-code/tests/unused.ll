; Only the sum reaches the output. Each dead value keeps the one before it alive.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @main() {
entry:
  br label %for.cond
for.cond:
  %x = phi i32 [ 7, %entry ], [ %add1, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp slt i32 %i, 50
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %mul = mul nsw i32 %x, %i
  %add = add nsw i32 %mul, 3
  %xor = xor i32 %add, %x
  %shl = shl i32 %xor, 2
  %sub = sub nsw i32 %shl, %mul
  %div = sdiv i32 %sub, 3
  %add1 = add nsw i32 %x, %i
  br label %for.inc
for.inc:
  %inc = add nsw i32 %i, 1
  br label %for.cond
for.end:
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret i32 0
}

declare i32 @printf(ptr, ...)
