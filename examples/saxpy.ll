; y = a * x + y, with one GPU thread for each element.
;
;   trilane run examples/saxpy.ll --target ptx        prints "sum 1499500"
;   trilane compile examples/saxpy.ll --target ptx --emit asm
;
; @saxpy is a kernel because it is passed to trilane_launch. @main runs on the host.

target datalayout = "e-i64:64-i128:128-n16:32:64"

@shape = private constant [6 x i32] [i32 8, i32 1, i32 1, i32 128, i32 1, i32 1] ; grid, block
@format = private constant [10 x i8] c"sum %.0f\0A\00"

define void @saxpy(i32 %n, float %a, ptr addrspace(1) %x, ptr addrspace(1) %y) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %width
  %i = add i32 %first, %thread
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %work, label %done

work:
  %x.at = getelementptr float, ptr addrspace(1) %x, i32 %i
  %y.at = getelementptr float, ptr addrspace(1) %y, i32 %i
  %x.i = load float, ptr addrspace(1) %x.at
  %y.i = load float, ptr addrspace(1) %y.at
  %scaled = fmul float %a, %x.i
  %result = fadd float %scaled, %y.i
  store float %result, ptr addrspace(1) %y.at
  br label %done

done:
  ret void
}

define i32 @main() {
entry:
  %n.value = alloca i32
  %a.value = alloca float
  %x.value = alloca ptr
  %y.value = alloca ptr
  %arguments = alloca [4 x ptr]
  %x = call ptr @anydsl_alloc(i32 0, i64 4000)
  %y = call ptr @anydsl_alloc(i32 0, i64 4000)
  br label %fill

fill:
  %i = phi i32 [ 0, %entry ], [ %i.next, %fill ]
  %x.at = getelementptr float, ptr %x, i32 %i
  %y.at = getelementptr float, ptr %y, i32 %i
  %number = sitofp i32 %i to float
  store float %number, ptr %x.at
  store float 1.0, ptr %y.at
  %i.next = add i32 %i, 1
  %filled = icmp eq i32 %i.next, 1000
  br i1 %filled, label %launch, label %fill

launch:
  store i32 1000, ptr %n.value
  store float 3.0, ptr %a.value
  store ptr %x, ptr %x.value
  store ptr %y, ptr %y.value
  %second = getelementptr ptr, ptr %arguments, i32 1
  %third = getelementptr ptr, ptr %arguments, i32 2
  %fourth = getelementptr ptr, ptr %arguments, i32 3
  store ptr %n.value, ptr %arguments
  store ptr %a.value, ptr %second
  store ptr %x.value, ptr %third
  store ptr %y.value, ptr %fourth
  call void @trilane_launch(ptr @saxpy, ptr @shape, ptr %arguments)
  br label %add

add:
  %j = phi i32 [ 0, %launch ], [ %j.next, %add ]
  %sum = phi double [ 0.0, %launch ], [ %sum.next, %add ]
  %at = getelementptr float, ptr %y, i32 %j
  %element = load float, ptr %at
  %wide = fpext float %element to double
  %sum.next = fadd double %sum, %wide
  %j.next = add i32 %j, 1
  %added = icmp eq i32 %j.next, 1000
  br i1 %added, label %report, label %add

report:
  call i32 (ptr, ...) @printf(ptr @format, double %sum.next)
  call void @anydsl_release(i32 0, ptr %x)
  call void @anydsl_release(i32 0, ptr %y)
  ret i32 0
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare ptr @anydsl_alloc(i32, i64)
declare void @anydsl_release(i32, ptr)
declare void @trilane_launch(ptr, ptr, ptr)
declare i32 @printf(ptr, ...)
