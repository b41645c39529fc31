; Each chain is a million calls long, far more than the stack could hold. main returns 0 if all agree.

@next = global ptr @even

; A narrow result, an indirect callee, and a frame with a variable in it.
define zeroext i1 @odd(i32 %n) noinline {
  %local = alloca i32, align 64
  store volatile i32 %n, ptr %local
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %more
more:
  %less = sub i32 %n, 1
  %callee = load volatile ptr, ptr @next
  %result = musttail call zeroext i1 %callee(i32 %less)
  ret i1 %result
exit:
  ret i1 false
}

; The return is in a block of its own.
define zeroext i1 @even(i32 %n) noinline {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %more
more:
  %less = sub i32 %n, 1
  %answer = tail call zeroext i1 @odd(i32 %less)
  br label %exit
exit:
  %result = phi i1 [ true, %entry ], [ %answer, %more ]
  ret i1 %result
}

; Arguments change places on the stack, and the structs stay where they are.
define void @rotate(ptr sret(i64) %out, i64 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e,
    ptr byval([3 x i64]) %object, i64 %f, i64 %g) noinline {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %exit, label %more
more:
  %less = sub i64 %n, 1
  musttail call void @rotate(ptr sret(i64) %out, i64 %less, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f,
    ptr byval([3 x i64]) %object, i64 %g, i64 %a)
  ret void
exit:
  %base = load i64, ptr %object
  %tens = mul i64 %a, 10
  %digits = add i64 %tens, %g
  %sum = add i64 %base, %digits
  store i64 %sum, ptr %out
  ret void
}

; Not a tail call: the result must still be extended.
define i8 @any_byte(i32 %bits) noinline {
  %byte = trunc i32 %bits to i8
  ret i8 %byte
}

define zeroext i8 @clean_byte(i32 %bits) noinline {
  %byte = tail call i8 @any_byte(i32 %bits)
  ret i8 %byte
}

@hundreds = constant [3 x i64] [i64 500, i64 0, i64 0]

define i32 @main() {
  %out = alloca i64
  %is_odd = call zeroext i1 @odd(i32 1000001)
  call void @rotate(ptr sret(i64) %out, i64 1000001, i64 1, i64 2, i64 3, i64 4, i64 5,
    ptr byval([3 x i64]) @hundreds, i64 6, i64 7)
  %rotated = load i64, ptr %out
  %is_rotated = icmp eq i64 %rotated, 532
  %word = call i32 @clean_byte(i32 4660)
  %is_clean = icmp eq i32 %word, 52
  %both = and i1 %is_odd, %is_rotated
  %all = and i1 %both, %is_clean
  %status = select i1 %all, i32 0, i32 1
  ret i32 %status
}
