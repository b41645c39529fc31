; run: x86

define i32 @extract_any_lane(<8 x i32> %a, i32 %b) {
  %1 = extractelement <8 x i32> %a, i32 %b
  ret i32 %1
}
;> extract_any_lane:
;> .Lblock0_0:
;>   vmovd xmm1, edi
;>   vpermd ymm0, ymm1, ymm0
;>   vmovd eax, xmm0
;>   vzeroupper
;>   ret

define <8 x i32> @first_lane(i32 %a) {
  %1 = insertelement <8 x i32> undef, i32 %a, i32 0
  ret <8 x i32> %1
}
;> first_lane:
;> .Lblock0_0:
;>   vmovd xmm0, edi
;>   ret

define <8 x i32> @insert_lane(i32 %a) {
  %1 = insertelement <8 x i32> splat (i32 7), i32 %a, i32 0
  ret <8 x i32> %1
}
;> insert_lane:
;> .Lblock0_0:
;>   vpbroadcastd ymm0, dword ptr [rip+.Lpool0]
;>   vmovd xmm1, edi
;>   vpbroadcastd ymm1, xmm1
;>   vpblendd ymm0, ymm0, ymm1, 1
;>   ret
;> .Lpool0:
;>   .byte 7, 0, 0, 0

define <8 x i32> @load_and_splat(ptr %a) {
  %1 = load i32, ptr %a, align 4
  %2 = insertelement <8 x i32> poison, i32 %1, i32 0
  %3 = shufflevector <8 x i32> %2, <8 x i32> poison, <8 x i32> zeroinitializer
  ret <8 x i32> %3
}
;> load_and_splat:
;> .Lblock0_0:
;>   vpbroadcastd ymm0, dword ptr [rdi]
;>   ret

define void @packed_lanes_from_memory(ptr %a, ptr %b) {
  %1 = load <16 x i8>, ptr %a
  %2 = load <16 x i8>, ptr %b
  %3 = add <16 x i8> %1, %2
  store <16 x i8> %3, ptr %a
  ret void
}
;> packed_lanes_from_memory:
;> .Lblock0_0:
;>   vmovups xmm0, xmmword ptr [rdi]
;>   vpaddb xmm0, xmm0, xmmword ptr [rsi]
;>   vmovups xmmword ptr [rdi], xmm0
;>   ret

define void @packed_lanes(ptr %a) {
  %1 = load <16 x i8>, ptr %a
  %2 = add <16 x i8> %1, %1
  store <16 x i8> %2, ptr %a
  ret void
}
;> packed_lanes:
;> .Lblock0_0:
;>   vmovups xmm0, xmmword ptr [rdi]
;>   vpaddb xmm0, xmm0, xmm0
;>   vmovups xmmword ptr [rdi], xmm0
;>   ret

define void @resize_packed_lanes(ptr %a) {
  %1 = load <16 x i8>, ptr %a
  %2 = zext <16 x i8> %1 to <16 x i16>
  store <16 x i16> %2, ptr %a
  ret void
}
;> resize_packed_lanes:
;> .Lblock0_0:
;>   vmovups xmm0, xmmword ptr [rdi]
;>   vpmovzxbw ymm0, xmm0
;>   vmovups ymmword ptr [rdi], ymm0
;>   vzeroupper
;>   ret

define i32 @signs_to_bits(<4 x i32> %a) {
  %1 = icmp slt <4 x i32> %a, splat (i32 0)
  %2 = bitcast <4 x i1> %1 to i4
  %3 = zext i4 %2 to i32
  ret i32 %3
}
;> signs_to_bits:
;> .Lblock0_0:
;>   vmovmskps eax, xmm0
;>   and eax, 15
;>   ret

define <4 x i64> @named_instructions(<4 x i64> %a, <4 x i64> %b) {
  %bytes = bitcast <4 x i64> %a to <32 x i8>
  %picks = bitcast <4 x i64> %b to <32 x i8>
  %picked = call <32 x i8> @llvm.x86.avx2.pshuf.b(<32 x i8> %bytes, <32 x i8> %picks)
  %sums = call <4 x i64> @llvm.x86.avx2.psad.bw(<32 x i8> %picked, <32 x i8> %bytes)
  ret <4 x i64> %sums
}
;> named_instructions:
;> .Lblock0_0:
;>   vpshufb ymm1, ymm0, ymm1
;>   vpsadbw ymm0, ymm1, ymm0
;>   ret

define i32 @checksum(i32 %sum, i8 %byte, i16 %half, i32 %word) {
  %first = call i32 @llvm.x86.sse42.crc32.32.8(i32 %sum, i8 %byte)
  %second = call i32 @llvm.x86.sse42.crc32.32.16(i32 %first, i16 %half)
  %third = call i32 @llvm.x86.sse42.crc32.32.32(i32 %second, i32 %word)
  ret i32 %third
}
;> checksum:
;> .Lblock0_0:
;>   movzx eax, sil
;>   crc32 edi, al
;>   movzx eax, dx
;>   crc32 edi, al
;>   rorx eax, eax, 8
;>   crc32 edi, al
;>   crc32 edi, ecx
;>   mov rax, rdi
;>   ret

define i32 @equal_bytes(ptr %a, ptr %b) {
  %left = load <32 x i8>, ptr %a
  %right = load <32 x i8>, ptr %b
  %equal = icmp eq <32 x i8> %left, %right
  %bits = bitcast <32 x i1> %equal to i32
  ret i32 %bits
}
;> equal_bytes:
;> .Lblock0_0:
;>   vmovups ymm0, ymmword ptr [rdi]
;>   vpcmpeqb ymm0, ymm0, ymmword ptr [rsi]
;>   vpmovmskb eax, ymm0
;>   vzeroupper
;>   ret

define <8 x i32> @insert_from_memory(<8 x i32> %vector, ptr %place) {
  %element = load i32, ptr %place
  %result = insertelement <8 x i32> %vector, i32 %element, i32 5
  ret <8 x i32> %result
}
;> insert_from_memory:
;> .Lblock0_0:
;>   vpbroadcastd ymm1, dword ptr [rdi]
;>   vpblendd ymm0, ymm0, ymm1, 32
;>   ret
