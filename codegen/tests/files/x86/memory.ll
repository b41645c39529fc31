; run: x86

define i32 @atomic_update(ptr %a, i32 %b) {
  %1 = atomicrmw add ptr %a, i32 %b monotonic
  ret i32 %1
}
;> atomic_update:
;> .Lblock0_0:
;>   mov rax, rsi
;>   lock xadd dword ptr [rdi], eax
;>   ret

define i32 @atomic_update(ptr %a, i32 %b) {
  %1 = atomicrmw sub ptr %a, i32 %b monotonic
  ret i32 %1
}
;> atomic_update:
;> .Lblock0_0:
;>   mov rax, rsi
;>   neg eax
;>   lock xadd dword ptr [rdi], eax
;>   ret

define i32 @atomic_update(ptr %a, i32 %b) {
  %1 = atomicrmw xchg ptr %a, i32 %b monotonic
  ret i32 %1
}
;> atomic_update:
;> .Lblock0_0:
;>   mov rax, rsi
;>   xchg dword ptr [rdi], eax
;>   ret

define i32 @compare_exchange(ptr %a, i32 %b, i32 %c) {
  %1 = cmpxchg ptr %a, i32 %b, i32 %c monotonic monotonic
  %2 = extractvalue { i32, i1 } %1, 0
  ret i32 %2
}
;> compare_exchange:
;> .Lblock0_0:
;>   mov rax, rsi
;>   lock cmpxchg dword ptr [rdi], edx
;>   ret

define void @fence() {
  fence seq_cst
  ret void
}
;> fence:
;> .Lblock0_0:
;>   lock or dword ptr [rsp], 0
;>   ret

define <8 x i32> @gather(ptr %a, <8 x i1> %b, <8 x i32> %c) {
  %1 = getelementptr i32, ptr %a, <8 x i32> %c
  %2 = call <8 x i32> @llvm.masked.gather.v8i32.v8p0(<8 x ptr> %1, i32 4, <8 x i1> %b, <8 x i32> %c)
  ret <8 x i32> %2
}
;> gather:
;> .Lblock0_0:
;>   vmovaps ymm2, ymm1
;>   vpmovsxdq ymm2, xmm2
;>   vpermq ymm3, ymm1, 14
;>   vpmovsxdq ymm3, xmm3
;>   vpsllq ymm2, ymm2, 2
;>   vpsllq ymm3, ymm3, 2
;>   vmovq xmm4, rdi
;>   vpbroadcastq ymm4, xmm4
;>   vmovq xmm5, rdi
;>   vpbroadcastq ymm5, xmm5
;>   vpaddq ymm2, ymm4, ymm2
;>   vpaddq ymm3, ymm5, ymm3
;>   vmovmskps eax, ymm0
;>   vmovd xmm4, eax
;>   vpbroadcastd xmm4, xmm4
;>   vmovups xmm5, xmmword ptr [rip+.Lpool0]
;>   vpand xmm4, xmm4, xmm5
;>   vpcmpeqd xmm4, xmm4, xmm5
;>   vmovaps ymm6, ymm1
;>   xor eax, eax
;>   vpgatherqd xmm6, dword ptr [rax+ymm2*1], xmm4
;>   vmovmskps ecx, ymm0
;>   shr ecx, 4
;>   vmovd xmm0, ecx
;>   vpbroadcastd xmm0, xmm0
;>   vpand xmm0, xmm0, xmm5
;>   vpcmpeqd xmm0, xmm0, xmm5
;>   vpermq ymm1, ymm1, 14
;>   vpgatherqd xmm1, dword ptr [rax+ymm3*1], xmm0
;>   vinserti128 ymm0, ymm6, xmm1, 1
;>   ret
;> .Lpool0:
;>   .byte 1, 0, 0, 0, 2, 0, 0, 0, 4, 0, 0, 0, 8, 0, 0, 0

define i32 @load_narrow(ptr %a) {
  %1 = load i8, ptr %a
  %2 = zext i8 %1 to i32
  ret i32 %2
}
;> load_narrow:
;> .Lblock0_0:
;>   movzx eax, byte ptr [rdi]
;>   ret

define <8 x i32> @load_narrow_lanes(ptr %a) {
  %1 = load <8 x i16>, ptr %a
  %2 = sext <8 x i16> %1 to <8 x i32>
  ret <8 x i32> %2
}
;> load_narrow_lanes:
;> .Lblock0_0:
;>   vpmovsxwd ymm0, xmmword ptr [rdi]
;>   ret

define <8 x i32> @masked_load_or_zero(ptr %a, <8 x i1> %b) {
  %1 = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr %a, i32 4, <8 x i1> %b, <8 x i32> zeroinitializer)
  ret <8 x i32> %1
}
;> masked_load_or_zero:
;> .Lblock0_0:
;>   vpmaskmovd ymm0, ymm0, ymmword ptr [rdi]
;>   ret

