@hash = internal global i32 0
@heap = internal global [512 x i8] zeroinitializer, align 64

declare i32 @putchar(i32)

define internal void @absorb(ptr %bytes, i32 %count) noinline {
entry:
  %start = load i32, ptr @hash
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ %start, %entry ], [ %mixed, %loop ]
  %place = getelementptr i32, ptr %bytes, i32 %index
  %word = load i32, ptr %place, align 4
  %rotated = call i32 @llvm.fshl.i32(i32 %sum, i32 %sum, i32 5)
  %mixed = add i32 %rotated, %word
  %next = add i32 %index, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  store i32 %mixed, ptr @hash
  ret void
}

define internal void @report() noinline "frame-pointer"="all" {
entry:
  %hash = load i32, ptr @hash
  br label %loop
loop:
  %shift = phi i32 [ 28, %entry ], [ %next, %loop ]
  %shifted = lshr i32 %hash, %shift
  %digit = and i32 %shifted, 15
  %letter = add i32 %digit, 97
  call i32 @putchar(i32 %letter)
  %next = sub i32 %shift, 4
  %more = icmp sge i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  call i32 @putchar(i32 10)
  ret void
}
