@result = global [4096 x i8] zeroinitializer, align 64
@memory = global [4096 x i8] zeroinitializer, align 64
@scratch = global [256 x i8] zeroinitializer, align 64
@hash = global i32 0

declare i32 @putchar(i32)

; Hashes some words, and clears them.
define void @absorb(ptr %words, i32 %count) noinline {
entry:
  %start = load i32, ptr @hash
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ %start, %entry ], [ %after, %loop ]
  %at = getelementptr i32, ptr %words, i32 %index
  %word = load i32, ptr %at
  store i32 0, ptr %at
  %mixed = xor i32 %before, %word
  %spread = mul i32 %mixed, 16777619
  %high = lshr i32 %spread, 15
  %after = add i32 %spread, %high
  %next = add i32 %index, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  store i32 %after, ptr @hash
  ret void
}

; Prints the hash as a line of letters, and starts a new one.
define void @report() noinline {
entry:
  %hash = load i32, ptr @hash
  store i32 1, ptr @hash
  br label %loop
loop:
  %shift = phi i32 [ 0, %entry ], [ %next, %loop ]
  %rest = lshr i32 %hash, %shift
  %digit = and i32 %rest, 15
  %letter = add i32 %digit, 97
  call i32 @putchar(i32 %letter)
  %next = add i32 %shift, 4
  %again = icmp ult i32 %next, 32
  br i1 %again, label %loop, label %done
done:
  call i32 @putchar(i32 10)
  ret void
}
