//! Loads and stores. Every address passes through [`Translator::locate`], which is what keeps a
//! guest inside its RAM.

use std::mem::offset_of;

use trilane_isa::nyuzi::{Opcode, Properties};
use trilane_isa::x86::Mnemonic::{self, *};
use trilane_isa::x86::Size::{self, *};
use trilane_isa::x86::{Condition, Gpr, Memory, Operand};

use super::scalar::result_register;
use super::vector::{Pair, TEMPORARY, beyond};
use super::{RAX, RCX, RDX, Translator};
use crate::nyuzi::exec::{Op, block_layout, scalar_size};
use crate::nyuzi::family::family;
use crate::nyuzi::jit::convention::{
    Count, MARKS, RAM, SPARE_LANES, TALLY, TRAIL, VIEW, scalar, vector, x86,
};
use crate::nyuzi::jit::shortcut::{SLOTS, Shortcut, View};
use crate::nyuzi::memory::low_lanes;
use crate::nyuzi::state::ALL_LANES;
use crate::nyuzi::tlb::{OFFSET_MASK, PAGE_SHIFT};
use crate::nyuzi::trail::Step;

impl Translator {
    pub(super) fn access(&mut self, op: &Op) {
        let stores = op.opcode.is(Properties::STORE);
        if op.opcode.is(Properties::PER_LANE) {
            return self.each_lane(op, stores);
        }
        let (bytes, align) = match matches!(op.opcode, family!(block)) {
            true => {
                let (size, align) = block_layout(op.opcode, self.context.lanes);
                (size * u32::from(self.context.lanes), align)
            }
            false => (scalar_size(op.opcode), scalar_size(op.opcode)),
        };
        let place = self.locate(scalar(op.first), op.immediate, [bytes, align], stores);
        match op.opcode {
            family!(block) => self.banks().for_each(|bank| self.move_bank(op, place, bank)),
            Opcode::Store8 | Opcode::Store16 | Opcode::Store32 => {
                let (size, value) = (Size::holding(bytes), self.in_register(scalar(op.data), RDX));
                self.emit(x86!(Mov size, place, value));
            }
            Opcode::LoadU8 => self.load_scalar(MovzxByte, op, place),
            Opcode::LoadS8 => self.load_scalar(MovsxByte, op, place),
            Opcode::LoadU16 => self.load_scalar(MovzxWord, op, place),
            Opcode::LoadS16 => self.load_scalar(MovsxWord, op, place),
            Opcode::Load32 => self.load_scalar(Mov, op, place),
            Opcode::LoadSync
            | Opcode::StoreSync
            | Opcode::LoadGath
            | Opcode::StoreScat
            | family!(not_access) => unreachable!(),
        }
        self.pending.add(if stores { Count::Store } else { Count::Load }, 1);
    }

    fn move_bank(&mut self, op: &Op, place: Memory, bank: usize) {
        let is_narrow = block_layout(op.opcode, self.context.lanes).0 == 1;
        let place = beyond(place, bank * if is_narrow { 16 } else { 64 });
        let load = |this: &mut Self| {
            if is_narrow { this.load_bytes(place) } else { this.load_pair(place) }
        };
        if op.opcode.is(Properties::LOAD) {
            let values = load(self);
            return self.write_vector(op.data, bank, op.mask, values);
        }
        let mut values = self.read_vector(op.data, bank);
        if op.mask != ALL_LANES {
            let old = load(self);
            self.blend([old, old, values], op.mask, bank);
            values = old;
        }
        if is_narrow { self.store_bytes(place, values) } else { self.store_pair(place, values) }
    }

    fn load_bytes(&mut self, from: Memory) -> Pair {
        let (pair, size) = (self.pairs.fresh(), self.half_size());
        for half in self.halves() {
            self.emit(x86!(Vpmovzxbd size, pair[half], beyond(from, 8 * half)));
        }
        pair
    }