define <8 x i32> @masked_load(ptr %a, <8 x i1> %b, <8 x i32> %c) {
  %1 = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr %a, i32 4, <8 x i1> %b, <8 x i32> %c)
  ret <8 x i32> %1
}
;> masked_load:
;> .Lblock0_0:
;>   vpmaskmovd ymm2, ymm0, ymmword ptr [rdi]
;>   vblendvps ymm0, ymm1, ymm2, ymm0
;>   ret

define void @masked_store(ptr %a, <8 x i1> %b, <8 x i32> %c) {
  call void @llvm.masked.store.v8i32.p0(<8 x i32> %c, ptr %a, i32 4, <8 x i1> %b)
  ret void
}
;> masked_store:
;> .Lblock0_0:
;>   vpmaskmovd ymmword ptr [rdi], ymm0, ymm1
;>   vzeroupper
;>   ret

define void @store_narrow(i32 %a, ptr %b) {
  %1 = trunc i32 %a to i16
  store i16 %1, ptr %b
  ret void
}
;> store_narrow:
;> .Lblock0_0:
;>   mov word ptr [rsi], di
;>   ret

define void @store_narrow_lanes(<8 x i32> %a, ptr %b) {
  %1 = trunc <8 x i32> %a to <8 x i16>
  store <8 x i16> %1, ptr %b
  ret void
}
;> store_narrow_lanes:
;> .Lblock0_0:
;>   vmovups ymm1, ymmword ptr [rip+.Lpool0]
;>   vpshufb ymm0, ymm0, ymm1
;>   vextracti128 xmm1, ymm0, 1
;>   vpunpcklqdq xmm0, xmm0, xmm1
;>   vmovups xmmword ptr [rdi], xmm0
;>   vzeroupper
;>   ret
;> .Lpool0:
;>   .byte 0, 1, 4, 5, 8, 9, 12, 13, 0, 0, 0, 0, 0, 0, 0, 0
;>   .byte 0, 1, 4, 5, 8, 9, 12, 13, 0, 0, 0, 0, 0, 0, 0, 0

define void @update_in_memory(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = add i32 %1, 7
  store i32 %2, ptr %a, align 4
  ret void
}
;> update_in_memory:
;> .Lblock0_0:
;>   add dword ptr [rdi], 7
;>   ret

define void @update_in_memory(ptr %a, i32 %b) {
  %1 = load i32, ptr %a, align 4
  %2 = add i32 %1, %b
  store i32 %2, ptr %a, align 4
  ret void
}
;> update_in_memory:
;> .Lblock0_0:
;>   add dword ptr [rdi], esi
;>   ret

define void @update_in_memory(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = and i32 %1, 7
  store i32 %2, ptr %a, align 4
  ret void
}
;> update_in_memory:
;> .Lblock0_0:
;>   and dword ptr [rdi], 7
;>   ret

define void @update_in_memory(ptr %a, i32 %b) {
  %1 = load i32, ptr %a, align 4
  %2 = and i32 %1, %b
  store i32 %2, ptr %a, align 4
  ret void
}
;> update_in_memory:
;> .Lblock0_0:
;>   and dword ptr [rdi], esi
;>   ret

define void @update_in_memory(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = or i32 %1, 7
  store i32 %2, ptr %a, align 4
  ret void
}
;> update_in_memory:
;> .Lblock0_0:
;>   or dword ptr [rdi], 7
;>   ret

define void @update_in_memory(ptr %a, i32 %b) {
  %1 = load i32, ptr %a, align 4
  %2 = or i32 %1, %b
  store i32 %2, ptr %a, align 4
  ret void
}
;> update_in_memory:
;> .Lblock0_0:
;>   or dword ptr [rdi], esi
;>   ret

define void @update_in_memory(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = sub i32 %1, 7
  store i32 %2, ptr %a, align 4
  ret void
}
;> update_in_memory:
;> .Lblock0_0:
;>   sub dword ptr [rdi], 7
;>   ret

define void @update_in_memory(ptr %a, i32 %b) {
  %1 = load i32, ptr %a, align 4
  %2 = sub i32 %1, %b
  store i32 %2, ptr %a, align 4
  ret void
}
;> update_in_memory:
;> .Lblock0_0:
;>   sub dword ptr [rdi], esi
;>   ret

define void @update_in_memory(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = xor i32 %1, 7
  store i32 %2, ptr %a, align 4
  ret void
}
;> update_in_memory:
;> .Lblock0_0:
;>   xor dword ptr [rdi], 7
;>   ret

define void @update_in_memory(ptr %a, i32 %b) {
  %1 = load i32, ptr %a, align 4
  %2 = xor i32 %1, %b
  store i32 %2, ptr %a, align 4
  ret void
}
;> update_in_memory:
;> .Lblock0_0:
;>   xor dword ptr [rdi], esi
;>   ret
