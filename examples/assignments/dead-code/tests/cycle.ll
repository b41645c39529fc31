; %spare and %other feed each other round the loop, and nothing else.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @main() {
entry:
  br label %for.cond
for.cond:
  %other = phi i32 [ 2, %entry ], [ %add2, %for.inc ]
  %spare = phi i32 [ 1, %entry ], [ %add1, %for.inc ]
  %sum = phi i32 [ 0, %entry ], [ %add, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp slt i32 %i, 50
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %add = add nsw i32 %sum, %i
  %mul = mul nsw i32 %spare, 3
  %add1 = add nsw i32 %mul, %other
  %xor = xor i32 %other, %add1
  %add2 = add nsw i32 %xor, %i
  br label %for.inc
for.inc:
  %inc = add nsw i32 %i, 1
  br label %for.cond
for.end:
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}

declare i32 @printf(ptr, ...)
