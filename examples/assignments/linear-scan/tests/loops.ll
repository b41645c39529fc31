; %a and %b are last used early in the inner loop, and are live all round both.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @f(i32 %a, i32 %b) {
entry:
  br label %for.cond
for.cond:
  %s = phi i32 [ 0, %entry ], [ %s.1, %for.inc6 ]
  %i = phi i32 [ 0, %entry ], [ %inc7, %for.inc6 ]
  %cmp = icmp ult i32 %i, 30
  br i1 %cmp, label %for.body, label %for.end8
for.body:
  br label %for.cond1
for.cond1:
  %s.1 = phi i32 [ %s, %for.body ], [ %add5, %for.inc ]
  %j = phi i32 [ 0, %for.body ], [ %inc, %for.inc ]
  %cmp2 = icmp ult i32 %j, 30
  br i1 %cmp2, label %for.body3, label %for.end
for.body3:
  %add = add i32 %a, %j
  %xor = xor i32 %add, %b
  %and = and i32 %xor, 1
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %cond.true, label %cond.false
cond.true:
  %add4 = add i32 %xor, %i
  br label %cond.end
cond.false:
  %shr = lshr i32 %xor, 1
  br label %cond.end
cond.end:
  %cond = phi i32 [ %add4, %cond.true ], [ %shr, %cond.false ]
  %add5 = add i32 %s.1, %cond
  br label %for.inc
for.inc:
  %inc = add i32 %j, 1
  br label %for.cond1
for.end:
  br label %for.inc6
for.inc6:
  %inc7 = add i32 %i, 1
  br label %for.cond
for.end8:
  ret i32 %s
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 5, i32 9)
  %call1 = call i32 (ptr, ...) @printf(ptr @format, i32 %call)
  ret i32 0
}

declare i32 @printf(ptr, ...)
