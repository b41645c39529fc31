; Evaluates a * x * x + b * x + c for x = count down to 1, and adds `bias` to the sum.
define i32 @polynomial(i32 %a, i32 %b, i32 %c, i32 %count, i32 %bias) {
entry:
  br label %loop

loop:
  %x = phi i32 [ %count, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new, %loop ]
  %ax = mul i32 %a, %x
  %axb = add i32 %ax, %b
  %axxb = mul i32 %axb, %x
  %y = add i32 %axxb, %c
  %new = add i32 %sum, %y
  %next = add i32 %x, -1
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %done

done:
  %result = add i32 %new, %bias
  ret i32 %result
}
