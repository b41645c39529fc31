; Two buffers, of which the second lies 20,000 bytes up the stack: too far for a Nyuzi store's offset.
define i32 @far(i32 %a, i32 %b, i32 %c) {
entry:
  %near = alloca [20000 x i8]
  %distant = alloca [30000 x i8]
  store volatile i32 %a, ptr %near
  store volatile i32 %a, ptr %distant
  %back = load volatile i32, ptr %distant
  %ab = add i32 %back, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
}
