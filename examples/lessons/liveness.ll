; The sum of the absolute values of `count` numbers, times `scale`.
define i32 @total(ptr %start, i32 %count, i32 %scale) {
entry:
  br label %loop

loop:
  %sum = phi i32 [ 0, %entry ], [ %new, %join ]
  %at = phi ptr [ %start, %entry ], [ %next, %join ]
  %left = phi i32 [ %count, %entry ], [ %fewer, %join ]
  %x = load i32, ptr %at
  %below = icmp slt i32 %x, 0
  br i1 %below, label %negative, label %positive

negative:
  %flipped = sub i32 0, %x
  %less = add i32 %sum, %flipped
  br label %join

positive:
  %more = add i32 %sum, %x
  br label %join

join:
  %new = phi i32 [ %less, %negative ], [ %more, %positive ]
  %next = getelementptr i32, ptr %at, i32 1
  %fewer = add i32 %left, -1
  %again = icmp ne i32 %fewer, 0
  br i1 %again, label %loop, label %done

done:
  %result = mul i32 %new, %scale
  ret i32 %result
}