    fn store_bytes(&mut self, to: Memory, pair: Pair) {
        let ([low, high], picks) = (TEMPORARY, self.lanes_constant([0x0c08_0400; 8]));
        for half in self.halves() {
            self.emit(x86!(Vpshufb Ymm, low, pair[half], picks));
            self.emit(x86!(Vmovd Dword, beyond(to, 8 * half), low));
            if self.context.lanes > 4 {
                self.emit(x86!(Vextracti128 Ymm, high, low, 1));
                self.emit(x86!(Vmovd Dword, beyond(to, 8 * half + 4), high));
            }
        }
    }

    fn load_scalar(&mut self, load: Mnemonic, op: &Op, place: Memory) {
        let result = result_register(op.data);
        self.emit(x86!(load Dword, result, place));
        self.write_scalar(op.data, result);
    }

    /// `dflush`, which without caches can only miss the TLB.
    pub(super) fn flush_line(&mut self, op: &Op) {
        if self.context.paged {
            self.locate(scalar(op.first), 0, [1, 1], false);
        }
    }

    /// A gather or scatter, as a loop over the lanes that are left in `edx`.
    ///
    /// If a lane exits, the interpreter starts again from the first, and has the budget to get as
    /// far. A scatter then repeats the same stores; a gather has not yet changed its register.
    fn each_lane(&mut self, op: &Op, stores: bool) {
        let [again, done] = [(); 2].map(|()| self.code.new_label());
        for bank in self.banks().filter(|_| !stores) {
            let old = self.read_vector(op.data, bank);
            self.store_pair(beyond(SPARE_LANES, 64 * bank), old);
        }
        self.active_lanes(op);
        self.emit(x86!(J Qword, Condition::Equal, done));
        self.code.bind(again);
        self.emit(x86!(Tzcnt Dword, RCX, RDX));
        let place =
            self.locate(vector(op.first).indexed(RCX, 4).into(), op.immediate, [4, 4], stores);
        self.emit(x86!(Tzcnt Dword, RCX, RDX));
        if stores {
            self.copy(RCX, vector(op.data).indexed(RCX, 4));
            self.emit(x86!(Mov Dword, place, RCX));
        } else {
            self.copy(RAX, place);
            self.emit(x86!(Mov Dword, SPARE_LANES.indexed(RCX, 4), RAX));
        }
        self.emit(x86!(Blsr Dword, RDX, RDX));
        self.emit(x86!(J Qword, Condition::NotEqual, again));
        self.code.bind(done);

        let count = if stores { Count::Store } else { Count::Load };
        self.active_lanes(op);
        self.emit(x86!(Popcnt Dword, RDX, RDX));
        self.emit(x86!(Vmovd Dword, TEMPORARY[0], RDX));
        self.emit(x86!(Vpslldq Xmm, TEMPORARY[0], TEMPORARY[0], 2 * count as i64));
        self.emit(x86!(Vpaddw Xmm, TALLY, TALLY, TEMPORARY[0]));
        self.pending.add(Count::ExtraLane, i16::from(self.context.lanes) - 1);
        if !stores {
            self.write_spare_lanes(op.data, ALL_LANES);
        }
    }

    /// Puts them in `edx`, and sets the flags by that.
    fn active_lanes(&mut self, op: &Op) {
        self.copy(RDX, scalar(op.mask));
        self.emit(x86!(And Dword, RDX, i64::from(low_lanes(self.context.lanes.into()) as i32)));
    }

    /// A register that holds `base + offset`, wrapped to 32 bits.
    fn offset_address(&mut self, base: Operand, offset: u32) -> Gpr {
        let base = self.in_register(base, RAX);
        if offset == 0 {
            return base;
        }
        self.emit(x86!(Lea Dword, RAX, Memory::at(base, offset as i32)));
        RAX
    }

