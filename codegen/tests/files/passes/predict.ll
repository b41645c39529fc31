; run: x86 predict
; The next address waits for this load, so a branch is quicker.
define i64 @descend(ptr %keys, i64 %key, i64 %count) {
entry:
  br label %loop
loop:
  %node = phi i64 [ 1, %entry ], [ %child, %loop ]
  %place = getelementptr i64, ptr %keys, i64 %node
  %here = load i64, ptr %place
  %left = shl i64 %node, 1
  %right = add i64 %left, 1
  %is_less = icmp slt i64 %key, %here
  %child = select i1 %is_less, i64 %left, i64 %right
  %more = icmp ult i64 %child, %count
  br i1 %more, label %loop, label %done
done:
  ret i64 %child
}
;> define i64 @descend(ptr %keys, i64 %key, i64 %count) {
;> entry:
;>   br label %loop
;> loop:
;>   %node = phi i64 [ 1, %entry ], [ %child, %2 ]
;>   %place = getelementptr [8 x i8], ptr %keys, i64 %node
;>   %here = load i64, ptr %place, align 8
;>   %left = shl i64 %node, 1
;>   %right = add i64 %left, 1
;>   %is_less = icmp slt i64 %key, %here
;>   br i1 %is_less, label %0, label %1
;> 0:
;>   br label %2
;> 1:
;>   br label %2
;> 2:
;>   %child = phi i64 [ %left, %0 ], [ %right, %1 ]
;>   %more = icmp ult i64 %child, %count
;>   br i1 %more, label %loop, label %done
;> done:
;>   ret i64 %child
;> }

; No address depends on this choice, so it stays a select.
define i64 @last_below(ptr %keys, i64 %key, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %found = phi i64 [ -1, %entry ], [ %chosen, %loop ]
  %place = getelementptr i64, ptr %keys, i64 %i
  %here = load i64, ptr %place
  %is_less = icmp slt i64 %here, %key
  %chosen = select i1 %is_less, i64 %i, i64 %found
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret i64 %chosen
}
;> define i64 @last_below(ptr %keys, i64 %key, i64 %count) {
;> entry:
;>   br label %loop
;> loop:
;>   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;>   %found = phi i64 [ -1, %entry ], [ %chosen, %loop ]
;>   %place = getelementptr [8 x i8], ptr %keys, i64 %i
;>   %here = load i64, ptr %place, align 8
;>   %is_less = icmp slt i64 %here, %key
;>   %chosen = select i1 %is_less, i64 %i, i64 %found
;>   %next = add i64 %i, 1
;>   %more = icmp ult i64 %next, %count
;>   br i1 %more, label %loop, label %done
;> done:
;>   ret i64 %chosen
;> }
