; These look alike, and are not: loads round a store, calls, predicates, strides, types and the
; order of a subtraction.

@cell = global i32 1, align 4
@format = constant [4 x i8] c"%d\0A\00", align 1

define i32 @next() {
entry:
  %0 = load i32, ptr @cell, align 4
  %inc = add nsw i32 %0, 1
  store i32 %inc, ptr @cell, align 4
  ret i32 %inc
}

define i32 @mix(i32 %a, i32 %b, ptr %p) {
entry:
  %0 = load i32, ptr %p, align 4
  %add = add nsw i32 %0, %a
  store i32 %add, ptr %p, align 4
  %1 = load i32, ptr %p, align 4
  %cmp = icmp slt i32 %a, %b
  %conv = zext i1 %cmp to i32
  %cmp1 = icmp sgt i32 %a, %b
  %conv2 = zext i1 %cmp1 to i32
  %add.ptr = getelementptr inbounds i32, ptr %p, i32 %a
  %add.ptr3 = getelementptr inbounds i8, ptr %p, i32 %a
  %sub.ptr.lhs.cast = ptrtoint ptr %add.ptr to i32
  %sub.ptr.rhs.cast = ptrtoint ptr %add.ptr3 to i32
  %sub.ptr.sub = sub i32 %sub.ptr.lhs.cast, %sub.ptr.rhs.cast
  %mul = mul nsw i32 %1, 3
  %add4 = add nsw i32 %0, %mul
  %mul5 = mul nsw i32 %conv, 5
  %add6 = add nsw i32 %add4, %mul5
  %mul7 = mul nsw i32 %conv2, 7
  %add8 = add nsw i32 %add6, %mul7
  %sub = sub nsw i32 %a, %b
  %mul9 = mul nsw i32 %sub, 11
  %add10 = add nsw i32 %add8, %mul9
  %sub11 = sub nsw i32 %b, %a
  %mul12 = mul nsw i32 %sub11, 13
  %add13 = add nsw i32 %add10, %mul12
  %call = call i32 @next()
  %mul14 = mul nsw i32 %call, 17
  %add15 = add nsw i32 %add13, %mul14
  %call16 = call i32 @next()
  %mul17 = mul nsw i32 %call16, 19
  %add18 = add nsw i32 %add15, %mul17
  %add19 = add nsw i32 %add18, %sub.ptr.sub
  %mul20 = mul nsw i32 %a, %b
  %conv21 = trunc i32 %mul20 to i16
  %conv22 = sext i16 %conv21 to i32
  %add23 = add nsw i32 %add19, %conv22
  %mul24 = mul nsw i32 %a, %b
  %conv25 = trunc i32 %mul24 to i8
  %conv26 = sext i8 %conv25 to i32
  %add27 = add nsw i32 %add23, %conv26
  ret i32 %add27
}

define i32 @main() {
entry:
  %call = call i32 @mix(i32 3, i32 900, ptr @cell)
  %call1 = call i32 (ptr, ...) @printf(ptr @format, i32 %call)
  ret i32 0
}

declare i32 @printf(ptr, ...)
