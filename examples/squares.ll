; The sum of the first %count squares, times %scale. %i and %j always agree, for `gvn` to find.
define double @squares(double %scale, i32 %count) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 1, %entry ], [ %i.next, %loop ]
  %j = phi i32 [ 1, %entry ], [ %j.next, %loop ]
  %sum = phi double [ 0.0, %entry ], [ %sum.next, %loop ]
  %square = mul i32 %i, %j
  %real = sitofp i32 %square to double
  %term = fmul double %real, %scale
  %sum.next = fadd double %sum, %term
  %i.next = add i32 %i, 1
  %j.next = add i32 %j, 1
  %more = icmp slt i32 %i, %count
  br i1 %more, label %loop, label %done

done:
  ret double %sum.next
}
