; Intrinsics, constant expressions and control flow that the parser rewrites into simpler IR.
; features.out is what `lli-19 -mcpu=haswell` prints for this file as it stands.

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

%node = type { i8, ptr, <4 x i2>, half, i100 }

@word = private constant [6 x i8] c"%08x \00"
@first = internal constant [6 x i8] c"first\00"
@second = internal constant [7 x i8] c"second\00"
@relative = internal constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @first to i64), i64 ptrtoint (ptr @relative to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @second to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]
@list = global %node { i8 -1, ptr getelementptr (i8, ptr @tail, i64 1), <4 x i2> <i2 1, i2 2, i2 3, i2 0>, half 1.5, i100 -2 }
@tail = internal alias i8, getelementptr (i8, ptr @second, i64 2)
@labels = internal constant [2 x ptr] [ptr blockaddress(@jump, %one), ptr blockaddress(@jump, %two)]
@table = global [8 x i32] [i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17], align 32
@counter = global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @set_counter, ptr null }]

@ints = global <8 x i32> <i32 -1, i32 2, i32 -2147483648, i32 40, i32 0, i32 -7, i32 31, i32 5>
@indices = global <8 x i32> <i32 7, i32 0, i32 3, i32 3, i32 1, i32 6, i32 2, i32 5>
@floats = global <8 x float> <float 1.5, float -2.5, float 0x7FF8000000000000, float 3.0e9, float -0.0, float 0x7FF0000000000000, float 0x36A0000000000000, float 7.25>
@others = global <8 x float> <float 2.0, float -2.5, float 1.0, float -4.0, float 0.0, float 9.0, float 3.0, float 0.5>

declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare i32 @putchar(i32)

define internal void @set_counter() {
  store i32 5, ptr @counter
  ret void
}

define void @show(i32 %value) {
  call i32 (ptr, ...) @printf(ptr @word, i32 %value)
  ret void
}

define void @show_lanes(<8 x i32> %vector) {
entry:
  br label %loop
loop:
  %lane = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = extractelement <8 x i32> %vector, i32 %lane
  call void @show(i32 %value)
  %next = add i32 %lane, 1
  %done = icmp eq i32 %next, 8
  br i1 %done, label %exit, label %loop
exit:
  call i32 @putchar(i32 10)
  ret void
}

define i32 @jump(i64 %which) {
  %slot = getelementptr [2 x ptr], ptr @labels, i64 0, i64 %which
  %target = load ptr, ptr %slot
  indirectbr ptr %target, [label %one, label %two, label %two]
one:
  ret i32 1
two:
  ret i32 2
}

