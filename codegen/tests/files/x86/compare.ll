; run: x86

define i1 @set(float %a, float %b) {
  %1 = fcmp oeq float %a, %b
  ret i1 %1
}
;> set:
;> .Lblock0_0:
;>   vcmpss xmm0, xmm0, xmm1, 0
;>   vmovd ecx, xmm0
;>   xor eax, eax
;>   test ecx, ecx
;>   setne al
;>   ret

define i1 @set(i1 %a, ptr %b) {
  %1 = load i1, ptr %b, align 4
  %2 = and i1 %a, %1
  ret i1 %2
}
;> set:
;> .Lblock0_0:
;>   xor eax, eax
;>   test edi, 1
;>   setne al
;>   xor ecx, ecx
;>   test byte ptr [rsi], 1
;>   setne cl
;>   and eax, ecx
;>   ret

define i1 @set(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = and i32 %1, 7
  %3 = icmp eq i32 %2, 0
  ret i1 %3
}
;> set:
;> .Lblock0_0:
;>   xor eax, eax
;>   test dword ptr [rdi], 7
;>   sete al
;>   ret

define i32 @branch_on_register(i1 %a, i1 %b) {
  %1 = xor i1 %a, %b
  br i1 %1, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
;> branch_on_register:
;> .Lblock0_0:
;>   xor eax, eax
;>   test edi, 1
;>   setne al
;>   xor ecx, ecx
;>   test esi, 1
;>   setne cl
;>   xor eax, ecx
;>   test eax, eax
;>   je .Lblock0_2
;> .Lblock0_1:
;>   mov eax, 1
;>   ret
;> .Lblock0_2:
;>   mov eax, 2
;>   ret

define i1 @set(i32 %a, i32 %b) {
  %1 = and i32 %a, %b
  %2 = icmp ult i32 %1, 0
  ret i1 %2
}
;> set:
;> .Lblock0_0:
;>   xor eax, eax
;>   test edi, esi
;>   setb al
;>   ret

define i1 @set(ptr %a) {
  %1 = load i8, ptr %a
  %2 = zext i8 %1 to i32
  %3 = icmp ne i32 %2, 56
  ret i1 %3
}
;> set:
;> .Lblock0_0:
;>   xor eax, eax
;>   cmp byte ptr [rdi], 56
;>   setne al
;>   ret

define i1 @set(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = icmp ne i32 %1, 7
  ret i1 %2
}
;> set:
;> .Lblock0_0:
;>   xor eax, eax
;>   cmp dword ptr [rdi], 7
;>   setne al
;>   ret

define i1 @set(ptr %a, i32 %b) {
  %1 = load i32, ptr %a, align 4
  %2 = icmp slt i32 %1, %b
  ret i1 %2
}
;> set:
;> .Lblock0_0:
;>   xor eax, eax
;>   cmp dword ptr [rdi], esi
;>   setl al
;>   ret

define i1 @set(i32 %a, ptr %b) {
  %1 = load i32, ptr %b, align 4
  %2 = icmp eq i32 %a, %1
  ret i1 %2
}
;> set:
;> .Lblock0_0:
;>   xor eax, eax
;>   cmp edi, dword ptr [rsi]
;>   sete al
;>   ret

define i1 @set(i32 %a) {
  %1 = icmp slt i32 %a, 7
  ret i1 %1
}
;> set:
;> .Lblock0_0:
;>   xor eax, eax
;>   cmp edi, 7
;>   setl al
;>   ret

define i1 @set(i32 %a, i32 %b) {
  %1 = icmp sgt i32 %a, %b
  ret i1 %1
}
;> set:
;> .Lblock0_0:
;>   xor eax, eax
;>   cmp edi, esi
;>   setg al
;>   ret

define i1 @set(i32 %a, i32 %b) {
  %1 = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %2 = extractvalue { i32, i1 } %1, 1
  ret i1 %2
}
;> set:
;> .Lblock0_0:
;>   mov rcx, rdi
;>   xor eax, eax
;>   add ecx, esi
;>   seto al
;>   ret

define i1 @set(i32 %a, i32 %b) {
  %1 = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %a, i32 %b)
  %2 = extractvalue { i32, i1 } %1, 1
  ret i1 %2
}
;> set:
;> .Lblock0_0:
;>   mov rcx, rdi
;>   xor eax, eax
;>   imul ecx, esi
;>   seto al
;>   ret

define i1 @set(i32 %a, i32 %b) {
  %1 = call { i32, i1 } @llvm.ssub.with.overflow.i32(i32 %a, i32 %b)
  %2 = extractvalue { i32, i1 } %1, 1
  ret i1 %2
}
;> set:
;> .Lblock0_0:
;>   xor eax, eax
;>   cmp edi, esi
;>   seto al
;>   ret

define <8 x i1> @vector_compare(<8 x float> %a, <8 x float> %b) {
  %1 = fcmp ogt <8 x float> %a, %b
  ret <8 x i1> %1
}
;> vector_compare:
;> .Lblock0_0:
;>   vcmpps ymm0, ymm0, ymm1, 30
;>   ret

define <8 x i1> @vector_compare(<8 x i32> %a, <8 x i32> %b) {
  %1 = icmp sle <8 x i32> %a, %b
  ret <8 x i1> %1
}
;> vector_compare:
;> .Lblock0_0:
;>   vpcmpgtd ymm0, ymm0, ymm1
;>   vpcmpeqd ymm1, ymm1, ymm1
;>   vpxor ymm0, ymm0, ymm1
;>   ret
