; Two edges enter the loop, so there is no block to move code to until you make one.

@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @f(i32 %a) {
entry:
  %cmp = icmp ugt i32 %a, 3
  br i1 %cmp, label %again, label %if.end
if.end:
  br label %again
again:
  %s = phi i32 [ 1, %entry ], [ %add, %if.then3 ], [ 20, %if.end ]
  %i = phi i32 [ 0, %entry ], [ %inc, %if.then3 ], [ 0, %if.end ]
  %mul = mul i32 %a, %a
  %mul1 = mul i32 %mul, %a
  %xor = xor i32 %mul1, %i
  %add = add i32 %s, %xor
  %inc = add i32 %i, 1
  %cmp2 = icmp ult i32 %inc, 500
  br i1 %cmp2, label %if.then3, label %if.end4
if.then3:
  br label %again
if.end4:
  ret i32 %add
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7)
  %call1 = call i32 @f(i32 2)
  %add = add i32 %call, %call1
  %call2 = call i32 (ptr, ...) @printf(ptr @format, i32 %add)
  ret i32 0
}

declare i32 @printf(ptr, ...)
