; run: x86

define i32 @branch(float %a, float %b) {
  %1 = fcmp ogt float %a, %b
  br i1 %1, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   vucomiss xmm0, xmm1
;>   jbe .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i32 @branch(ptr %a) {
  %1 = load i16, ptr %a
  %2 = sext i16 %1 to i32
  %3 = and i32 %2, 56
  %4 = icmp eq i32 %3, 0
  br i1 %4, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   test byte ptr [rdi], 56
;>   jne .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i32 @branch(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = and i32 %1, 255
  %3 = icmp sle i32 %2, 0
  br i1 %3, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   test dword ptr [rdi], 255
;>   jg .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define void @scatter(<8 x ptr> %a, <8 x i1> %b, <8 x i32> %c) {
  call void @llvm.masked.scatter.v8i32.v8p0(<8 x i32> %c, <8 x ptr> %a, i32 4, <8 x i1> %b)
  ret void
}
;> scatter:
;> .Lblock0_0:
;>   vmovmskps eax, ymm2
;>   test eax, 1
;>   je .Lblock0_3
;> .Lblock0_1:
;>   vmovq rax, xmm0
;>   vmovd ecx, xmm3
;>   mov dword ptr [rax], ecx
;> .Lblock0_3:
;>   vmovmskps eax, ymm2
;>   shr eax, 1
;>   test eax, 1
;>   je .Lblock0_6
;> .Lblock0_4:
;>   vpextrq rax, xmm0, 1
;>   vpextrd ecx, xmm3, 1
;>   mov dword ptr [rax], ecx
;> .Lblock0_6:
;>   vmovmskps eax, ymm2
;>   shr eax, 2
;>   test eax, 1
;>   je .Lblock0_9
;> .Lblock0_7:
;>   vextracti128 xmm4, ymm0, 1
;>   vmovq rax, xmm4
;>   vpextrd ecx, xmm3, 2
;>   mov dword ptr [rax], ecx
;> .Lblock0_9:
;>   vmovmskps eax, ymm2
;>   shr eax, 3
;>   test eax, 1
;>   je .Lblock0_12
;> .Lblock0_10:
;>   vextracti128 xmm0, ymm0, 1
;>   vpextrq rax, xmm0, 1
;>   vpextrd ecx, xmm3, 3
;>   mov dword ptr [rax], ecx
;> .Lblock0_12:
;>   vmovmskps eax, ymm2
;>   shr eax, 4
;>   test eax, 1
;>   je .Lblock0_15
;> .Lblock0_13:
;>   vmovq rax, xmm1
;>   vextracti128 xmm0, ymm3, 1
;>   vmovd ecx, xmm0
;>   mov dword ptr [rax], ecx
;> .Lblock0_15:
;>   vmovmskps eax, ymm2
;>   shr eax, 5
;>   test eax, 1
;>   je .Lblock0_18
;> .Lblock0_16:
;>   vpextrq rax, xmm1, 1
;>   vextracti128 xmm0, ymm3, 1
;>   vpextrd ecx, xmm0, 1
;>   mov dword ptr [rax], ecx
;> .Lblock0_18:
;>   vmovmskps eax, ymm2
;>   shr eax, 6
;>   test eax, 1
;>   je .Lblock0_21
;> .Lblock0_19:
;>   vextracti128 xmm0, ymm1, 1
;>   vmovq rax, xmm0
;>   vextracti128 xmm0, ymm3, 1
;>   vpextrd ecx, xmm0, 2
;>   mov dword ptr [rax], ecx
;> .Lblock0_21:
;>   vmovmskps eax, ymm2
;>   shr eax, 7
;>   test eax, 1
;>   je .Lblock0_24
;> .Lblock0_22:
;>   vextracti128 xmm0, ymm1, 1
;>   vpextrq rax, xmm0, 1
;>   vextracti128 xmm0, ymm3, 1
;>   vpextrd ecx, xmm0, 3
;>   mov dword ptr [rax], ecx
;> .Lblock0_24:
;>   vzeroupper
;>   ret

define i32 @branch(i32 %a, i32 %b) {
  %1 = and i32 %a, %b
  %2 = icmp ne i32 %1, 0
  br i1 %2, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   test edi, esi
;>   je .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i32 @branch(ptr %a) {
  %1 = load i16, ptr %a
  %2 = sext i16 %1 to i32
  %3 = icmp ne i32 %2, 32
  br i1 %3, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   cmp word ptr [rdi], 32
;>   je .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i32 @branch(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = icmp uge i32 %1, 7
  br i1 %2, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   cmp dword ptr [rdi], 7
;>   jb .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i32 @branch(ptr %a, i32 %b) {
  %1 = load i32, ptr %a, align 4
  %2 = icmp sgt i32 %1, %b
  br i1 %2, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   cmp dword ptr [rdi], esi
;>   jle .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i32 @branch(i32 %a, ptr %b) {
  %1 = load i32, ptr %b, align 4
  %2 = icmp slt i32 %a, %1
  br i1 %2, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   cmp edi, dword ptr [rsi]
;>   jge .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i32 @jump_table(i32 %a) {
  switch i32 %a, label %x [i32 0, label %y i32 1, label %z i32 2, label %y i32 3, label %z i32 4, label %y]
x:
  ret i32 1
y:
  ret i32 2
z:
  ret i32 3
}
;> jump_table:
;> .Lblock0_0:
;>   cmp edi, 4
;>   ja .Lblock0_4
;> .Lblock0_1:
;>   lea rax, [rip+.Lpool0]
;>   mov ecx, edi
;>   movsxd rcx, dword ptr [rax+rcx*4]
;>   add rcx, rax
;>   jmp rcx
;> .Lblock0_2:
;>   mov eax, 3
;>   ret
;> .Lblock0_3:
;>   mov eax, 2
;>   ret
;> .Lblock0_4:
;>   mov eax, 1
;>   ret
;> .Lpool0:
;>   .long .Lblock0_3-.Lpool0-0
;>   .long .Lblock0_2-.Lpool0-0
;>   .long .Lblock0_3-.Lpool0-0
;>   .long .Lblock0_2-.Lpool0-0
;>   .long .Lblock0_3-.Lpool0-0

define i32 @branch(i32 %a, i32 %b) {
  %1 = icmp sgt i32 %a, %b
  br i1 %1, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   cmp edi, esi
;>   jle .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i32 @branch(i32 %a, i32 %b) {
  %1 = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %2 = extractvalue { i32, i1 } %1, 1
  br i1 %2, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   mov rax, rdi
;>   add eax, esi
;>   jno .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i32 @branch(i32 %a, i32 %b) {
  %1 = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %a, i32 %b)
  %2 = extractvalue { i32, i1 } %1, 1
  br i1 %2, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   mov rax, rdi
;>   imul eax, esi
;>   jno .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i32 @branch(i32 %a, i32 %b) {
  %1 = call { i32, i1 } @llvm.ssub.with.overflow.i32(i32 %a, i32 %b)
  %2 = extractvalue { i32, i1 } %1, 1
  br i1 %2, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch:
;> .Lblock0_0:
;>   cmp edi, esi
;>   jno .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i32 @direct_call(i32 %a) {
  %1 = call i32 @g(i32 %a, i32 3)
  ret i32 %1
}
declare i32 @g(i32, i32)
;> direct_call:
;> .Lblock0_0:
;>   sub rsp, 8
;>   mov esi, 3
;>   call g@PLT
;>   add rsp, 8
;>   ret

define void @dynamic_alloca(i32 %a) {
  %1 = call ptr @llvm.stacksave.p0()
  %2 = alloca i8, i32 %a
  store volatile i8 1, ptr %2
  call void @llvm.stackrestore.p0(ptr %1)
  ret void
}
;> dynamic_alloca:
;> .Lblock0_0:
;>   push rbp
;>   mov rbp, rsp
;>   mov rax, rsp
;>   mov ecx, edi
;>   lea rdx, [rsp]
;>   sub rdx, rcx
;>   and rdx, -16
;> .Lagain0_8:
;>   test dword ptr [rsp], esp
;>   sub rsp, 4096
;>   cmp rsp, rdx
;>   ja .Lagain0_8
;>   mov rsp, rdx
;>   test dword ptr [rsp], esp
;>   mov byte ptr [rdx], 1
;>   mov rsp, rax
;>   lea rsp, [rbp]
;>   pop rbp
;>   ret

define void @trap() {
  call void @llvm.trap()
  unreachable
}
;> trap:
;> .Lblock0_0:
;>   ud2
;>   ud2

define void @variadic_area(ptr %a, ...) {
  call void @llvm.va_start.p0(ptr %a)
  ret void
}
;> variadic_area:
;> .Lblock0_0:
;>   sub rsp, 184
;>   mov qword ptr [rsp+8], rsi
;>   mov qword ptr [rsp+16], rdx
;>   mov qword ptr [rsp+24], rcx
;>   mov qword ptr [rsp+32], r8
;>   mov qword ptr [rsp+40], r9
;>   vmovups xmmword ptr [rsp+48], xmm0
;>   vmovups xmmword ptr [rsp+64], xmm1
;>   vmovups xmmword ptr [rsp+80], xmm2
;>   vmovups xmmword ptr [rsp+96], xmm3
;>   vmovups xmmword ptr [rsp+112], xmm4
;>   vmovups xmmword ptr [rsp+128], xmm5
;>   vmovups xmmword ptr [rsp+144], xmm6
;>   vmovups xmmword ptr [rsp+160], xmm7
;>   lea rax, [rsp+192]
;>   mov dword ptr [rdi], 8
;>   mov dword ptr [rdi+4], 48
;>   mov qword ptr [rdi+8], rax
;>   lea rax, [rsp]
;>   mov qword ptr [rdi+16], rax
;>   add rsp, 184
;>   ret
