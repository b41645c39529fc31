; table[index + 3]
define i32 @element(ptr %table, i32 %index) {
entry:
  %row = getelementptr i32, ptr %table, i32 %index
  %address = getelementptr i8, ptr %row, i32 12
  %value = load i32, ptr %address
  ret i32 %value
}

; (x + 100) * (x + 100000)
define i32 @constants(i32 %x) {
entry:
  %small = add i32 %x, 100
  %large = add i32 %x, 100000
  %product = mul i32 %small, %large
  ret i32 %product
}

; a + b, in 64 bits
define i64 @wide(i64 %a, i64 %b) {
entry:
  %sum = add i64 %a, %b
  ret i64 %sum
}
