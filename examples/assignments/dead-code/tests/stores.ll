; Nothing reads %log, so its stores and all that they compute are dead.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @main() {
entry:
  %log = alloca [16 x i32], align 4
  br label %for.cond
for.cond:
  %sum = phi i32 [ 0, %entry ], [ %add6, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp slt i32 %i, 1000
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %mul = mul nsw i32 %sum, %i
  %mul1 = mul nsw i32 %mul, %i
  %and = and i32 %i, 15
  %arrayidx = getelementptr inbounds [16 x i32], ptr %log, i32 0, i32 %and
  store i32 %mul1, ptr %arrayidx, align 4
  %mul2 = mul nsw i32 %i, %sum
  %add = add nsw i32 %mul2, 9
  %add3 = add nsw i32 %i, 5
  %and4 = and i32 %add3, 15
  %arrayidx5 = getelementptr inbounds [16 x i32], ptr %log, i32 0, i32 %and4
  store i32 %add, ptr %arrayidx5, align 4
  %add6 = add nsw i32 %sum, %i
  br label %for.inc
for.inc:
  %inc = add nsw i32 %i, 1
  br label %for.cond
for.end:
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}

declare i32 @printf(ptr, ...)
