; Hashes roots, float quotients and integer quotients. With 1048576 rounds it tries every significand.
@rounds = constant i32 2048
@format = constant [16 x i8] c"%08x %08x %08x\0A\00"

declare i32 @printf(ptr, ...)

define <16 x i32> @mix(<16 x i32> %hash, <16 x i32> %value) {
  %joined = xor <16 x i32> %hash, %value
  %spread = mul <16 x i32> %joined, splat (i32 -1640531535)
  %high = lshr <16 x i32> %spread, splat (i32 15)
  %mixed = add <16 x i32> %spread, %high
  ret <16 x i32> %mixed
}

; A float from 1 up to 4.
define <16 x float> @float(<16 x i32> %bits) {
  %low = and <16 x i32> %bits, splat (i32 16777215)
  %biased = add <16 x i32> %low, splat (i32 1065353216)
  %float = bitcast <16 x i32> %biased to <16 x float>
  ret <16 x float> %float
}

define i32 @main() {
entry:
  %rounds = load i32, ptr @rounds
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %count = phi <16 x i32> [ <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>, %entry ], [ %more, %loop ]
  %roots = phi <16 x i32> [ zeroinitializer, %entry ], [ %roots.next, %loop ]
  %ratios = phi <16 x i32> [ zeroinitializer, %entry ], [ %ratios.next, %loop ]
  %wholes = phi <16 x i32> [ zeroinitializer, %entry ], [ %wholes.next, %loop ]
  %scattered = mul <16 x i32> %count, splat (i32 10368889)
  %x = call <16 x float> @float(<16 x i32> %scattered)
  %root = call <16 x float> @llvm.sqrt.v16f32(<16 x float> %x)
  %root.bits = bitcast <16 x float> %root to <16 x i32>
  %roots.next = call <16 x i32> @mix(<16 x i32> %roots, <16 x i32> %root.bits)
  %y = call <16 x float> @float(<16 x i32> %roots.next)
  %ratio = fdiv <16 x float> %y, %x
  %ratio.bits = bitcast <16 x float> %ratio to <16 x i32>
  %ratios.next = call <16 x i32> @mix(<16 x i32> %ratios, <16 x i32> %ratio.bits)
  %shift = and <16 x i32> %roots, splat (i32 31)
  %top = or <16 x i32> %ratios.next, splat (i32 -2147483648)
  %divisor = lshr <16 x i32> %top, %shift
  %whole = udiv <16 x i32> %roots.next, %divisor
  %wholes.next = call <16 x i32> @mix(<16 x i32> %wholes, <16 x i32> %whole)
  %more = add <16 x i32> %count, splat (i32 16)
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %done
done:
  %a = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %roots.next)
  %b = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %ratios.next)
  %c = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %wholes.next)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c)
  ret i32 0
}
