; The long chain of products comes last, and should start first.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @main() {
entry:
  br label %for.cond
for.cond:
  %x = phi i32 [ 5, %entry ], [ %add9, %for.inc ]
  %c = phi i32 [ 3, %entry ], [ %xor6, %for.inc ]
  %b = phi i32 [ 2, %entry ], [ %add3, %for.inc ]
  %a = phi i32 [ 1, %entry ], [ %add1, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp ult i32 %i, 500
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %add = add i32 %a, %i
  %xor = xor i32 %add, 9
  %add1 = add i32 %xor, 1
  %sub = sub i32 %b, %i
  %xor2 = xor i32 %sub, 3
  %add3 = add i32 %xor2, 2
  %xor4 = xor i32 %c, %i
  %add5 = add i32 %xor4, 7
  %xor6 = xor i32 %add5, 1
  %mul = mul i32 %x, %x
  %mul7 = mul i32 %mul, %i
  %mul8 = mul i32 %mul7, %x
  %add9 = add i32 %mul8, 3
  br label %for.inc
for.inc:
  %inc = add i32 %i, 1
  br label %for.cond
for.end:
  %add10 = add i32 %a, %b
  %add11 = add i32 %add10, %c
  %add12 = add i32 %add11, %x
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %add12)
  ret i32 0
}

declare i32 @printf(ptr, ...)
