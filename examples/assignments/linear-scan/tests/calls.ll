; Values that live across a call need a callee-saved register, or memory.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @stir(i32 %x) {
entry:
  %shl = shl i32 %x, 7
  %xor = xor i32 %x, %shl
  %shr = lshr i32 %xor, 9
  %xor1 = xor i32 %xor, %shr
  %mul = mul i32 %xor1, 5
  %add = add i32 %mul, 1
  ret i32 %add
}

define i32 @f(i32 %k) {
entry:
  br label %for.cond
for.cond:
  %s = phi i32 [ 1, %entry ], [ %add1, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp ult i32 %i, 600
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %xor = xor i32 %s, %i
  %call = call i32 @stir(i32 %xor)
  %add = add i32 %call, %k
  %add1 = add i32 %s, %add
  br label %for.inc
for.inc:
  %inc = add i32 %i, 1
  br label %for.cond
for.end:
  ret i32 %s
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 3)
  %call1 = call i32 (ptr, ...) @printf(ptr @format, i32 %call)
  ret i32 0
}

declare i32 @printf(ptr, ...)
