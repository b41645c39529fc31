; run: nyuzi

define i32 @atomic_update(ptr %a, i32 %b) {
  %1 = atomicrmw add ptr %a, i32 %b monotonic
  ret i32 %1
}
;> atomic_update:
;>   load_sync s8, (s0)
;>   add_i s9, s8, s1
;>   store_sync s9, (s0)
;>   bz s9, .-12
;>   move s0, s8
;>   ret

define i32 @atomic_update(ptr %a, i32 %b) {
  %1 = atomicrmw and ptr %a, i32 %b monotonic
  ret i32 %1
}
;> atomic_update:
;>   load_sync s8, (s0)
;>   and s9, s8, s1
;>   store_sync s9, (s0)
;>   bz s9, .-12
;>   move s0, s8
;>   ret

define i32 @atomic_update(ptr %a, i32 %b) {
  %1 = atomicrmw or ptr %a, i32 %b monotonic
  ret i32 %1
}
;> atomic_update:
;>   load_sync s8, (s0)
;>   or s9, s8, s1
;>   store_sync s9, (s0)
;>   bz s9, .-12
;>   move s0, s8
;>   ret

define i32 @atomic_update(ptr %a, i32 %b) {
  %1 = atomicrmw sub ptr %a, i32 %b monotonic
  ret i32 %1
}
;> atomic_update:
;>   load_sync s8, (s0)
;>   sub_i s9, s8, s1
;>   store_sync s9, (s0)
;>   bz s9, .-12
;>   move s0, s8
;>   ret

define i32 @atomic_update(ptr %a, i32 %b) {
  %1 = atomicrmw xor ptr %a, i32 %b monotonic
  ret i32 %1
}
;> atomic_update:
;>   load_sync s8, (s0)
;>   xor s9, s8, s1
;>   store_sync s9, (s0)
;>   bz s9, .-12
;>   move s0, s8
;>   ret

define i32 @atomic_update(ptr %a, i32 %b) {
  %1 = atomicrmw xchg ptr %a, i32 %b monotonic
  ret i32 %1
}
;> atomic_update:
;>   load_sync s8, (s0)
;>   move s9, s1
;>   store_sync s9, (s0)
;>   bz s9, .-12
;>   move s0, s8
;>   ret

define i32 @compare_exchange(ptr %a, i32 %b, i32 %c) {
  %1 = cmpxchg ptr %a, i32 %b, i32 %c monotonic monotonic
  %2 = extractvalue { i32, i1 } %1, 0
  ret i32 %2
}
;> compare_exchange:
;>   load_sync s8, (s0)
;>   xor s9, s8, s1
;>   bnz s9, .+16
;>   move s9, s2
;>   store_sync s9, (s0)
;>   bz s9, .-20
;>   move s0, s8
;>   ret

define i32 @load_32(ptr %a) {
  %1 = load i32, ptr %a, align 4
  ret i32 %1
}
;> load_32:
;>   load_32 s0, (s0)
;>   ret

define <16 x i32> @load_v(ptr %a) {
  %1 = load <16 x i32>, ptr %a, align 64
  ret <16 x i32> %1
}
;> load_v:
;>   load_v v0, (s0)
;>   ret

define <16 x i32> @masked_load(ptr %a, <16 x i1> %b, <16 x i32> %c) {
  %1 = call <16 x i32> @llvm.masked.load.v16i32.p0(ptr %a, i32 64, <16 x i1> %b, <16 x i32> %c)
  ret <16 x i32> %1
}
;> masked_load:
;>   load_v_mask v0, s1, (s0)
;>   ret

define void @masked_store(ptr %a, <16 x i1> %b, <16 x i32> %c) {
  call void @llvm.masked.store.v16i32.p0(<16 x i32> %c, ptr %a, i32 64, <16 x i1> %b)
  ret void
}
;> masked_store:
;>   store_v_mask v0, s1, (s0)
;>   ret

define void @fence() {
  fence seq_cst
  ret void
}
;> fence:
;>   membar
;>   ret

define i32 @narrow_load(ptr %a) {
  %1 = load i8, ptr %a
  %2 = sext i8 %1 to i32
  ret i32 %2
}
;> narrow_load:
;>   load_s8 s0, (s0)
;>   ret

define void @scatter(<16 x ptr> %a, <16 x i1> %b, <16 x i32> %c) {
  call void @llvm.masked.scatter.v16i32.v16p0(<16 x i32> %c, <16 x ptr> %a, i32 4, <16 x i1> %b)
  ret void
}
;> scatter:
;>   store_scat_mask v1, s0, (v0)
;>   ret

define void @short_vector_store(ptr %a, <4 x i32> %b) {
  store <4 x i32> %b, ptr %a, align 64
  ret void
}
;> short_vector_store:
;>   move s8, 15
;>   store_v_mask v0, s8, (s0)
;>   ret

define void @store_v(<16 x i32> %a, ptr %b) {
  store <16 x i32> %a, ptr %b, align 64
  ret void
}
;> store_v:
;>   store_v v0, (s0)
;>   ret
