$shared = comdat any

@counter = hidden thread_local(initialexec) global i32 1, section ".mine"
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @leave, ptr null }]

declare i32 @personality(...)
declare void @leave()

define linkonce_odr protected fastcc i32 @shared(ptr noalias %p) memory(argmem: read) comdat {
  %x = load i32, ptr %p, !tbaa !10
  ret i32 %x
}

define double @careful(double %x, i1 %usual) personality ptr @personality {
  br i1 %usual, label %try, label %done, !prof !20
try:
  %n = invoke fastcc i32 @shared(ptr @counter) to label %done unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup catch ptr null
  resume { ptr, i32 } %exception
done:
  %sine = call double @llvm.sin.f64(double %x)
  ret double %sine
}

define void @accesses(ptr %p) {
  %int = load i32, ptr %p, !tbaa !10
  %float = load float, ptr %p, !tbaa !11
  %char = load i8, ptr %p, !tbaa !12
  %first = load i32, ptr %p, !tbaa !13
  %second = load i32, ptr %p, !tbaa !14
  %plain = load i32, ptr %p
  ret void
}

!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!12 = !{!1, !1, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}
!20 = !{!"branch_weights", i32 2000, i32 1}
