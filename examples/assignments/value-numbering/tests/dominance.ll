; Both arms repeat a product from above them. They also share one, but neither dominates the other.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @main() {
entry:
  br label %for.cond
for.cond:
  %x = phi i32 [ 3, %entry ], [ %add8, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp ult i32 %i, 1000
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %mul = mul i32 %x, %i
  %mul1 = mul i32 %mul, %x
  %and = and i32 %mul1, 16
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.else
if.then:
  %mul2 = mul i32 %x, %i
  %mul3 = mul i32 %mul2, %x
  %xor = xor i32 %i, 5
  %add = add i32 %mul3, %xor
  br label %if.end
if.else:
  %mul4 = mul i32 %x, %i
  %mul5 = mul i32 %mul4, %x
  %shr = lshr i32 %mul5, 1
  %xor6 = xor i32 %i, 5
  %sub = sub i32 %shr, %xor6
  br label %if.end
if.end:
  %x.1 = phi i32 [ %add, %if.then ], [ %sub, %if.else ]
  %xor7 = xor i32 %i, 5
  %add8 = add i32 %x.1, %xor7
  br label %for.inc
for.inc:
  %inc = add i32 %i, 1
  br label %for.cond
for.end:
  %call = call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret i32 0
}

declare i32 @printf(ptr, ...)
