; What LLVM 20 to 22 added to the text and to the intrinsics.

@format = private constant [13 x i8] c"%x %x %x %x\0A\00"
@values = global <4 x float> <float -2.5, float 3.0, float 0xFFF0000000000000, float 0.25>
@zero = global float 0.0

declare i32 @printf(ptr noundef readonly captures(none), ...)

define void @show(<4 x float> nofpclass(nan) %x) noinline {
  %v = bitcast <4 x float> %x to <4 x i32>
  %a = extractelement <4 x i32> %v, i64 0
  %b = extractelement <4 x i32> %v, i64 1
  %c = extractelement <4 x i32> %v, i64 2
  %d = extractelement <4 x i32> %v, i64 3
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}

define void @fill(ptr dead_on_unwind writable captures(address, read_provenance) initializes((0, 16)) %p) {
  %x = load volatile float, ptr @zero
  %both = call { float, float } @llvm.sincos.f32(float %x)
  %sine = extractvalue { float, float } %both, 0
  %cosine = extractvalue { float, float } %both, 1
  %v = insertelement <4 x float> splat (float 2.0), float %sine, i64 0
  %w = insertelement <4 x float> %v, float %cosine, i64 1
  call void @llvm.masked.store.v4f32.p0(<4 x float> %w, ptr align 4 %p, <4 x i1> splat (i1 true))
  ret void
}

define range(i32 0, 2) i32 @main() {
  %slot = alloca [16 x i8], align 4
  call void @llvm.lifetime.start.p0(ptr nonnull %slot)
  %x = load volatile <4 x float>, ptr @values
  %parts = call { <4 x float>, <4 x float> } @llvm.modf.v4f32(<4 x float> %x)
  %fractions = extractvalue { <4 x float>, <4 x float> } %parts, 0
  %wholes = extractvalue { <4 x float>, <4 x float> } %parts, 1
  call void @show(<4 x float> %fractions)
  call void @show(<4 x float> %wholes)
  call void @fill(ptr %slot)
  %filled = call <4 x float> @llvm.masked.load.v4f32.p0(ptr align 4 %slot, <4 x i1> <i1 true, i1 true, i1 false, i1 true>, <4 x float> splat (float 4.0))
  call void @show(<4 x float> %filled)
  %end = getelementptr inbounds nuw i8, ptr %slot, i32 16
  %same = icmp samesign eq ptr %slot, %end
  %status = zext i1 %same to i32
  call void @llvm.lifetime.end.p0(ptr nonnull %slot)
  ret i32 %status
}
