; trilane_launch for a processor: checks the shape, finds the kernel, and spreads its blocks.

%entry = type {
  ptr, ; the address by which the program names the kernel
  ptr, ; runs a block whose width is a multiple of the lanes
  ptr, ; runs any other block
  i32, ; the lanes, a power of two
  i32, ; the bytes of its shared variables
  i32, ; the bytes of a group's state
  i32  ; whether it has barriers, so that each group needs a state of its own
}

%launch = type {
  ptr, ; runs a block
  ptr, ; the six sizes
  ptr, ; the arguments
  i32, ; the bytes of shared memory, a multiple of 1024
  i32  ; the bytes of shared memory and states together
}

; The compiler fills this in. A null ends it.
@trilane.kernels = internal constant ptr null

@trilane.unknown = private constant [71 x i8] c"error: trilane_launch was given what is not the address of any kernel\0A\00"
@trilane.bad_grid = private constant [95 x i8] c"error: cannot launch: a grid has from 1 to 2147483647 blocks, and at most 65535 along y and z\0A\00"
@trilane.bad_block = private constant [82 x i8] c"error: cannot launch: a block has from 1 to 1024 threads, and at most 64 along z\0A\00"
@trilane.no_room = private constant [72 x i8] c"error: cannot launch: there is not enough memory for a block's threads\0A\00"
@stderr = external global ptr

define weak void @trilane_launch(ptr %kernel, ptr %sizes, ptr %arguments) {
  call void @trilane_launch_shared(ptr %kernel, ptr %sizes, ptr %arguments, i32 0)
  ret void
}

define weak void @trilane_launch_shared(ptr %kernel, ptr %sizes, ptr %arguments, i32 %dynamic) {
start:
  %launch = alloca %launch
  %blocks = call i32 @trilane.count(ptr %sizes, i32 2147483647, i32 65535, i32 65535, ptr @trilane.bad_grid)
  %block = getelementptr i32, ptr %sizes, i32 3
  %threads = call i32 @trilane.count(ptr %block, i32 1024, i32 1024, i32 64, ptr @trilane.bad_block)
  br label %search

search:
  %entry = phi ptr [ @trilane.kernels, %start ], [ %following, %compare ]
  %known = load ptr, ptr %entry
  %more = icmp ne ptr %known, null
  call void @trilane.require(i1 %more, ptr @trilane.unknown)
  br label %compare

compare:
  %following = getelementptr %entry, ptr %entry, i32 1
  %is_it = icmp eq ptr %known, %kernel
  br i1 %is_it, label %found, label %search

found:
  %row = load %entry, ptr %entry
  %whole = extractvalue %entry %row, 1
  %ragged = extractvalue %entry %row, 2
  %lanes = extractvalue %entry %row, 3
  %static = extractvalue %entry %row, 4
  %state = extractvalue %entry %row, 5
  %waits = extractvalue %entry %row, 6
  %width = load i32, ptr %block
  %low_bits = sub i32 %lanes, 1
  %spare = and i32 %width, %low_bits
  %is_whole = icmp eq i32 %spare, 0
  %body = select i1 %is_whole, ptr %whole, ptr %ragged
  %rows = udiv i32 %threads, %width
  %padded = add i32 %width, %low_bits
  %per_row = udiv i32 %padded, %lanes
  %groups = mul i32 %rows, %per_row
  %takes_turns = icmp ne i32 %waits, 0
  %states = select i1 %takes_turns, i32 %groups, i32 1
  %static.wide = zext i32 %static to i64
  %dynamic.wide = zext i32 %dynamic to i64
  %states.wide = zext i32 %states to i64
  %state.wide = zext i32 %state to i64
  %shared.exact = add i64 %static.wide, %dynamic.wide
  %shared.over = add i64 %shared.exact, 1023
  %shared.wide = and i64 %shared.over, -1024
  %private = mul i64 %states.wide, %state.wide
  %bytes.wide = add i64 %shared.wide, %private
  %fits = icmp ult i64 %bytes.wide, 2000000000
  call void @trilane.require(i1 %fits, ptr @trilane.no_room)
  %shared = trunc i64 %shared.wide to i32
  %bytes = trunc i64 %bytes.wide to i32
  %with.body = insertvalue %launch poison, ptr %body, 0
  %with.sizes = insertvalue %launch %with.body, ptr %sizes, 1
  %with.arguments = insertvalue %launch %with.sizes, ptr %arguments, 2
  %with.shared = insertvalue %launch %with.arguments, i32 %shared, 3
  %filled = insertvalue %launch %with.shared, i32 %bytes, 4
  store %launch %filled, ptr %launch
  call void @anydsl_parallel_for(i32 0, i32 0, i32 %blocks, ptr %launch, ptr @trilane.run_blocks)
  ret void
}

