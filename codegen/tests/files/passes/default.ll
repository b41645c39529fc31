; run: nyuzi default

define i32 @sum_of_scaled(ptr %p, i32 %k, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %x = load i32, ptr %at
  %scale = mul i32 %k, %k
  %y = mul i32 %x, %scale
  %total = add i32 %sum, %y
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %total
}
;> define i32 @sum_of_scaled(ptr %p, i32 %k, i32 %n) {
;> entry:
;>   %scale = mul i32 %k, %k
;>   %0 = add i32 %n, -1
;>   %1 = icmp uge i32 %0, 4
;>   br i1 %1, label %7, label %loop
;> loop:
;>   %sum = phi i32 [ 0, %entry ], [ %total, %loop ], [ %26, %7 ]
;>   %2 = phi ptr [ %p, %entry ], [ %4, %loop ], [ %27, %7 ]
;>   %3 = phi i32 [ %n, %entry ], [ %5, %loop ], [ %28, %7 ]
;>   %x = load i32, ptr %2, align 4
;>   %y = mul i32 %x, %scale
;>   %total = add i32 %sum, %y
;>   %4 = getelementptr i8, ptr %2, i32 4
;>   %5 = add i32 %3, -1
;>   %6 = icmp ne i32 %5, 0
;>   br i1 %6, label %loop, label %exit
;> 7:
;>   %8 = phi i32 [ 0, %entry ], [ %26, %7 ]
;>   %9 = phi ptr [ %p, %entry ], [ %27, %7 ]
;>   %10 = phi i32 [ %n, %entry ], [ %28, %7 ]
;>   %11 = phi i32 [ %0, %entry ], [ %29, %7 ]
;>   %12 = load i32, ptr %9, align 4
;>   %13 = mul i32 %12, %scale
;>   %14 = add i32 %8, %13
;>   %15 = getelementptr i8, ptr %9, i32 4
;>   %16 = load i32, ptr %15, align 4
;>   %17 = mul i32 %16, %scale
;>   %18 = getelementptr i8, ptr %9, i32 8
;>   %19 = load i32, ptr %18, align 4
;>   %20 = mul i32 %19, %scale
;>   %21 = add i32 %17, %20
;>   %22 = getelementptr i8, ptr %9, i32 12
;>   %23 = load i32, ptr %22, align 4
;>   %24 = mul i32 %23, %scale
;>   %25 = add i32 %24, %14
;>   %26 = add i32 %21, %25
;>   %27 = getelementptr i8, ptr %9, i32 16
;>   %28 = add i32 %10, -4
;>   %29 = add i32 %11, -4
;>   %30 = icmp uge i32 %11, 8
;>   br i1 %30, label %7, label %loop
;> exit:
;>   ret i32 %total
;> }
