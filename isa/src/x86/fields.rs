//! Cuts an instruction's bytes into their fields.

use super::Instruction;
use crate::Field;

const MODES: [&str; 4] = ["memory", "memory + 8 bits", "memory + 32 bits", "register"];

struct Reader<'a> {
    bytes: &'a [u8],
    fields: Vec<Field>,
}

impl Instruction {
    /// The fields of `bytes`, which an [`Assembler`](super::Assembler) made of this instruction.
    pub fn fields(&self, bytes: &[u8]) -> Vec<Field> {
        let mut reader = Reader { bytes, fields: Vec::new() };
        reader.instruction(self);
        reader.fields
    }
}

impl Reader<'_> {
    fn instruction(&mut self, instruction: &Instruction) -> Option<()> {
        let form = instruction.form().ok()?;
        let operands = instruction.place_operands(form);
        if form.vex { self.vex() } else { self.prefixes() }?;
        let name = instruction.mnemonic.name().to_ascii_lowercase();
        self.whole("opcode", 1, &name);
        if form.suffix.is_some() {
            self.whole("opcode", 1, "");
        }
        if operands.rm.is_some() || operands.memory.is_some() {
            self.address()?;
        }
        self.number(
            if operands.branch.is_some() { "distance" } else { "immediate" },
            self.bytes.len(),
        );
        Some(())
    }

    fn prefixes(&mut self) -> Option<()> {
        loop {
            match *self.bytes.first()? {
                0x66 => self.whole("prefix", 1, "operand size"),
                0xf0 => self.whole("prefix", 1, "lock"),
                0xf2 | 0xf3 => self.whole("prefix", 1, ""),
                0x40..=0x4f => {
                    let byte = self.split(&[("REX", 4), ("W", 1), ("R", 1), ("X", 1), ("B", 1)])?;
                    self.explain("W", if byte & 8 == 0 { "" } else { "64 bits" });
                    for (name, bit, of) in [("R", 4, "reg"), ("X", 2, "index"), ("B", 1, "r/m")] {
                        self.explain(
                            name,
                            if byte & bit == 0 { String::new() } else { format!("{of} + 8") },
                        );
                    }
                }
                0x0f => {
                    let is_long = matches!(self.bytes.get(1), Some(0x38 | 0x3a));
                    self.whole("escape", 1 + usize::from(is_long), "");
                    return Some(());
                }
                _ => return Some(()),
            }
        }
    }

    fn vex(&mut self) -> Option<()> {
        let is_long = *self.bytes.first()? == 0xc4;
        self.whole("VEX", 1, if is_long { "3 bytes" } else { "2 bytes" });
        if is_long {
            let byte = self.split(&[("~R", 1), ("~X", 1), ("~B", 1), ("map", 5)])?;
            self.explain("map", ["", "0f", "0f 38", "0f 3a"][usize::from(byte & 3)]);
        }
        let first = if is_long { "W" } else { "~R" };
        let byte = self.split(&[(first, 1), ("~vvvv", 4), ("L", 1), ("pp", 2)])?;
        self.explain("~vvvv", !byte >> 3 & 15);
        self.explain("L", if byte & 4 == 0 { "128 bits" } else { "256 bits" });
        self.explain("pp", ["", "66", "f3", "f2"][usize::from(byte & 3)]);
        Some(())
    }

    /// ModRM, SIB and displacement.
    fn address(&mut self) -> Option<()> {
        let byte = self.split(&[("mod", 2), ("reg", 3), ("r/m", 3)])?;
        let (mode, mut base) = (byte >> 6, byte & 7);
        self.explain("mod", MODES[usize::from(mode)]);
        self.explain("reg", byte >> 3 & 7);
        match (mode, base) {
            (0..=2, 4) => {
                self.explain("r/m", "SIB follows");
                let byte = self.split(&[("scale", 2), ("index", 3), ("base", 3)])?;
                base = byte & 7;
                self.explain("scale", 1 << (byte >> 6));
                self.explain("index", byte >> 3 & 7);
                self.explain("base", base);
            }
            (0, 5) => self.explain("r/m", "rip"),
            _ => self.explain("r/m", base),
        }
        let bytes = match (mode, base) {
            (1, _) => 1,
            (2, _) | (0, 5) => 4,
            _ => 0,
        };
        self.number("displacement", bytes);
        Some(())
    }

    /// Takes a byte, as fields of these widths.
    fn split(&mut self, parts: &[(&'static str, u32)]) -> Option<u8> {
        let (byte, mut left) = (*self.bytes.split_off_first()?, 8);
        for &(name, width) in parts {
            left -= width;
            self.fields.push(Field::new(name, u32::from(byte) >> left, width, ""));
        }
        Some(byte)
    }

    fn explain(&mut self, name: &str, meaning: impl ToString) {
        if let Some(field) = self.fields.iter_mut().rfind(|field| field.name == name) {
            field.meaning = meaning.to_string();
        }
    }

    fn whole(&mut self, name: &'static str, count: usize, meaning: &str) {
        if let Some(bytes) = self.bytes.split_off(..count).filter(|_| count > 0) {
            let bits = bytes.iter().map(|byte| format!("{byte:08b}")).collect();
            self.fields.push(Field { name, bits, meaning: meaning.to_owned() });
        }
    }

    /// Takes a signed little-endian number.
    fn number(&mut self, name: &'static str, count: usize) {
        let mut bytes = self.bytes.iter().take(count).rev();
        let top = bytes.next().map_or(0, |&byte| i64::from(byte as i8));
        let value = bytes.fold(top, |value, &byte| value << 8 | i64::from(byte));
        self.whole(name, count, &value.to_string());
    }
}

#[cfg(test)]
mod tests {
    use crate::x86::{Assembler, Gpr, Instruction, Memory, Mnemonic::*, Size::*, Vector};

    fn fields(instruction: Instruction) -> String {
        let mut code = Assembler::default();
        code.emit(&instruction).unwrap();
        let fields = instruction.fields(&code.finish().unwrap().bytes);
        fields.iter().map(|it| format!("{} {} {};", it.name, it.bits, it.meaning)).collect()
    }

    #[test]
    fn an_address_and_an_immediate_are_told_apart() {
        let memory = Memory::at(Gpr::R8, -4).indexed(Gpr::RCX, 8);
        assert_eq!(
            fields(Add.of(Qword).with(memory).with(5_i64)),
            "REX 0100 ;W 1 64 bits;R 0 ;X 0 ;B 1 r/m + 8;opcode 10000011 add;\
             mod 01 memory + 8 bits;reg 000 0;r/m 100 SIB follows;scale 11 8;index 001 1;\
             base 000 0;displacement 11111100 -4;immediate 00000101 5;"
        );
    }

    #[test]
    fn a_vex_prefix_is_taken_apart() {
        assert_eq!(
            fields(Vpaddd.of(Ymm).with(Vector::new(1)).with(Vector::new(2)).with(Vector::new(3))),
            "VEX 11000101 2 bytes;~R 1 ;~vvvv 1101 2;L 1 256 bits;pp 01 66;\
             opcode 11111110 vpaddd;mod 11 register;reg 001 1;r/m 011 3;"
        );
    }
}
