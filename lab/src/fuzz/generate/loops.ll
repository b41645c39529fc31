; How far the second and third arrays are from the first, in bytes.
@distances = internal constant [13 x i32] [i32 0, i32 3000, i32 60, i32 -2600, i32 -4, i32 64, i32 2048, i32 -60, i32 4, i32 -3072, i32 124, i32 28, i32 -28]
@table = internal global [2048 x i32] zeroinitializer
@pages = internal global [24576 x i8] zeroinitializer, align 4096

declare extern_weak i32 @mprotect(ptr, i64, i32)

; Five pages of noise. Where pages can be protected, the next one is.
define internal void @prepare() noinline {
entry:
  
  br label %fill
fill:
  %index = phi i32 [ 0, %entry ], [ %next, %fill ]
  %spread = mul i32 %index, -1640531535
  %high = lshr i32 %spread, 13
  %noise = xor i32 %spread, %high
  %place = getelementptr i32, ptr @pages, i32 %index
  store i32 %noise, ptr %place
  %row = and i32 %index, 2047
  %cell = getelementptr i32, ptr @table, i32 %row
  store i32 %high, ptr %cell
  %next = add i32 %index, 1
  %more = icmp ult i32 %next, 5120
  br i1 %more, label %fill, label %filled
filled:
  %protects = icmp ne ptr @mprotect, null
  br i1 %protects, label %protect, label %done
protect:
  %page = getelementptr i8, ptr @pages, i32 20480
  call i32 @mprotect(ptr %page, i64 4096, i32 0)
  br label %done
done:
  ret void
}

; Runs a loop with every count from 0 to 40. Its fourth array has elements of %size bytes, %stride
; apart, and the last of them is zero and ends where the pages do.
define internal void @try(ptr %loop, i32 %size, i32 %stride) noinline {
entry:
  
  %a = getelementptr i8, ptr @pages, i32 9216
  %window = getelementptr i8, ptr %a, i32 -512
  %end = getelementptr i8, ptr @pages, i32 20480
  %back = sub i32 0, %size
  %last = getelementptr i8, ptr %end, i32 %back
  br label %again
again:
  %count = phi i32 [ 0, %entry ], [ %next, %again ]
  %first = urem i32 %count, 13
  %first.at = getelementptr i32, ptr @distances, i32 %first
  %b.distance = load i32, ptr %first.at
  %b = getelementptr i8, ptr %a, i32 %b.distance
  %second = urem i32 %count, 7
  %second.at = getelementptr i32, ptr @distances, i32 %second
  %c.distance = load i32, ptr %second.at
  %c = getelementptr i8, ptr %b, i32 %c.distance
  %before = sub i32 1, %count
  %d.distance = mul i32 %before, %stride
  %d = getelementptr i8, ptr %last, i32 %d.distance
  call void @llvm.memset.p0.i32(ptr %last, i8 0, i32 %size, i1 false)
  %odd = and i32 %count, 1
  %step = add i32 %odd, 1
  %third = urem i32 %count, 3
  %row = mul i32 %third, 13
  call void %loop(ptr %a, ptr %b, ptr %c, ptr %d, i32 %count, i32 %step, i32 %row)
  call void @absorb(ptr %window, i32 256)
  %next = add i32 %count, 1
  %more = icmp ule i32 %next, 40
  br i1 %more, label %again, label %done
done:
  call void @absorb(ptr @pages, i32 5120)
  call void @absorb(ptr @table, i32 2048)
  call void @report()
  ret void
}