    /// The host's operand for `bytes` at `base + offset`. Exits unless they are aligned, permitted, in
    /// RAM and unmarked. Overwrites `rax` and `rcx`; the result does not use `rcx`.
    fn locate(
        &mut self,
        base: Operand,
        offset: u32,
        [bytes, align]: [u32; 2],
        stores: bool,
    ) -> Memory {
        // The marks are looked at in a power of two of words.
        let words = (bytes.div_ceil(4) + u32::from(bytes > align && align < 4)).next_power_of_two();
        let reach = if bytes > align { 4 * words } else { bytes };
        // Counted from the lowest good address, a null pointer is beyond the end of RAM.
        let lowest = if self.context.paged { 0 } else { self.context.null_bytes };
        let mut address = self.offset_address(base, offset.wrapping_sub(lowest));
        if self.context.paged {
            self.copy(RAX, address);
            address = RAX;
            let table = offset_of!(View, data);
            let tag = if stores {
                offset_of!(Shortcut, writable)
            } else {
                offset_of!(Shortcut, readable)
            };
            let exit = self.side_exit();
            self.take_shortcut(table, table + tag, align, exit.into());
            if bytes > align {
                self.copy(RCX, RAX);
                self.emit(x86!(And Dword, RCX, i64::from(OFFSET_MASK)));
                self.emit(x86!(Cmp Dword, RCX, i64::from(OFFSET_MASK + 1 - reach)));
                self.side_exit_if(Condition::Above);
            }
        } else {
            // Bits that misalign come round to the top, so one comparison finds both faults.
            let index = if align == 1 { address } else { RCX };
            if align > 1 {
                self.emit(x86!(Rorx Dword, index, address, i64::from(align.ilog2())));
            }
            let room = (self.context.ram_bytes - lowest).saturating_sub(reach - align);
            self.emit(x86!(Cmp Dword, index, i64::from(room / align)));
            self.side_exit_if(Condition::AboveOrEqual);
        }
        if stores || self.context.has_guards && !self.context.paged {
            if self.context.paged || align != 4 {
                self.copy(RCX, address);
                self.emit(x86!(Shr Dword, RCX, 2));
            }
            let marks = Memory::at(MARKS, lowest as i32 / 4).indexed(RCX, 1);
            if words >= 16 {
                let size = if words == 16 { Xmm } else { Ymm };
                self.emit(x86!(Vmovdqu size, TEMPORARY[0], marks));
                self.emit(x86!(Vptest size, TEMPORARY[0], TEMPORARY[0]));
            } else {
                let size = Size::holding(words);
                self.emit(x86!(Cmp size, marks, 0));
            }
            self.side_exit_if(Condition::NotEqual);
        }
        if self.context.has_trail {
            let flags = if stores { Step::STORES } else { 0 }
                | if bytes > align.max(32) { Step::SPANS } else { 0 };
            self.leave_step(address, lowest, flags);
        }
        Memory::at(RAM, lowest as i32).indexed(address, 1)
    }

    /// Notes an access of `address + offset` in the trail. Overwrites `rcx`.
    fn leave_step(&mut self, address: Gpr, offset: u32, flags: u32) {
        let field = |offset: usize| Memory::at(RCX, offset as i32);
        self.emit(x86!(Mov Qword, RCX, TRAIL));
        self.emit(x86!(Mov Dword, field(offset_of!(Step, address)), address));
        self.emit(x86!(Add Dword, field(offset_of!(Step, address)), i64::from(offset)));
        self.emit(
            x86!(Mov Dword, field(offset_of!(Step, origin)), i64::from((self.pc | flags) as i32)),
        );
        self.emit(x86!(Add Qword, RCX, size_of::<Step>() as i64));
        self.emit(x86!(Mov Qword, TRAIL, RCX));
    }

    /// Makes the address in `eax` physical, or goes to `miss`. `table` and `tag` are the offsets in
    /// a [`View`] of the first shortcut and of its field that must match.
    pub(super) fn take_shortcut(&mut self, table: usize, tag: usize, bytes: u32, miss: Operand) {
        let scale = size_of::<Shortcut>().ilog2();
        self.emit(x86!(Rorx Dword, RCX, RAX, i64::from(PAGE_SHIFT - scale)));
        self.emit(x86!(And Dword, RCX, (SLOTS as i64 - 1) << scale));
        self.emit(x86!(Add Qword, RCX, VIEW));
        self.emit(x86!(Xor Dword, RAX, Memory::at(RCX, tag as i32)));
        self.emit(x86!(Test Dword, RAX, i64::from(!OFFSET_MASK | (bytes - 1))));
        self.emit(x86!(J Qword, Condition::NotEqual, miss));
        let frame = table + offset_of!(Shortcut, frame);
        self.emit(x86!(Or Dword, RAX, Memory::at(RCX, frame as i32)));
    }
}
