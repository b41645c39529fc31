; More values are live than there are registers, and half of them are idle in the loop.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @f(i32 %n) {
entry:
  %mul = mul i32 %n, 3
  %mul1 = mul i32 %n, 5
  %mul2 = mul i32 %n, 7
  %mul3 = mul i32 %n, 11
  %mul4 = mul i32 %n, 13
  %mul5 = mul i32 %n, 17
  br label %for.cond
for.cond:
  %a = phi i32 [ 1, %entry ], [ %add, %for.inc ]
  %b = phi i32 [ 2, %entry ], [ %add6, %for.inc ]
  %c = phi i32 [ 3, %entry ], [ %xor8, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp ult i32 %i, %n
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %xor = xor i32 %b, %i
  %add = add i32 %a, %xor
  %shr = lshr i32 %c, 1
  %add6 = add i32 %b, %shr
  %add7 = add i32 %add, %i
  %xor8 = xor i32 %c, %add7
  br label %for.inc
for.inc:
  %inc = add i32 %i, 1
  br label %for.cond
for.end:
  %add9 = add i32 %a, %b
  %add10 = add i32 %add9, %c
  %xor11 = xor i32 %mul, %mul1
  %add12 = add i32 %add10, %xor11
  %xor13 = xor i32 %mul2, %mul3
  %add14 = add i32 %add12, %xor13
  %xor15 = xor i32 %mul4, %mul5
  %add16 = add i32 %add14, %xor15
  ret i32 %add16
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 1000)
  %call1 = call i32 (ptr, ...) @printf(ptr @format, i32 %call)
  ret i32 0
}

declare i32 @printf(ptr, ...)
