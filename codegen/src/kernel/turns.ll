; Meetings of a block's threads when they run one at a time; turns.rs says how they are used.
; Every function takes the first thread's record, the distance between records, the thread's
; number and the number of threads.

%record = type {
  i32, ; where it waits in its warp: 0 if it does not, and -1 once it has ended
  i32, ; the lanes that it waits for
  i32, ; the value that it offers
  i32, ; the lane that it reads, or -1 for a bit from each lane whose value is not 0
  i32, ; the answer; at a barrier, how many barriers the block had passed
  %block ; only the first thread's counts
}

%block = type {
  i32, ; the threads that have neither ended nor come to a barrier
  i32, ; those that wait at a barrier
  i32, ; the barriers passed
  i32  ; the turns since any thread got further
}

@trilane.stuck = private constant [75 x i8] c"error: the threads of a block wait for each other at different operations\0A\00"

define weak void @trilane.turns.begin(ptr %first, i32 %stride, i32 %number, i32 %count) {
  %own = call ptr @trilane.record(ptr %first, i32 %stride, i32 %number)
  store i32 0, ptr %own
  %is_first = icmp eq i32 %number, 0
  br i1 %is_first, label %open, label %done

open:
  %counts.at = getelementptr %record, ptr %first, i32 0, i32 5
  %fresh = insertvalue %block zeroinitializer, i32 %count, 0
  store %block %fresh, ptr %counts.at
  br label %done

done:
  ret void
}

define weak void @trilane.turns.end(ptr %first, i32 %stride, i32 %number, i32 %count) {
  %own = call ptr @trilane.record(ptr %first, i32 %stride, i32 %number)
  store i32 -1, ptr %own
  call void @trilane.stop_running(ptr %first, i32 0)
  ret void
}

; Comes to a barrier.
define weak void @trilane.turns.park(ptr %first, i32 %stride, i32 %number, i32 %count) {
  %own = call ptr @trilane.record(ptr %first, i32 %stride, i32 %number)
  %passed.at = getelementptr %record, ptr %first, i32 0, i32 5, i32 2
  %passed = load i32, ptr %passed.at
  %ticket.at = getelementptr %record, ptr %own, i32 0, i32 4
  store i32 %passed, ptr %ticket.at
  call void @trilane.stop_running(ptr %first, i32 1)
  ret void
}

; Whether the barrier is open.
define weak i32 @trilane.turns.pass(ptr %first, i32 %stride, i32 %number, i32 %count) {
  %own = call ptr @trilane.record(ptr %first, i32 %stride, i32 %number)
  %ticket.at = getelementptr %record, ptr %own, i32 0, i32 4
  %ticket = load i32, ptr %ticket.at
  %counts.at = getelementptr %record, ptr %first, i32 0, i32 5
  %counts = load %block, ptr %counts.at
  %running = extractvalue %block %counts, 0
  %parked = extractvalue %block %counts, 1
  %passed = extractvalue %block %counts, 2
  %is_shut = icmp eq i32 %ticket, %passed
  br i1 %is_shut, label %shut, label %open

shut:
  %all_came = icmp eq i32 %running, 0
  br i1 %all_came, label %release, label %wait

release:
  %passed.next = add i32 %passed, 1
  %with.running = insertvalue %block zeroinitializer, i32 %parked, 0
  %released = insertvalue %block %with.running, i32 %passed.next, 2
  store %block %released, ptr %counts.at
  br label %open

open:
  ret i32 1

wait:
  call void @trilane.stall(ptr %first, i32 %count)
  ret i32 0
}