; The product of three sizes, none of them 0. The first limit is for the product.
define internal i32 @trilane.count(ptr %sizes, i32 %most, i32 %most_y, i32 %most_z, ptr %complaint) {
  %y.at = getelementptr i32, ptr %sizes, i32 1
  %z.at = getelementptr i32, ptr %sizes, i32 2
  %x = load i32, ptr %sizes
  %y = load i32, ptr %y.at
  %z = load i32, ptr %z.at
  %y.fits = icmp ule i32 %y, %most_y
  %z.fits = icmp ule i32 %z, %most_z
  %both = and i1 %y.fits, %z.fits
  %area = mul i32 %y, %z
  %x.wide = zext i32 %x to i64
  %area.wide = zext i32 %area to i64
  %most.wide = zext i32 %most to i64
  %product = mul i64 %x.wide, %area.wide
  %less = sub i64 %product, 1
  %fits = icmp ult i64 %less, %most.wide
  %valid = and i1 %both, %fits
  call void @trilane.require(i1 %valid, ptr %complaint)
  %count = trunc i64 %product to i32
  ret i32 %count
}

define internal void @trilane.run_blocks(ptr %launch, i32 %from, i32 %to) {
start:
  %filled = load %launch, ptr %launch
  %body = extractvalue %launch %filled, 0
  %sizes = extractvalue %launch %filled, 1
  %arguments = extractvalue %launch %filled, 2
  %shared.bytes = extractvalue %launch %filled, 3
  %bytes = extractvalue %launch %filled, 4
  %is_needed = icmp ne i32 %bytes, 0
  br i1 %is_needed, label %allocate, label %prepare

allocate:
  %padded = add i32 %bytes, 1024
  %padded.wide = zext i32 %padded to i64
  %taken = call ptr @anydsl_alloc(i32 0, i64 %padded.wide)
  %has_room = icmp ne ptr %taken, null
  call void @trilane.require(i1 %has_room, ptr @trilane.no_room)
  br label %prepare

prepare:
  %memory = phi ptr [ null, %start ], [ %taken, %allocate ]
  %address = ptrtoint ptr %memory to i32
  %negated = sub i32 0, %address
  %padding = and i32 %negated, 1023
  %shared = getelementptr i8, ptr %memory, i32 %padding
  %states = getelementptr i8, ptr %shared, i32 %shared.bytes
  %height.at = getelementptr i32, ptr %sizes, i32 1
  %width = load i32, ptr %sizes
  %height = load i32, ptr %height.at
  %in_first_row = icmp ult i32 %from, %width
  br i1 %in_first_row, label %run, label %locate

locate:
  %row = udiv i32 %from, %width
  %x.first = urem i32 %from, %width
  %y.first = urem i32 %row, %height
  %z.first = udiv i32 %row, %height
  br label %run

run:
  %number = phi i32 [ %from, %prepare ], [ %from, %locate ], [ %number.next, %run ]
  %x = phi i32 [ %from, %prepare ], [ %x.first, %locate ], [ %x.next, %run ]
  %y = phi i32 [ 0, %prepare ], [ %y.first, %locate ], [ %y.next, %run ]
  %z = phi i32 [ 0, %prepare ], [ %z.first, %locate ], [ %z.next, %run ]
  call void %body(ptr %sizes, ptr %arguments, ptr %shared, ptr %states, i32 %x, i32 %y, i32 %z)
  %x.up = add i32 %x, 1
  %x.wraps = icmp eq i32 %x.up, %width
  %x.next = select i1 %x.wraps, i32 0, i32 %x.up
  %x.carry = zext i1 %x.wraps to i32
  %y.up = add i32 %y, %x.carry
  %y.wraps = icmp eq i32 %y.up, %height
  %y.next = select i1 %y.wraps, i32 0, i32 %y.up
  %y.carry = zext i1 %y.wraps to i32
  %z.next = add i32 %z, %y.carry
  %number.next = add i32 %number, 1
  %more = icmp slt i32 %number.next, %to
  br i1 %more, label %run, label %finish

finish:
  br i1 %is_needed, label %release, label %done

release:
  call void @anydsl_release(i32 0, ptr %memory)
  br label %done

done:
  ret void
}

define internal void @trilane.require(i1 %holds, ptr %complaint) {
  br i1 %holds, label %fine, label %fail

fine:
  ret void

fail:
  %stream = load ptr, ptr @stderr
  call i32 @fputs(ptr %complaint, ptr %stream)
  call void @exit(i32 1)
  unreachable
}

declare ptr @anydsl_alloc(i32, i64)
declare void @anydsl_release(i32, ptr)
declare void @anydsl_parallel_for(i32, i32, i32, ptr, ptr)
declare i32 @fputs(ptr, ptr)
declare void @exit(i32)
