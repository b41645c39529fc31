//! What the optimiser leaves of small functions.

use crate::{parse, shape_after, transform};

#[test]
fn a_copied_struct_lives_in_registers() {
    let text = "
        declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
        define float @f(i32 %x) {
          %a = alloca {i32, float}
          %b = alloca {i32, float}
          %where = alloca ptr
          %a1 = getelementptr {i32, float}, ptr %a, i32 0, i32 1
          store i32 %x, ptr %a1
          call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 8, i1 false)
          store ptr %b, ptr %where
          %p = load ptr, ptr %where
          %b1 = getelementptr {i32, float}, ptr %p, i32 0, i32 1
          %y = load float, ptr %b1
          ret float %y
        }";
    assert_eq!(shape_after("default", text), "Bitcast Return");
}

#[test]
fn volatile_and_escaping_variables_stay_in_memory() {
    let text = "
        define void @set(ptr %p) noinline { store i32 4, ptr %p  ret void }
        define i32 @f(i32 %x) {
          %a = alloca i32
          %b = alloca i32
          store volatile i32 %x, ptr %a
          store i32 %x, ptr %b
          call void @set(ptr %b)
          %y = load volatile i32, ptr %a
          %z = load i32, ptr %b
          ret i32 %z
        }";
    assert_eq!(shape_after("default", text), "Alloca Alloca Store Store Call Load Load Return");
}

#[test]
fn known_branches_fold_in_one_walk_and_dead_cycles_go() {
    let text = "
        define i32 @f(i32 %x) {
        entry:
          br i1 true, label %join, label %other
        other:
          br label %join
        join:
          %key = phi i32 [2, %entry], [%x, %other]
          switch i32 %key, label %wrong [i32 2, label %loop]
        wrong:
          ret i32 0
        loop:
          %unused = phi i32 [0, %join], [%next, %loop]
          %next = add i32 %unused, 1
          br i1 false, label %loop, label %end
        end:
          ret i32 %x
        }";
    assert_eq!(shape_after("default", text), "Return");
}

#[test]
fn masks_in_wide_lanes_become_plain_masks() {
    let text = "
        declare i32 @llvm.x86.sse41.ptestc(<2 x i64>, <2 x i64>)
        define i1 @f(<4 x i32> %x, <4 x i32> %y) {
          %less = icmp ult <4 x i32> %x, %y
          %wide = sext <4 x i1> %less to <4 x i32>
          %signs = ashr <4 x i32> %y, splat (i32 31)
          %both = and <4 x i32> %wide, %signs
          %words = bitcast <4 x i32> %both to <2 x i64>
          %not = xor <2 x i64> %words, splat (i64 -1)
          %none = call i32 @llvm.x86.sse41.ptestc(<2 x i64> %not, <2 x i64> splat (i64 -1))
          %any = icmp eq i32 %none, 0
          ret i1 %any
        }";
    assert_eq!(shape_after("default", text), "IntCompare IntCompare And Bitcast IntCompare Return");
}

#[test]
fn splats_and_members_are_seen_through() {
    let text = "
        define <4 x i32> @f(i32 %x, i32 %y) {
          %a = insertvalue {i32, {i32, i32}} undef, i32 %x, 1, 0
          %b = insertvalue {i32, {i32, i32}} %a, i32 %y, 0
          %c = extractvalue {i32, {i32, i32}} %b, 1, 0
          %d = insertelement <4 x i32> poison, i32 %c, i32 0
          %e = shufflevector <4 x i32> %d, <4 x i32> poison, <4 x i32> zeroinitializer
          ret <4 x i32> %e
        }";
    assert_eq!(shape_after("default", text), "Splat Return");
}

#[test]
fn tidy_removes_zero_high_words_and_repeated_extensions() {
    let text = "
        define i32 @f(i32 %x, i32 %y) {
          %a = shl i32 0, %y
          %carry = icmp ult i32 %x, 0
          %b = zext i1 %carry to i32
          %c = add i32 %a, %b
          %d = lshr i32 %x, 24
          %e = and i32 %d, 255
          %f = shl i32 %e, 16
          %g = ashr i32 %f, 16
          %h = or i32 %c, %g
          ret i32 %h
        }";
    assert_eq!(shape_after("tidy", text), "LShr Return");
}

