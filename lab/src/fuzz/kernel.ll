@tile = internal addrspace(3) global [64 x i32] undef
@sizes = private constant [6 x i32] [SIZES]
@format = private constant [6 x i8] c"%08x\0A\00"

define void @kernel(i32 %n, ptr %table, ptr %out) {
entry:
; ALLOCAS
  %private = alloca [4 x i32]
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %height = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %depth = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %planes = mul i32 %z, %height
  %row = add i32 %planes, %y
  %rows = mul i32 %row, %width
  %own = add i32 %rows, %x
  %area = mul i32 %width, %height
  %threads = mul i32 %area, %depth
  %earlier = mul i32 %block, %threads
  %id = add i32 %earlier, %own
  %private.1 = getelementptr i32, ptr %private, i32 1
  %private.2 = getelementptr i32, ptr %private, i32 2
  %private.3 = getelementptr i32, ptr %private, i32 3
  store i32 %x, ptr %private
  store i32 %n, ptr %private.1
  store i32 %id, ptr %private.2
  store i32 7, ptr %private.3
; STATEMENTS
  br label %done

done:
  ret void
}

define internal void @wait() noinline {
  call void @llvm.nvvm.barrier0()
  ret void
}

define internal i32 @mix(i32 %value) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %scaled = mul i32 %value, 33
  %mixed = xor i32 %scaled, %x
  ret i32 %mixed
}

define internal i32 @opaque(i32 %value) noinline {
  %rotated = call i32 @llvm.fshl.i32(i32 %value, i32 %value, i32 5)
  ret i32 %rotated
}

; Recursive, so it needs its place in the grid without being inlined.
define internal i32 @climb(i32 %value) {
  %low = and i32 %value, 3
  %is_done = icmp eq i32 %low, 0
  br i1 %is_done, label %top, label %step

top:
  %mixed = call i32 @mix(i32 %value)
  ret i32 %mixed

step:
  %next = add i32 %value, 1
  %above = call i32 @climb(i32 %next)
  %sum = add i32 %above, %low
  ret i32 %sum
}

define i32 @main() {
entry:
  %n.value = alloca i32
  %table.value = alloca ptr
  %out.value = alloca ptr
  %arguments = alloca [3 x ptr]
  %table = call ptr @anydsl_alloc(i32 0, i64 1024)
  %bytes = mul i64 WORDS, 4
  %out = call ptr @anydsl_alloc(i32 0, i64 %bytes)
  call void @llvm.memset.p0.i64(ptr %out, i8 0, i64 %bytes, i1 false)
  br label %fill

fill:
  %i = phi i32 [ 0, %entry ], [ %i.next, %fill ]
  %i.next = add i32 %i, 1
  %scrambled = mul i32 %i.next, -1640531535
  %element = ashr i32 %scrambled, 9
  %element.at = getelementptr i32, ptr %table, i32 %i
  store i32 %element, ptr %element.at
  %filled = icmp eq i32 %i.next, 256
  br i1 %filled, label %launch, label %fill

launch:
  store i32 PARAMETER, ptr %n.value
  store ptr %table, ptr %table.value
  store ptr %out, ptr %out.value
  %second = getelementptr ptr, ptr %arguments, i32 1
  %third = getelementptr ptr, ptr %arguments, i32 2
  store ptr %n.value, ptr %arguments
  store ptr %table.value, ptr %second
  store ptr %out.value, ptr %third
  call void @trilane_launch(ptr @kernel, ptr @sizes, ptr %arguments)
  br label %hash

hash:
  %j = phi i32 [ 0, %launch ], [ %j.next, %hash ]
  %sum = phi i32 [ 0, %launch ], [ %sum.next, %hash ]
  %word.at = getelementptr i32, ptr %out, i32 %j
  %word = load i32, ptr %word.at
  %scaled = mul i32 %sum, 16777619
  %sum.next = add i32 %scaled, %word
  %j.next = add i32 %j, 1
  %hashed = icmp eq i32 %j.next, WORDS
  br i1 %hashed, label %report, label %hash

report:
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum.next)
  ret i32 0
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare void @llvm.nvvm.barrier0()
declare i32 @llvm.nvvm.shfl.sync.up.i32(i32, i32, i32, i32)
declare i32 @llvm.nvvm.shfl.sync.down.i32(i32, i32, i32, i32)
declare i32 @llvm.nvvm.shfl.sync.bfly.i32(i32, i32, i32, i32)
declare i32 @llvm.nvvm.shfl.sync.idx.i32(i32, i32, i32, i32)
declare i32 @llvm.nvvm.vote.ballot.sync(i32, i1)
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)
declare i32 @llvm.umax.i32(i32, i32)
declare i32 @llvm.fshl.i32(i32, i32, i32)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare ptr @anydsl_alloc(i32, i64)
declare void @trilane_launch(ptr, ptr, ptr)
declare i32 @printf(ptr, ...)
