//! The SSA IR of trilane, with its LLVM text parser and reference interpreter.
