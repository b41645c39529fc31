; Each load is used at once, though all three could start together.

@x = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8], align 4
@y = global [8 x i32] [i32 8, i32 7, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1], align 4
@z = global [8 x i32] [i32 2, i32 3, i32 5, i32 7, i32 11, i32 13, i32 17, i32 19], align 4
@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @main() {
entry:
  br label %for.cond
for.cond:
  %c = phi i32 [ 0, %entry ], [ %add6, %for.inc ]
  %b = phi i32 [ 0, %entry ], [ %add3, %for.inc ]
  %a = phi i32 [ 0, %entry ], [ %add, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp slt i32 %i, 500
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %and = and i32 %i, 7
  %arrayidx = getelementptr inbounds [8 x i32], ptr @x, i32 0, i32 %and
  %0 = load i32, ptr %arrayidx, align 4
  %mul = mul nsw i32 %0, %i
  %add = add nsw i32 %a, %mul
  %arrayidx1 = getelementptr inbounds [8 x i32], ptr @y, i32 0, i32 %and
  %1 = load i32, ptr %arrayidx1, align 4
  %mul2 = mul nsw i32 %1, %i
  %add3 = add nsw i32 %b, %mul2
  %arrayidx4 = getelementptr inbounds [8 x i32], ptr @z, i32 0, i32 %and
  %2 = load i32, ptr %arrayidx4, align 4
  %mul5 = mul nsw i32 %2, %i
  %add6 = add nsw i32 %c, %mul5
  br label %for.inc
for.inc:
  %inc = add nsw i32 %i, 1
  br label %for.cond
for.end:
  %add7 = add nsw i32 %a, %b
  %add8 = add nsw i32 %add7, %c
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %add8)
  ret i32 0
}

declare i32 @printf(ptr, ...)
