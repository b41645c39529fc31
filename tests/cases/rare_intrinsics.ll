; Generic intrinsics that the parser expands: lane rearrangements, saturating shifts, frexp and halves.

@format = private constant [25 x i8] c"%x %x %x %x %x %x %x %x\0A\00"
@numbers = global <8 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8>
@shifted = global <8 x i8> <i8 0, i8 1, i8 -1, i8 15, i8 -16, i8 -17, i8 127, i8 -128>
; 0, -0, 8, -0.75, the least and the greatest subnormal, the greatest number, infinity.
@floats = global <8 x i32> <i32 0, i32 u0x80000000, i32 u0x41000000, i32 u0xbf400000, i32 1, i32 u0x807fffff, i32 u0x7f7fffff, i32 u0x7f800000>
@doubles = global <2 x i64> <i64 3, i64 u0xc0c3880000000001>
@packed = global [8 x i32] zeroinitializer

declare i32 @printf(ptr, ...)

define void @show(<8 x i32> %v) noinline {
  %a = extractelement <8 x i32> %v, i32 0
  %b = extractelement <8 x i32> %v, i32 1
  %c = extractelement <8 x i32> %v, i32 2
  %d = extractelement <8 x i32> %v, i32 3
  %e = extractelement <8 x i32> %v, i32 4
  %f = extractelement <8 x i32> %v, i32 5
  %g = extractelement <8 x i32> %v, i32 6
  %h = extractelement <8 x i32> %v, i32 7
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h)
  ret void
}

define void @lanes() {
  %v = load volatile <8 x i32>, ptr @numbers
  %steps = call <8 x i32> @llvm.experimental.stepvector.v8i32()
  %pair = call <2 x i32> @llvm.vector.extract.v2i32.v8i32(<8 x i32> %v, i64 6)
  %inserted = call <8 x i32> @llvm.vector.insert.v8i32.v2i32(<8 x i32> %steps, <2 x i32> %pair, i64 2)
  call void @show(<8 x i32> %inserted)
  %left = call <8 x i32> @llvm.vector.splice.v8i32(<8 x i32> %v, <8 x i32> %steps, i32 3)
  call void @show(<8 x i32> %left)
  %right = call <8 x i32> @llvm.vector.splice.v8i32(<8 x i32> %v, <8 x i32> %steps, i32 -3)
  call void @show(<8 x i32> %right)
  %halves = call { <4 x i32>, <4 x i32> } @llvm.vector.deinterleave2.v8i32(<8 x i32> %v)
  %even = extractvalue { <4 x i32>, <4 x i32> } %halves, 0
  %odd = extractvalue { <4 x i32>, <4 x i32> } %halves, 1
  %swapped = call <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32> %odd, <4 x i32> %even)
  call void @show(<8 x i32> %swapped)
  %three = extractelement <8 x i32> %v, i32 2
  %active = call <8 x i1> @llvm.get.active.lane.mask.v8i1.i32(i32 %three, i32 8)
  %idle = xor <8 x i1> %active, splat (i1 true)
  %first = call i32 @llvm.experimental.cttz.elts.i32.v8i1(<8 x i1> %idle, i1 false)
  %flags = zext <8 x i1> %active to <8 x i32>
  %both = insertelement <8 x i32> %flags, i32 %first, i32 7
  call void @show(<8 x i32> %both)
  %bits = and <8 x i32> %v, splat (i32 2)
  %mask = icmp ne <8 x i32> %bits, zeroinitializer
  call void @llvm.masked.compressstore.v8i32(<8 x i32> %v, ptr align 4 @packed, <8 x i1> %mask)
  %compressed = load <8 x i32>, ptr @packed, align 4
  call void @show(<8 x i32> %compressed)
  %expanded = call <8 x i32> @llvm.masked.expandload.v8i32(ptr @numbers, <8 x i1> %mask, <8 x i32> splat (i32 15))
  call void @show(<8 x i32> %expanded)
  ret void
}

define void @shifts() {
  %v = load volatile <8 x i8>, ptr @shifted
  %unsigned = call <8 x i8> @llvm.ushl.sat.v8i8(<8 x i8> %v, <8 x i8> splat (i8 3))
  %a = zext <8 x i8> %unsigned to <8 x i32>
  call void @show(<8 x i32> %a)
  %signed = call <8 x i8> @llvm.sshl.sat.v8i8(<8 x i8> %v, <8 x i8> splat (i8 3))
  %b = zext <8 x i8> %signed to <8 x i32>
  call void @show(<8 x i32> %b)
  ret void
}

define void @exponents() {
  %x = load volatile <8 x float>, ptr @floats
  %split = call { <8 x float>, <8 x i32> } @llvm.frexp.v8f32.v8i32(<8 x float> %x)
  %fractions = extractvalue { <8 x float>, <8 x i32> } %split, 0
  %a = bitcast <8 x float> %fractions to <8 x i32>
  call void @show(<8 x i32> %a)
  %exponents = extractvalue { <8 x float>, <8 x i32> } %split, 1
  ; That of an infinity is unspecified, so a half takes its place.
  %quarters = extractelement <8 x float> %x, i32 3
  %half = call i16 @llvm.convert.to.fp16.f32(float %quarters)
  %again = call float @llvm.convert.from.fp16.f32(i16 %half)
  %bits = bitcast float %again to i32
  %b = insertelement <8 x i32> %exponents, i32 %bits, i32 7
  call void @show(<8 x i32> %b)
  %y = load volatile <2 x double>, ptr @doubles
  %wide = call { <2 x double>, <2 x i32> } @llvm.frexp.v2f64.v2i32(<2 x double> %y)
  %digits = extractvalue { <2 x double>, <2 x i32> } %wide, 0
  %powers = extractvalue { <2 x double>, <2 x i32> } %wide, 1
  %low = bitcast <2 x double> %digits to <4 x i32>
  %high = shufflevector <2 x i32> %powers, <2 x i32> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %c = shufflevector <4 x i32> %low, <4 x i32> %high, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  call void @show(<8 x i32> %c)
  ret void
}

define i32 @main() {
  call void @lanes()
  call void @shifts()
  call void @exponents()
  ret i32 0
}