define i32 @main() {
  %i = load volatile <8 x i32>, ptr @ints
  %n = load volatile <8 x i32>, ptr @indices
  %f = load volatile <8 x float>, ptr @floats
  %g = load volatile <8 x float>, ptr @others
  %wide = bitcast <8 x i32> %i to <4 x i64>
  %short = shufflevector <8 x i32> %n, <8 x i32> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>

  %v0 = call <8 x i32> @llvm.x86.avx2.gather.d.d.256(<8 x i32> %n, ptr @table, <8 x i32> %n, <8 x i32> %i, i8 4)
  call void @show_lanes(<8 x i32> %v0)
  %v1 = call <4 x i64> @llvm.x86.avx2.gather.d.q.256(<4 x i64> %wide, ptr @table, <4 x i32> %short, <4 x i64> %wide, i8 2)
  %b1 = bitcast <4 x i64> %v1 to <8 x i32>
  call void @show_lanes(<8 x i32> %b1)
  %v2 = call <8 x float> @llvm.x86.avx.blendv.ps.256(<8 x float> %f, <8 x float> %g, <8 x float> %f)
  %b2 = bitcast <8 x float> %v2 to <8 x i32>
  call void @show_lanes(<8 x i32> %b2)
  %v3 = call <8 x i32> @llvm.x86.avx2.maskload.d.256(ptr @table, <8 x i32> %i)
  call void @show_lanes(<8 x i32> %v3)
  %v4 = call <8 x float> @llvm.x86.avx.min.ps.256(<8 x float> %f, <8 x float> %g)
  %b4 = bitcast <8 x float> %v4 to <8 x i32>
  call void @show_lanes(<8 x i32> %b4)
  %v5 = call <8 x float> @llvm.x86.avx.max.ps.256(<8 x float> %f, <8 x float> %g)
  %b5 = bitcast <8 x float> %v5 to <8 x i32>
  call void @show_lanes(<8 x i32> %b5)
  %v6 = call <8 x float> @llvm.x86.avx.cmp.ps.256(<8 x float> %f, <8 x float> %g, i8 5)
  %b6 = bitcast <8 x float> %v6 to <8 x i32>
  call void @show_lanes(<8 x i32> %b6)
  %v7 = call <8 x float> @llvm.x86.avx.cmp.ps.256(<8 x float> %f, <8 x float> %g, i8 26)
  %b7 = bitcast <8 x float> %v7 to <8 x i32>
  call void @show_lanes(<8 x i32> %b7)
  %v8 = call <8 x float> @llvm.x86.avx.round.ps.256(<8 x float> %f, i32 9)
  %b8 = bitcast <8 x float> %v8 to <8 x i32>
  call void @show_lanes(<8 x i32> %b8)
  %v9 = call <8 x i32> @llvm.x86.avx.cvtt.ps2dq.256(<8 x float> %f)
  call void @show_lanes(<8 x i32> %v9)
  %v10 = call <8 x i32> @llvm.x86.avx.cvt.ps2dq.256(<8 x float> %f)
  call void @show_lanes(<8 x i32> %v10)
  %v11 = call <8 x i32> @llvm.x86.avx2.psllv.d.256(<8 x i32> %n, <8 x i32> %i)
  call void @show_lanes(<8 x i32> %v11)
  %v12 = call <8 x i32> @llvm.x86.avx2.psrav.d.256(<8 x i32> %i, <8 x i32> %i)
  call void @show_lanes(<8 x i32> %v12)
  %v13 = call <8 x i32> @llvm.x86.avx2.psrli.d(<8 x i32> %i, i32 3)
  call void @show_lanes(<8 x i32> %v13)
  %v14 = call <8 x i32> @llvm.x86.avx2.phsub.d(<8 x i32> %i, <8 x i32> %n)
  call void @show_lanes(<8 x i32> %v14)
  %v15 = call <8 x float> @llvm.x86.avx.hadd.ps.256(<8 x float> %g, <8 x float> %g)
  %b15 = bitcast <8 x float> %v15 to <8 x i32>
  call void @show_lanes(<8 x i32> %b15)
  %v16 = call <8 x i32> @llvm.scmp.v8i32.v8i32(<8 x i32> %i, <8 x i32> %n)
  call void @show_lanes(<8 x i32> %v16)
  %v17 = call <8 x float> @llvm.fmuladd.v8f32(<8 x float> %g, <8 x float> %g, <8 x float> %g)
  %b17 = bitcast <8 x float> %v17 to <8 x i32>
  call void @show_lanes(<8 x i32> %b17)
  %v18 = call <8 x float> @llvm.pow.v8f32(<8 x float> %g, <8 x float> splat (float 2.0))
  %b18 = bitcast <8 x float> %v18 to <8 x i32>
  call void @show_lanes(<8 x i32> %b18)
  %v19 = call <8 x i32> @llvm.fshl.v8i32(<8 x i32> %i, <8 x i32> %n, <8 x i32> %n)
  call void @show_lanes(<8 x i32> %v19)
  %v20 = call <8 x i32> @llvm.fptosi.sat.v8i32.v8f32(<8 x float> %f)
  call void @show_lanes(<8 x i32> %v20)
  %v21 = call <8 x i1> @llvm.is.fpclass.v8f32(<8 x float> %f, i32 675)
  %b21 = zext <8 x i1> %v21 to <8 x i32>
  call void @show_lanes(<8 x i32> %b21)
  %v22 = call <8 x i1> @llvm.is.fpclass.v8f32(<8 x float> %f, i32 264)
  %b22 = zext <8 x i1> %v22 to <8 x i32>
  call void @show_lanes(<8 x i32> %b22)

  %s0 = call i32 @llvm.x86.avx.movmsk.ps.256(<8 x float> %f)
  call void @show(i32 %s0)
  %s1 = call i32 @llvm.x86.avx.ptestz.256(<4 x i64> %wide, <4 x i64> %wide)
  call void @show(i32 %s1)
  %s2 = call i32 @llvm.x86.avx.ptestc.256(<4 x i64> %wide, <4 x i64> %wide)
  call void @show(i32 %s2)
  %s3 = call i32 @llvm.x86.avx.ptestnzc.256(<4 x i64> %wide, <4 x i64> splat (i64 -1))
  call void @show(i32 %s3)
  %s4 = call i32 @llvm.x86.avx.vtestz.ps.256(<8 x float> %f, <8 x float> %g)
  call void @show(i32 %s4)
  %s5 = call i32 @llvm.vector.reduce.smax.v8i32(<8 x i32> %i)
  call void @show(i32 %s5)
  %s6 = call i32 @llvm.expect.i32(i32 %s0, i32 1)
  call void @show(i32 %s6)
  %s7 = call i32 @llvm.objectsize.i32.p0(ptr null, i1 false, i1 true, i1 false)
  call void @show(i32 %s7)
  %s8 = call i32 @llvm.lround.i32.f32(float -2.5)
  call void @show(i32 %s8)

  %swap = cmpxchg weak ptr @counter, i32 5, i32 6 acq_rel monotonic
  %swapped = extractvalue { i32, i1 } %swap, 1
  %flag = zext i1 %swapped to i32
  %old = atomicrmw volatile add ptr @counter, i32 %flag syncscope("singlethread") seq_cst
  call void @show(i32 %old)
  %product = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %old, i32 -3)
  %low = extractvalue { i32, i1 } %product, 0
  %lost = extractvalue { i32, i1 } %product, 1
  %checked = select i1 %lost, i32 %low, i32 0
  call void @show(i32 %checked)
  %target = call i32 @jump(i64 1)
  call void @show(i32 %target)
  %bits = load i32, ptr getelementptr (%node, ptr @list, i32 0, i32 2)
  call void @show(i32 %bits)
  %whole = load %node, ptr @list
  %big = extractvalue %node %whole, 4
  %high = lshr i100 %big, 76
  %top = trunc i100 %high to i32
  call void @show(i32 %top)
  %rest = extractvalue %node %whole, 1
  call i32 @puts(ptr %rest)
  %name = call ptr @llvm.load.relative.i32(ptr @relative, i32 4)
  call i32 @puts(ptr %name)
  ret i32 0
}