#[test]
fn only_exact_float_identities_are_used() {
    let text = "
        define float @f(float %x) {
          %a = fadd float %x, -0.0
          %b = fadd float %a, 0.0
          %c = fdiv float %b, 4.0
          %d = fdiv float %c, 3.0
          %e = fmul float 1.0, %d
          ret float %e
        }";
    assert_eq!(shape_after("default", text), "FAdd FMul FDiv Return");
}

#[test]
fn a_short_arm_becomes_a_select_and_a_known_test_is_skipped() {
    let text = "
        define i32 @f(i32 %x, i32 %y) {
        entry:
          %small = icmp ult i32 %x, 2
          br i1 %small, label %arm, label %join
        arm:
          %sum = add i32 %x, %y
          br label %join
        join:
          %z = phi i32 [%sum, %arm], [0, %entry]
          %zero = icmp eq i32 %z, 0
          br i1 %zero, label %none, label %some
        none:
          ret i32 7
        some:
          ret i32 %z
        }";
    let flat = "IntCompare Add Select IntCompare Branch Return Return";
    assert_eq!(shape_after("flatten,branches", text), flat);
    let threaded = "IntCompare Branch Add IntCompare Branch Return Return";
    assert_eq!(shape_after("thread,simplify,branches", text), threaded);
}

#[test]
fn masks_of_bits_that_nothing_reads_go() {
    let text = "
        define i32 @f(i32 %x, i32 %y) {
          %a = and i32 %x, 255
          %b = shl i32 %y, 24
          %c = ashr i32 %b, 24
          %d = mul i32 %a, %c
          %e = and i32 %d, 255
          ret i32 %e
        }";
    assert_eq!(shape_after("narrow", text), "Mul And Return");
}

#[test]
fn a_chain_of_sums_becomes_a_tree() {
    let text = "
        define i32 @f(i32 %a, i32 %b, i32 %c, i32 %d) {
          %x = add nsw i32 %a, %b
          %y = add nsw i32 %x, %c
          %z = add nsw i32 %y, %d
          ret i32 %z
        }";
    let mut module = parse(text, 64);
    transform(&mut module, "balance");
    assert!(module.to_string().contains("%z = add i32 %x, %y"), "{module}");
}

#[test]
fn gathers_from_consecutive_places_become_aligned_loads() {
    let text = "
        @g = global [64 x i32] zeroinitializer, align 64
        declare <4 x i32> @llvm.x86.avx2.gather.d.d(<4 x i32>, ptr, <4 x i32>, <4 x i32>, i8)
        define <4 x i32> @f(i32 %x) {
          %row = and i32 %x, 48
          %one = insertelement <4 x i32> poison, i32 %row, i32 0
          %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
          %at = add nsw <4 x i32> %all, <i32 0, i32 1, i32 2, i32 3>
          %y = call <4 x i32> @llvm.x86.avx2.gather.d.d(<4 x i32> undef, ptr @g, <4 x i32> %at, <4 x i32> splat (i32 -1), i8 4)
          ret <4 x i32> %y
        }";
    assert_eq!(shape_after("default", text), "And Offset Load Return");
    assert!(transform(&mut parse(text, 64), "default").contains("aligned to 64 bytes"));
}

#[test]
fn an_inlined_callee_gets_its_own_copy_of_a_struct() {
    let text = "
        define internal i32 @bump(ptr byval(i32) align 4 %p) {
          %old = load i32, ptr %p
          store i32 9, ptr %p
          ret i32 %old
        }
        define weak i32 @replaceable(i32 %x) { ret i32 %x }
        define i32 @f(i32 %x) {
          %a = alloca i32
          store i32 %x, ptr %a
          %first = call i32 @bump(ptr byval(i32) align 4 %a)
          %second = call i32 @bump(ptr byval(i32) align 4 %a)
          %y = call i32 @replaceable(i32 %second)
          ret i32 %y
        }";
    assert_eq!(shape_after("default", text), "Call Return");
}
