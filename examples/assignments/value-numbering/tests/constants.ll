; Arithmetic on constants, some of which wraps round, and operations that do nothing.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @main() {
entry:
  br label %for.cond
for.cond:
  %x = phi i32 [ 3, %entry ], [ %add5, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp ult i32 %i, 1000
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %mul = mul i32 100000, 100000
  %mul1 = mul i32 %mul, 7
  %sub = sub i32 %mul1, 100000
  %shr = lshr i32 %sub, 4
  %mul2 = mul i32 %x, 1
  %add = add i32 %mul2, 0
  %mul3 = mul i32 %add, 1
  %add4 = add i32 %mul3, %shr
  %add5 = add i32 %add4, %i
  br label %for.inc
for.inc:
  %inc = add i32 %i, 1
  br label %for.cond
for.end:
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret i32 0
}

declare i32 @printf(ptr, ...)
