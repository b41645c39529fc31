; Draws the Mandelbrot set, 16 pixels at a time, with the rows spread over every thread.
; The file has no data layout, so it takes that of whichever target runs it.

@counts = internal global [16 x [64 x i32]] zeroinitializer, align 64
@shades = private constant [9 x i8] c" .:-=+*%#"
@answer = private constant [15 x i8] c"%d iterations\0A\00"

declare void @anydsl_parallel_for(i32, i32, i32, ptr, ptr)
declare i32 @putchar(i32)
declare i32 @printf(ptr, ...)

; How many steps each point takes to escape, up to 32. Lanes that have escaped are masked off.
define internal <16 x i32> @escape(<16 x float> %cx, <16 x float> %cy) {
entry:
  br label %step
step:
  %x = phi <16 x float> [ zeroinitializer, %entry ], [ %x.next, %step ]
  %y = phi <16 x float> [ zeroinitializer, %entry ], [ %y.next, %step ]
  %count = phi <16 x i32> [ zeroinitializer, %entry ], [ %count.next, %step ]
  %left = phi i32 [ 32, %entry ], [ %left.next, %step ]
  %xx = fmul <16 x float> %x, %x
  %yy = fmul <16 x float> %y, %y
  %xy = fmul <16 x float> %x, %y
  %norm = fadd <16 x float> %xx, %yy
  %inside = fcmp olt <16 x float> %norm, splat (float 4.0)
  %real = fsub <16 x float> %xx, %yy
  %imaginary = fadd <16 x float> %xy, %xy
  %x.moved = fadd <16 x float> %real, %cx
  %y.moved = fadd <16 x float> %imaginary, %cy
  %counted = add <16 x i32> %count, splat (i32 1)
  %x.next = select <16 x i1> %inside, <16 x float> %x.moved, <16 x float> %x
  %y.next = select <16 x i1> %inside, <16 x float> %y.moved, <16 x float> %y
  %count.next = select <16 x i1> %inside, <16 x i32> %counted, <16 x i32> %count
  %left.next = sub i32 %left, 1
  %mask = bitcast <16 x i1> %inside to i16
  %any = icmp ne i16 %mask, 0
  %patient = icmp ne i32 %left.next, 0
  %again = and i1 %any, %patient
  br i1 %again, label %step, label %done
done:
  ret <16 x i32> %count.next
}

; Fills the spans from %from to %to. A row has four spans of 16 pixels.
define internal void @fill(ptr %closure, i32 %from, i32 %to) {
entry:
  br label %test
test:
  %span = phi i32 [ %from, %entry ], [ %span.next, %body ]
  %more = icmp slt i32 %span, %to
  br i1 %more, label %body, label %done
body:
  %first = shl i32 %span, 4
  %first.0 = insertelement <16 x i32> poison, i32 %first, i32 0
  %firsts = shufflevector <16 x i32> %first.0, <16 x i32> poison, <16 x i32> zeroinitializer
  %pixels = add <16 x i32> %firsts, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %columns = and <16 x i32> %pixels, splat (i32 63)
  %rows = lshr <16 x i32> %pixels, splat (i32 6)
  %u = sitofp <16 x i32> %columns to <16 x float>
  %v = sitofp <16 x i32> %rows to <16 x float>
  %across = fmul <16 x float> %u, splat (float 0.046875)
  %down = fmul <16 x float> %v, splat (float 0.125)
  %cx = fsub <16 x float> %across, splat (float 2.125)
  %cy = fsub <16 x float> %down, splat (float 0.9375)
  %steps = call <16 x i32> @escape(<16 x float> %cx, <16 x float> %cy)
  %slot = getelementptr i32, ptr @counts, i32 %first
  store <16 x i32> %steps, ptr %slot, align 64
  %span.next = add i32 %span, 1
  br label %test
done:
  ret void
}

define i32 @main() {
entry:
  call void @anydsl_parallel_for(i32 0, i32 0, i32 64, ptr null, ptr @fill)
  br label %draw
draw:
  %pixel = phi i32 [ 0, %entry ], [ %pixel.next, %next ]
  %total = phi i32 [ 0, %entry ], [ %total.next, %next ]
  %slot = getelementptr i32, ptr @counts, i32 %pixel
  %count = load i32, ptr %slot
  %total.next = add i32 %total, %count
  %level = lshr i32 %count, 2
  %shade.at = getelementptr i8, ptr @shades, i32 %level
  %shade = load i8, ptr %shade.at
  %character = zext i8 %shade to i32
  call i32 @putchar(i32 %character)
  %pixel.next = add i32 %pixel, 1
  %column = and i32 %pixel.next, 63
  %row.ends = icmp eq i32 %column, 0
  br i1 %row.ends, label %newline, label %next
newline:
  call i32 @putchar(i32 10)
  br label %next
next:
  %more = icmp ult i32 %pixel.next, 1024
  br i1 %more, label %draw, label %done
done:
  call i32 (ptr, ...) @printf(ptr @answer, i32 %total.next)
  ret i32 0
}
