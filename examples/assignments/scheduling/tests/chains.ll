; Four chains that do not depend on each other, one after another.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @main() {
entry:
  br label %for.cond
for.cond:
  %d = phi i32 [ 4, %entry ], [ %xor9, %for.inc ]
  %c = phi i32 [ 3, %entry ], [ %xor6, %for.inc ]
  %b = phi i32 [ 2, %entry ], [ %xor3, %for.inc ]
  %a = phi i32 [ 1, %entry ], [ %xor, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp ult i32 %i, 500
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %mul = mul i32 %a, %a
  %add = add i32 %mul, %i
  %xor = xor i32 %add, 5
  %mul1 = mul i32 %b, %b
  %add2 = add i32 %mul1, %i
  %xor3 = xor i32 %add2, 6
  %mul4 = mul i32 %c, %c
  %add5 = add i32 %mul4, %i
  %xor6 = xor i32 %add5, 7
  %mul7 = mul i32 %d, %d
  %add8 = add i32 %mul7, %i
  %xor9 = xor i32 %add8, 8
  br label %for.inc
for.inc:
  %inc = add i32 %i, 1
  br label %for.cond
for.end:
  %add10 = add i32 %a, %b
  %add11 = add i32 %add10, %c
  %add12 = add i32 %add11, %d
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %add12)
  ret i32 0
}

declare i32 @printf(ptr, ...)
