; One block computes the same product three times.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @main() {
entry:
  br label %for.cond
for.cond:
  %x = phi i32 [ 3, %entry ], [ %xor5, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp ult i32 %i, 1000
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %mul = mul i32 %x, %i
  %add = add i32 %mul, 1
  %mul1 = mul i32 %x, %i
  %add2 = add i32 %mul1, 1
  %shr = lshr i32 %add2, 3
  %xor = xor i32 %add, %shr
  %mul3 = mul i32 %x, %i
  %add4 = add i32 %mul3, 1
  %shl = shl i32 %add4, 2
  %xor5 = xor i32 %xor, %shl
  br label %for.inc
for.inc:
  %inc = add i32 %i, 1
  br label %for.cond
for.end:
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret i32 0
}

declare i32 @printf(ptr, ...)
