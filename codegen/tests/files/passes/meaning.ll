; run: x86 gvn
; A store through one `noalias` pointer leaves the other's contents.
define i32 @restricted(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}
;> define i32 @restricted(ptr noalias %p, ptr %q) {
;> 0:
;>   store i32 1, ptr %p, align 4
;>   store i32 2, ptr %q, align 4
;>   ret i32 1
;> }

; Without it the load stays.
define i32 @unrestricted(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}
;> define i32 @unrestricted(ptr %p, ptr %q) {
;> 0:
;>   store i32 1, ptr %p, align 4
;>   store i32 2, ptr %q, align 4
;>   %x = load i32, ptr %p, align 4
;>   ret i32 %x
;> }

; A float is no int.
define i32 @typed(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store float 2.0, ptr %q, !tbaa !11
  %x = load i32, ptr %p, !tbaa !10
  ret i32 %x
}
!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
;> define i32 @typed(ptr %p, ptr %q) {
;> 0:
;>   store i32 1, ptr %p, align 4, !tbaa !4
;>   store float 2.000000e0, ptr %q, align 4, !tbaa !5
;>   ret i32 1
;> }
;> !0 = !{!"Simple C/C++ TBAA"}
;> !1 = !{!"omnipotent char", !0, i64 0}
;> !2 = !{!"int", !1, i64 0}
;> !3 = !{!"float", !1, i64 0}
;> !4 = !{!2, !2, i64 0}
;> !5 = !{!3, !3, i64 0}

; One call only reads, and the other writes only through its argument.
@kept = global i32 0
@changed = global i32 0
declare void @look() memory(read)
declare void @fill(ptr) memory(argmem: write)
define i32 @effects() {
  store i32 1, ptr @kept
  store i32 2, ptr @changed
  call void @look()
  call void @fill(ptr @changed)
  %x = load i32, ptr @kept
  %y = load i32, ptr @changed
  %sum = add i32 %x, %y
  ret i32 %sum
}
;> @kept = global [4 x i8] zeroinitializer, align 4
;> @changed = global [4 x i8] zeroinitializer, align 4
;> define i32 @effects() {
;> 0:
;>   store i32 1, ptr @kept, align 4
;>   store i32 2, ptr @changed, align 4
;>   call void @look()
;>   call void @fill(ptr @changed)
;>   %y = load i32, ptr @changed, align 4
;>   %sum = add i32 1, %y
;>   ret i32 %sum
;> }

; Pure maths is shared.
declare double @cos(double) nounwind willreturn memory(none)
define double @shared(double %x) {
  %a = call double @llvm.sin.f64(double %x)
  %b = call double @llvm.sin.f64(double %x)
  %c = call double @cos(double %a)
  %d = call double @cos(double %b)
  %sum = fadd double %c, %d
  ret double %sum
}
;> define double @shared(double %x) {
;> 0:
;>   %a = call double @sin(double %x)
;>   %c = call double @cos(double %a)
;>   %sum = fadd double %c, %c
;>   ret double %sum
;> }

; run: x86 hoist
; It leaves a loop, too.
define void @hoisted(ptr %p, double %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %e = call double @llvm.exp.f64(double %x)
  %at = getelementptr double, ptr %p, i64 %i
  store double %e, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
;> define void @hoisted(ptr %p, double %x, i64 %n) {
;> entry:
;>   %e = call double @exp(double %x)
;>   br label %loop
;> loop:
;>   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;>   %at = getelementptr [8 x i8], ptr %p, i64 %i
;>   store double %e, ptr %at, align 8
;>   %next = add i64 %i, 1
;>   %more = icmp ult i64 %next, %n
;>   br i1 %more, label %loop, label %done
;> done:
;>   ret void
;> }

; run: nyuzi -O2
; The block that the weights call cold goes last.
declare void @complain()
define void @weighted(i1 %rare, ptr %p) {
  br i1 %rare, label %cold, label %hot, !prof !0
cold:
  call void @complain()
  br label %hot
hot:
  store i32 1, ptr %p
  ret void
}
!0 = !{!"branch_weights", i32 1, i32 2000}
;> weighted:
;>   add_i sp, sp, -64
;>   and s8, s0, 1
;>   bnz s8, .Lblock1_1
;> .Lblock1_3:
;>   move s8, 1
;>   store_32 s8, (s1)
;>   add_i sp, sp, 64
;>   ret
;> .Lblock1_1:
;>   store_32 ra, 60(sp)
;>   move s1, s1
;>   store_32 s1, (sp)
;>   call complain
;>   load_32 s1, (sp)
;>   move s8, 1
;>   load_32 ra, 60(sp)
;>   store_32 s8, (s1)
;>   add_i sp, sp, 64
;>   ret
