; Each of three products is invariant once the one before it has moved.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @f(i32 %a, i32 %b) {
entry:
  br label %for.cond
for.cond:
  %s = phi i32 [ 0, %entry ], [ %add, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp ult i32 %i, 1000
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %mul = mul i32 %a, %b
  %mul1 = mul i32 %mul, %b
  %mul2 = mul i32 %mul1, %a
  %xor = xor i32 %mul2, %i
  %add = add i32 %s, %xor
  br label %for.inc
for.inc:
  %inc = add i32 %i, 1
  br label %for.cond
for.end:
  ret i32 %s
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 5, i32 9)
  %call1 = call i32 (ptr, ...) @printf(ptr @format, i32 %call)
  ret i32 0
}

declare i32 @printf(ptr, ...)
