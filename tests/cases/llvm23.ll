; The spellings and intrinsics that LLVM 22 and 23 added.
@format = constant [25 x i8] c"%x %x %x %x %x %x %x %x\0A\00"
@numbers = global <4 x i32> <i32 -77777, i32 99999, i32 7, i32 0>
@floats = global [4 x float] [float -inf, float +nan(0x12), float f0x3EAAAAAB, float 1.000000e-01]

declare i32 @printf(ptr, ...)

define void @show(<4 x i32> %left, <4 x i32> %right) noinline {
  %a = extractelement <4 x i32> %left, i32 0
  %b = extractelement <4 x i32> %left, i32 1
  %c = extractelement <4 x i32> %left, i32 2
  %d = extractelement <4 x i32> %left, i32 3
  %e = extractelement <4 x i32> %right, i32 0
  %f = extractelement <4 x i32> %right, i32 1
  %g = extractelement <4 x i32> %right, i32 2
  %h = extractelement <4 x i32> %right, i32 3
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h)
  ret void
}

define i32 @main() {
  %x = load volatile <4 x i32>, ptr @numbers
  %y = load volatile <4 x i32>, ptr @floats, align 4
  %spread = call <4 x i32> @llvm.pdep.v4i32(<4 x i32> %x, <4 x i32> %y)
  %gathered = call <4 x i32> @llvm.pext.v4i32(<4 x i32> %x, <4 x i32> %y)
  call void @show(<4 x i32> %spread, <4 x i32> %gathered)
  %product = call <4 x i32> @llvm.clmul.v4i32(<4 x i32> %x, <4 x i32> %y)
  call void @show(<4 x i32> %y, <4 x i32> %product)
  %left = call <4 x i32> @llvm.vector.splice.left.v4i32(<4 x i32> %x, <4 x i32> %y, i32 1)
  %right = call <4 x i32> @llvm.vector.splice.right.v4i32(<4 x i32> %x, <4 x i32> %y, i32 1)
  call void @show(<4 x i32> %left, <4 x i32> %right)
  %mask = icmp ne <4 x i32> %x, zeroinitializer
  %quotient = call <4 x i32> @llvm.masked.sdiv.v4i32(<4 x i32> %y, <4 x i32> %x, <4 x i1> %mask)
  %defined = select <4 x i1> %mask, <4 x i32> %quotient, <4 x i32> zeroinitializer
  %last = call i32 @llvm.experimental.vector.extract.last.active.v4i32(<4 x i32> %y, <4 x i1> %mask, i32 5)
  %none = call i32 @llvm.experimental.vector.extract.last.active.v4i32(<4 x i32> %y, <4 x i1> zeroinitializer, i32 5)
  %one = insertelement <4 x i32> zeroinitializer, i32 %last, i32 0
  %both = insertelement <4 x i32> %one, i32 %none, i32 1
  call void @show(<4 x i32> %defined, <4 x i32> %both)
  ret i32 0
}
