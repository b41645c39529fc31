; The division and the load are invariant, and fault if they run when their tests fail.

@cell = global i32 4, align 4
@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @f(i32 %a, i32 %d, ptr %p) {
entry:
  br label %for.cond
for.cond:
  %s = phi i32 [ 0, %entry ], [ %add5, %for.inc ]
  %i = phi i32 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp slt i32 %i, 20
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %tobool = icmp ne i32 %d, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %div = sdiv i32 %a, %d
  %add = add nsw i32 %s, %div
  br label %if.end
if.end:
  %s.1 = phi i32 [ %add, %if.then ], [ %s, %for.body ]
  %tobool1 = icmp ne ptr %p, null
  br i1 %tobool1, label %if.then2, label %if.end4
if.then2:
  %0 = load i32, ptr %p, align 4
  %add3 = add nsw i32 %s.1, %0
  br label %if.end4
if.end4:
  %s.2 = phi i32 [ %add3, %if.then2 ], [ %s.1, %if.end ]
  %add5 = add nsw i32 %s.2, %i
  br label %for.inc
for.inc:
  %inc = add nsw i32 %i, 1
  br label %for.cond
for.end:
  ret i32 %s
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 90, i32 0, ptr null)
  %call1 = call i32 @f(i32 90, i32 7, ptr @cell)
  %add = add nsw i32 %call, %call1
  %call2 = call i32 (ptr, ...) @printf(ptr @format, i32 %add)
  ret i32 0
}

declare i32 @printf(ptr, ...)
