; Exits with 0 if two blocks add up their threads' terms rightly. It covers parameters that are not
; words, shared memory through both kinds of pointer, barriers, atomics, a table of device
; functions, and a result on the host's stack.
@tile = internal addrspace(3) global [64 x i32] undef
@shape = constant [6 x i32] [i32 2, i32 1, i32 1, i32 64, i32 1, i32 1]
@terms = constant [2 x ptr] [ptr @plain, ptr @square]

define i32 @plain() {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  ret i32 %thread
}

define i32 @square() {
  %thread = call i32 @plain()
  %square = mul i32 %thread, %thread
  ret i32 %square
}

define void @"sum of terms"(i8 %scale, { i16, ptr } %pair, <3 x i16> %lanes) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %odd = and i32 %thread, 1
  %entry.at = getelementptr ptr, ptr @terms, i32 %odd
  %function = load ptr, ptr %entry.at
  %term = call i32 %function()
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %thread
  store i32 %term, ptr addrspace(3) %own
  br label %step

step:
  %stride = phi i32 [ 32, %entry ], [ %half, %next ]
  call void @llvm.nvvm.barrier0()
  %active = icmp ult i32 %thread, %stride
  br i1 %active, label %add, label %next

add:
  %partner = add i32 %thread, %stride
  %other = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %partner
  %value = load i32, ptr %other
  atomicrmw add ptr addrspace(3) %own, i32 %value monotonic
  br label %next

next:
  %half = lshr i32 %stride, 1
  %more = icmp ne i32 %half, 0
  br i1 %more, label %step, label %end

end:
  %first = icmp eq i32 %thread, 0
  br i1 %first, label %report, label %done

report:
  %sum = load i32, ptr addrspace(3) @tile
  %factor = sext i8 %scale to i32
  %scaled = mul i32 %sum, %factor
  %member = extractvalue { i16, ptr } %pair, 0
  %lane = extractelement <3 x i16> %lanes, i32 2
  %extra = add i16 %member, %lane
  %wide = zext i16 %extra to i32
  %all = add i32 %scaled, %wide
  %total = extractvalue { i16, ptr } %pair, 1
  atomicrmw add ptr %total, i32 %all seq_cst
  br label %done

done:
  ret void
}

define void @start(ptr %kernel, ptr %arguments) noinline {
  call void @trilane_launch(ptr %kernel, ptr @shape, ptr %arguments)
  ret void
}

@scale = constant i8 -1
@lanes = constant <3 x i16> <i16 1, i16 2, i16 300>

define i32 @main() {
  %total = call ptr @anydsl_alloc(i32 0, i64 4)
  %pair = alloca { i16, ptr }
  %arguments = alloca [3 x ptr]
  store i32 0, ptr %total
  %members = insertvalue { i16, ptr } { i16 20, ptr null }, ptr %total, 1
  store { i16, ptr } %members, ptr %pair
  %list = insertvalue [3 x ptr] [ptr @scale, ptr null, ptr @lanes], ptr %pair, 1
  store [3 x ptr] %list, ptr %arguments
  call void @start(ptr @"sum of terms", ptr %arguments)
  %found = load i32, ptr %total
  ; The even numbers below 64 add up to 992, and the squares of the odd ones to 43680.
  %wrong = icmp ne i32 %found, -88704
  %status = zext i1 %wrong to i32
  ret i32 %status
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()
declare ptr @anydsl_alloc(i32, i64)
declare void @trilane_launch(ptr, ptr, ptr)
