; A kernel with nothing yet at the end of its entry block, and the functions that it may call.
@tile = internal addrspace(3) global [64 x i32] undef

define void @kernel(i32 %n, ptr %table, ptr %out) {
entry:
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

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare void @llvm.nvvm.barrier0()
declare i32 @llvm.fshl.i32(i32, i32, i32)
