; The address is invariant, and what it holds is not.

@cell = global i32 0, align 4
@format = constant [4 x i8] c"%d\0A\00", align 1

define void @bump() {
entry:
  %0 = load i32, ptr @cell, align 4
  %add = add nsw i32 %0, 2
  store i32 %add, ptr @cell, align 4
  ret void
}

define i32 @f(ptr %p, ptr %q) {
entry:
  br label %do.body
do.body:
  %s = phi i32 [ 0, %entry ], [ %add, %do.cond ]
  %i = phi i32 [ 0, %entry ], [ %inc, %do.cond ]
  %0 = load i32, ptr %p, align 4
  %add = add nsw i32 %s, %0
  store i32 %i, ptr %q, align 4
  br label %do.cond
do.cond:
  %inc = add nsw i32 %i, 1
  %cmp = icmp slt i32 %inc, 9
  br i1 %cmp, label %do.body, label %do.end
do.end:
  br label %do.body1
do.body1:
  %s.1 = phi i32 [ %add, %do.end ], [ %add2, %do.cond3 ]
  %i.1 = phi i32 [ %inc, %do.end ], [ %inc4, %do.cond3 ]
  %1 = load i32, ptr %p, align 4
  %add2 = add nsw i32 %s.1, %1
  call void @bump()
  br label %do.cond3
do.cond3:
  %inc4 = add nsw i32 %i.1, 1
  %cmp5 = icmp slt i32 %inc4, 20
  br i1 %cmp5, label %do.body1, label %do.end6
do.end6:
  ret i32 %add2
}

define i32 @main() {
entry:
  %call = call i32 @f(ptr @cell, ptr @cell)
  %call1 = call i32 (ptr, ...) @printf(ptr @format, i32 %call)
  ret i32 0
}

declare i32 @printf(ptr, ...)