; Whether the thread has its answer. The first to find that all have come answers them all.
define weak i32 @trilane.turns.meet(ptr %first, i32 %stride, i32 %number, i32 %count) {
start:
  %own = call ptr @trilane.record(ptr %first, i32 %stride, i32 %number)
  %place = load i32, ptr %own
  %members.at = getelementptr %record, ptr %own, i32 0, i32 1
  %members = load i32, ptr %members.at
  %leader = and i32 %number, -32
  %warp = call ptr @trilane.record(ptr %first, i32 %stride, i32 %leader)
  %rest = sub i32 %count, %leader
  %lanes = call i32 @llvm.umin.i32(i32 %rest, i32 32)
  %is_answered = icmp eq i32 %place, 0
  br i1 %is_answered, label %done, label %survey

survey:
  %lane = phi i32 [ 0, %start ], [ %lane.next, %counted ]
  %present = phi i32 [ 0, %start ], [ %present.next, %counted ]
  %ayes = phi i32 [ 0, %start ], [ %ayes.next, %counted ]
  %other.at = call ptr @trilane.record(ptr %warp, i32 %stride, i32 %lane)
  %other = load { i32, i32, i32 }, ptr %other.at
  %other.place = extractvalue { i32, i32, i32 } %other, 0
  %other.members = extractvalue { i32, i32, i32 } %other, 1
  %other.value = extractvalue { i32, i32, i32 } %other, 2
  %same_place = icmp eq i32 %other.place, %place
  %same_members = icmp eq i32 %other.members, %members
  %is_here = select i1 %same_place, i1 %same_members, i1 false
  %bit = shl i32 1, %lane
  %wanted = and i32 %members, %bit
  %is_stranger = icmp eq i32 %wanted, 0
  %has_ended = icmp eq i32 %other.place, -1
  %is_excused = or i1 %is_stranger, %has_ended
  %is_fine = or i1 %is_here, %is_excused
  br i1 %is_fine, label %counted, label %wait

counted:
  %here = select i1 %is_here, i32 %bit, i32 0
  %is_true = icmp ne i32 %other.value, 0
  %is_aye = select i1 %is_here, i1 %is_true, i1 false
  %aye = select i1 %is_aye, i32 %bit, i32 0
  %present.next = or i32 %present, %here
  %ayes.next = or i32 %ayes, %aye
  %lane.next = add i32 %lane, 1
  %more = icmp ult i32 %lane.next, %lanes
  br i1 %more, label %survey, label %answer

answer:
  %left = phi i32 [ %present.next, %counted ], [ %left.next, %answer ]
  %reader = call i32 @llvm.cttz.i32(i32 %left, i1 true)
  %reader.at = call ptr @trilane.record(ptr %warp, i32 %stride, i32 %reader)
  %source.at = getelementptr %record, ptr %reader.at, i32 0, i32 3
  %source = load i32, ptr %source.at
  %votes = icmp eq i32 %source, -1
  %source.lane = and i32 %source, 31
  %source.bit = lshr i32 %present.next, %source.lane
  %source.is_here = trunc i32 %source.bit to i1
  %giver = select i1 %source.is_here, i32 %source.lane, i32 %reader
  %giver.at = call ptr @trilane.record(ptr %warp, i32 %stride, i32 %giver)
  %given.at = getelementptr %record, ptr %giver.at, i32 0, i32 2
  %given = load i32, ptr %given.at
  %result = select i1 %votes, i32 %ayes.next, i32 %given
  %result.at = getelementptr %record, ptr %reader.at, i32 0, i32 4
  store i32 %result, ptr %result.at
  store i32 0, ptr %reader.at
  %lower = sub i32 %left, 1
  %left.next = and i32 %left, %lower
  %any = icmp ne i32 %left.next, 0
  br i1 %any, label %answer, label %done

done:
  %stalled.at = getelementptr %record, ptr %first, i32 0, i32 5, i32 3
  store i32 0, ptr %stalled.at
  ret i32 1

wait:
  call void @trilane.stall(ptr %first, i32 %count)
  ret i32 0
}

define internal ptr @trilane.record(ptr %first, i32 %stride, i32 %number) {
  %offset = mul i32 %stride, %number
  %record.at = getelementptr i8, ptr %first, i32 %offset
  ret ptr %record.at
}

define internal void @trilane.stop_running(ptr %first, i32 %parks) {
  %counts.at = getelementptr %record, ptr %first, i32 0, i32 5
  %counts = load %block, ptr %counts.at
  %running = extractvalue %block %counts, 0
  %parked = extractvalue %block %counts, 1
  %fewer = sub i32 %running, 1
  %more = add i32 %parked, %parks
  %with.running = insertvalue %block %counts, i32 %fewer, 0
  %with.parked = insertvalue %block %with.running, i32 %more, 1
  %updated = insertvalue %block %with.parked, i32 0, 3
  store %block %updated, ptr %counts.at
  ret void
}

; Ends the program once every thread has had a turn in vain.
define internal void @trilane.stall(ptr %first, i32 %count) {
  %stalled.at = getelementptr %record, ptr %first, i32 0, i32 5, i32 3
  %stalled = load i32, ptr %stalled.at
  %stalled.next = add i32 %stalled, 1
  store i32 %stalled.next, ptr %stalled.at
  %has_hope = icmp ule i32 %stalled, %count
  call void @trilane.require(i1 %has_hope, ptr @trilane.stuck)
  ret void
}

declare i32 @llvm.umin.i32(i32, i32)
declare i32 @llvm.cttz.i32(i32, i1)
