; The same sums and products, with their operands the other way round.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @main() {
entry:
  br label %for.cond
for.cond:
  %x = phi i32 [ 3, %entry ], [ %add6, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp ult i32 %i, 1000
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %mul = mul i32 %x, %i
  %add = add i32 %x, %i
  %mul1 = mul i32 %mul, %add
  %add2 = add i32 %i, %x
  %mul3 = mul i32 %i, %x
  %mul4 = mul i32 %add2, %mul3
  %shr = lshr i32 %mul4, 5
  %add5 = add i32 %mul1, %shr
  %add6 = add i32 %add5, 1
  br label %for.inc
for.inc:
  %inc = add i32 %i, 1
  br label %for.cond
for.end:
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret i32 0
}

declare i32 @printf(ptr, ...)
