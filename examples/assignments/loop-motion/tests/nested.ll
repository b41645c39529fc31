; One product can leave both loops, and one only the inner loop.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @f(i32 %a) {
entry:
  br label %for.cond
for.cond:
  %i = phi i32 [ 0, %entry ], [ %inc11, %for.inc10 ]
  %s = phi i32 [ 0, %entry ], [ %s.1, %for.inc10 ]
  %cmp = icmp ult i32 %i, 250
  br i1 %cmp, label %for.body, label %for.end12
for.body:
  br label %for.cond1
for.cond1:
  %s.1 = phi i32 [ %s, %for.body ], [ %add9, %for.inc ]
  %j = phi i32 [ 0, %for.body ], [ %inc, %for.inc ]
  %cmp2 = icmp ult i32 %j, 3
  br i1 %cmp2, label %for.body3, label %for.end
for.body3:
  %mul = mul i32 %a, %a
  %mul4 = mul i32 %mul, %a
  %mul5 = mul i32 %mul4, %a
  %mul6 = mul i32 %mul5, %a
  %mul7 = mul i32 %i, %i
  %mul8 = mul i32 %mul7, %i
  %add = add i32 %mul6, %mul8
  %xor = xor i32 %add, %j
  %add9 = add i32 %s.1, %xor
  br label %for.inc
for.inc:
  %inc = add i32 %j, 1
  br label %for.cond1
for.end:
  br label %for.inc10
for.inc10:
  %inc11 = add i32 %i, 1
  br label %for.cond
for.end12:
  ret i32 %s
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7)
  %call1 = call i32 (ptr, ...) @printf(ptr @format, i32 %call)
  ret i32 0
}

declare i32 @printf(ptr, ...)
