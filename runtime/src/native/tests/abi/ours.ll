; The other half of theirs.c.
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare double @their_scalars(i8 signext, i16 zeroext, i32, i64, i64, i64, i32, float, double,
    double, double, double, double, double, double, float, i64)
define double @our_scalars(i8 signext %a, i16 zeroext %b, i32 %c, i64 %d, i64 %e, i64 %f,
    i32 %g, float %h, double %i, double %j, double %k, double %l, double %m, double %n, double %o,
    float %p, i64 %q) {
  %result = call double @their_scalars(i8 signext %a, i16 zeroext %b, i32 %c, i64 %d, i64 %e,
    i64 %f, i32 %g, float %h, double %i, double %j, double %k, double %l, double %m, double %n,
    double %o, float %p, i64 %q)
  ret double %result
}

declare i128 @their_wide(i128, i64, i64, i64, i128, i64)
define i128 @our_wide(i128 %a, i64 %b, i64 %c, i64 %d, i128 %e, i64 %f) {
  %result = call i128 @their_wide(i128 %a, i64 %b, i64 %c, i64 %d, i128 %e, i64 %f)
  ret i128 %result
}

declare { i64, double } @their_pair(i64, double)
define { i64, double } @our_pair(i64 %a, double %b) {
  %result = call { i64, double } @their_pair(i64 %a, double %b)
  ret { i64, double } %result
}

declare void @their_objects(ptr sret([101 x i32]), ptr byval([23 x i8]) align 8, i32,
    ptr byval([101 x i32]) align 8)
define void @our_objects(ptr sret([101 x i32]) %a, ptr byval([23 x i8]) align 8 %b, i32 %c,
    ptr byval([101 x i32]) align 8 %d) {
  call void @their_objects(ptr sret([101 x i32]) %a, ptr byval([23 x i8]) align 8 %b, i32 %c,
    ptr byval([101 x i32]) align 8 %d)
  ret void
}

declare <8 x i32> @their_vectors(<8 x i16>, <8 x i32>, <8 x i32>, <8 x i32>, <8 x i32>,
    <8 x i32>, <8 x i32>, <8 x i32>, <8 x i32>)
define <8 x i32> @our_vectors(<8 x i16> %a, <8 x i32> %b, <8 x i32> %c, <8 x i32> %d,
    <8 x i32> %e, <8 x i32> %f, <8 x i32> %g, <8 x i32> %h, <8 x i32> %i) {
  %result = call <8 x i32> @their_vectors(<8 x i16> %a, <8 x i32> %b, <8 x i32> %c, <8 x i32> %d,
    <8 x i32> %e, <8 x i32> %f, <8 x i32> %g, <8 x i32> %h, <8 x i32> %i)
  ret <8 x i32> %result
}

declare void @llvm.va_start(ptr)
define double @our_sum(i32 %count, ...) {
entry:
  %list = alloca [3 x i64], align 16
  call void @llvm.va_start(ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %sum = phi double [ 0.0, %entry ], [ %product, %loop ]
  %whole = va_arg ptr %list, i64
  %factor = va_arg ptr %list, double
  %term = sitofp i64 %whole to double
  %larger = fadd double %sum, %term
  %product = fmul double %larger, %factor
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %loop, label %exit
exit:
  ret double %product
}

define double @our_call_of_sum(ptr %sum) {
  %result = call double (i32, ...) %sum(i32 9, i64 1, double 2.0, i64 3, double 4.0,
    i64 5, double 6.0, i64 7, double 8.0, i64 9, double 1.0, i64 2, double 3.0,
    i64 4, double 5.0, i64 6, double 7.0, i64 8, double 9.0)
  ret double %result
}

; Names that Intel syntax would read as something else.
@rax = global i32 11
@mod = internal global [2 x i32] [i32 0, i32 12]
@"a \22name\22; nop" = global i32 13
@pointer = constant ptr @"a \22name\22; nop"
@their_counter = external global i32
@our_counter = global i32 0
@absent = extern_weak global i32

define i32 @byte() noinline {
  %value = load volatile i32, ptr @"a \22name\22; nop"
  %result = sub i32 %value, 8
  ret i32 %result
}

define i32 @our_globals(i32 %key) {
  %calls = load i32, ptr @our_counter
  %more = add i32 %calls, 1
  store i32 %more, ptr @our_counter
  switch i32 %key, label %other [ i32 0, label %theirs  i32 1, label %register  i32 2, label %operator
                                  i32 3, label %quoted  i32 4, label %weak      i32 5, label %call ]
theirs:
  %a = load i32, ptr @their_counter
  ret i32 %a
register:
  %b = load i32, ptr @rax
  ret i32 %b
operator:
  %c = load volatile i32, ptr getelementptr (i32, ptr @mod, i64 1)
  ret i32 %c
quoted:
  %address = load volatile ptr, ptr @pointer
  %d = load i32, ptr %address
  ret i32 %d
weak:
  %present = icmp ne ptr @absent, null
  %e = zext i1 %present to i32
  ret i32 %e
call:
  %f = call i32 @byte()
  ret i32 %f
other:
  ret i32 -1
}

declare void @their_fill(ptr, ptr, i64, i64, i64, i64, i64)
define i32 @our_frames(i64 %bytes) {
  %large = alloca [100000 x i8], align 256
  %small = alloca i8, i64 %bytes, align 64
  call void @their_fill(ptr %small, ptr %large, i64 %bytes, i64 4, i64 5, i64 6, i64 7)
  %one = load i8, ptr %small
  %two = load i8, ptr %large
  %sum = add i8 %one, %two
  %result = zext i8 %sum to i32
  ret i32 %result
}
