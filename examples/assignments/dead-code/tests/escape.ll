; No load names these arrays, but each is read through another pointer.

@seen = global ptr null, align 4
@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @first(ptr %p) {
entry:
  %0 = load i32, ptr %p, align 4
  ret i32 %0
}

define i32 @main() {
entry:
  %passed = alloca [2 x i32], align 4
  %stored = alloca [2 x i32], align 4
  %chosen = alloca [2 x i32], align 4
  %spare = alloca [2 x i32], align 4
  %arrayidx = getelementptr inbounds [2 x i32], ptr %passed, i32 0, i32 0
  store i32 11, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [2 x i32], ptr %stored, i32 0, i32 1
  store i32 22, ptr %arrayidx1, align 4
  %arrayidx2 = getelementptr inbounds [2 x i32], ptr %chosen, i32 0, i32 0
  store i32 33, ptr %arrayidx2, align 4
  %arrayidx3 = getelementptr inbounds [2 x i32], ptr %spare, i32 0, i32 0
  store i32 44, ptr %arrayidx3, align 4
  %arraydecay = getelementptr inbounds [2 x i32], ptr %stored, i32 0, i32 0
  store ptr %arraydecay, ptr @seen, align 4
  %arraydecay4 = getelementptr inbounds [2 x i32], ptr %passed, i32 0, i32 0
  %call = call i32 @first(ptr %arraydecay4)
  %cmp = icmp sgt i32 %call, 5
  br i1 %cmp, label %cond.true, label %cond.false
cond.true:
  %arraydecay5 = getelementptr inbounds [2 x i32], ptr %chosen, i32 0, i32 0
  br label %cond.end
cond.false:
  %arraydecay6 = getelementptr inbounds [2 x i32], ptr %spare, i32 0, i32 0
  br label %cond.end
cond.end:
  %cond = phi ptr [ %arraydecay5, %cond.true ], [ %arraydecay6, %cond.false ]
  %0 = load ptr, ptr @seen, align 4
  %arrayidx7 = getelementptr inbounds i32, ptr %0, i32 1
  %1 = load i32, ptr %arrayidx7, align 4
  %add = add nsw i32 %call, %1
  %2 = load i32, ptr %cond, align 4
  %add8 = add nsw i32 %add, %2
  %call9 = call i32 (ptr, ...) @printf(ptr @format, i32 %add8)
  ret i32 0
}

declare i32 @printf(ptr, ...)
