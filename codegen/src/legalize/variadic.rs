//! Variadic arguments.
//!
//! Clang expands `va_arg` itself for some targets, so a list must look as the module's front end
//! expects. Where that is the target's own convention, the arguments are where the convention puts
//! them. Anywhere else the caller lays them out in a buffer, and passes its address.

use trilane_ir::{Access, Build, Extension, IntPredicate, Op, Parameter, Type, Value};

use super::calls::Arguments;
use super::state::{Legalizer, UnnamedArea};
use super::types::lane_bits;
use crate::description::{Types, Unnamed};

// The fields of a System V list, and the area in which it saves the argument registers.
const GENERAL_OFFSET: u64 = 0;
const VECTOR_OFFSET: u64 = 4;
const CURSOR: u64 = 8;
const SAVE_AREA: u64 = 16;
const LIST_BYTES: u64 = 24;
const GENERALS_END: u64 = 6 * 8;
const VECTORS_END: u64 = GENERALS_END + 8 * 16;

impl Legalizer<'_> {
    fn has_system_v_lists(&self) -> bool {
        let is_nvptx = self.module.triple.as_deref().is_some_and(|it| it.starts_with("nvptx"));
        self.legality.calls.unnamed == Unnamed::Registers
            || self.module.pointer_bits == 64 && !is_nvptx
    }

    fn uses_buffer(&self) -> bool {
        match self.legality.calls.unnamed {
            Unnamed::Registers => false,
            Unnamed::Stack => self.module.pointer_bits == 64,
            Unnamed::Buffer => true,
        }
    }

    /// The size and alignment of a value's place in a buffer.
    fn slot(&self, ty: Type) -> (u64, u32) {
        let (bytes, least) = (self.size(ty), if self.has_system_v_lists() { 8 } else { 4 });
        let natural = if ty.lane().is_some() { bytes.next_power_of_two().min(64) } else { 8 };
        (bytes.next_multiple_of(least), natural.max(least) as u32)
    }

    /// Adds a call's unnamed arguments. Gives the count of named ones if it is still variadic.
    pub(super) fn pass_unnamed(
        &self,
        unnamed: &[(Parameter, Value)],
        arguments: &mut Arguments,
    ) -> Option<u32> {
        if self.uses_buffer() {
            let buffer = self.fill_buffer(unnamed);
            arguments.push((Parameter::new(self.ty(buffer)), buffer));
            return None;
        }
        let named = arguments.len() as u32;
        for (piece, value) in unnamed.iter().flat_map(|&(it, value)| self.pass_argument(it, value))
        {
            let is_mask = Types::MASK.has(piece.ty);
            arguments.push(if is_mask {
                (Parameter::new(Type::I32), self.mask_bits(value))
            } else {
                (piece, value)
            });
        }
        Some(named)
    }

    fn fill_buffer(&self, unnamed: &[(Parameter, Value)]) -> Value {
        if unnamed.is_empty() {
            return self.undef(self.legality.address_type());
        }
        let inline_object =
            |parameter: Parameter| parameter.by_value.filter(|_| self.has_system_v_lists());
        let (mut offsets, mut end, mut most) = (Vec::new(), 0u64, 8);
        for &(parameter, value) in unnamed {
            let object = inline_object(parameter).map(|(size, align)| (size.into(), align.max(8)));
            let (bytes, align) = object.unwrap_or_else(|| self.slot(self.ty(value)));
            let offset = end.next_multiple_of(align.into());
            offsets.push(offset);
            (end, most) = (offset + bytes, most.max(align));
        }
        let buffer = self.stack_slot(end.next_multiple_of(8), most);
        for (&(parameter, mut value), offset) in unnamed.iter().zip(offsets) {
            if let Some((size, align)) = inline_object(parameter) {
                self.copy(self.add(buffer, offset), value, size.into(), align);
                continue;
            }
            if parameter.extension != Extension::Any
                && parameter.ty.int_bits().is_some_and(|bits| bits < 32)
                && !parameter.ty.is_vector()
            {
                value = self.resize(value, Type::I32, parameter.extension == Extension::Sign);
            }
            self.store_at(buffer, offset, self.own_copy(parameter, value), Access::aligned(most));
        }
        buffer
    }

    /// Finishes the signature of a variadic function, whose named parameters are in place.
    pub(super) fn receive_unnamed(&self) -> UnnamedArea {
        let address = self.legality.address_type();
        if self.uses_buffer() {
            return UnnamedArea { area: self.add_parameter(Parameter::new(address)), saved: None };
        }
        let saved =
            (self.legality.calls.unnamed == Unnamed::Registers).then(|| self.save_registers());
        let named = self.function.borrow().params.len() as u32;
        self.function.borrow_mut().signature.variadic = Some(named);
        let area = self.emit(Op::VariadicArea, address, &[]);
        // A mask may take only half a word of the argument area.
        let ends_oddly =
            self.function.borrow().signature.params.iter().any(|it| Types::MASK.has(it.ty));
        UnnamedArea { area: if ends_oddly { self.round_up(area, 4) } else { area }, saved }
    }

    /// Takes each unused argument register as a parameter, and stores it where `va_arg` looks.
    fn save_registers(&self) -> (Value, u64, u64) {
        let (mut general, mut vector) = (0, GENERALS_END);
        for pieces in self.function.borrow().signature.params.chunk_by(|_, next| next.continues) {
            match pieces {
                [Parameter { by_value: Some(_), .. }] => {}
                [only] if !Types::INT.has(only.ty) => vector = VECTORS_END.min(vector + 16),
                [_, _] if general + 16 > GENERALS_END => {}
                _ => general = GENERALS_END.min(general + 8 * pieces.len() as u64),
            }
        }
        let area = self.stack_slot(VECTORS_END, 16);
        let generals = (general..GENERALS_END).step_by(8).map(|offset| (offset, Type::I64));
        let vectors =
            (vector..VECTORS_END).step_by(16).map(|offset| (offset, Type::I32.with_lanes(4)));
        for (offset, ty) in generals.chain(vectors) {
            self.store_at(
                area,
                offset,
                self.add_parameter(Parameter::new(ty)),
                Access::aligned(16),
            );
        }
        (area, general, vector)
    }

    fn round_up(&self, address: Value, align: u32) -> Value {
        self.and(self.add(address, align - 1), -i64::from(align))
    }

    fn list_access(&self) -> Access {
        Access::aligned(self.module.pointer_bits / 8)
    }

    pub(super) fn start_list(&self, list: Value) -> Value {
        let (list, access) = (self.address(list), self.list_access());
        let Some(UnnamedArea { area, saved }) = self.interface.get().unnamed else {
            return self.refuse(Type::Void, "`va_start` without unnamed arguments");
        };
        if !self.has_system_v_lists() {
            return self.store(list, self.pointer(area), access);
        }
        let (registers, general, vector) = saved.unwrap_or((area, GENERALS_END, VECTORS_END));
        self.store_at(list, GENERAL_OFFSET, self.number(Type::I32, general), access);
        self.store_at(list, VECTOR_OFFSET, self.number(Type::I32, vector), access);
        self.store_at(list, CURSOR, self.pointer(area), access);
        self.store_at(list, SAVE_AREA, self.pointer(registers), access);
        self.nothing()
    }

    pub(super) fn copy_list(&self, to: Value, from: Value) -> Value {
        let align = self.list_access().align;
        self.copy(
            to,
            from,
            if self.has_system_v_lists() { LIST_BYTES } else { align.into() },
            align,
        )
    }

    pub(super) fn next_argument(&self, list: Value, ty: Type) -> Value {
        let list = self.address(list);
        if self.uses_buffer() {
            let (bytes, align) = self.slot(ty);
            return self.load(ty, self.advance(list, bytes, align), Access::aligned(align));
        }
        if self.legality.calls.unnamed == Unnamed::Registers
            && !ty.is_vector()
            && self.part_count(ty) == 2
            && ty.int_bits().is_some()
        {
            return self.next_piece(list, ty);
        }
        self.receive(ty, &mut |piece| match Types::MASK.has(piece) {
            true => self.emit(Op::BitsToMask, piece, &[self.next_piece(list, Type::I32)]),
            false => self.next_piece(list, piece),
        })
    }

    /// The address of the next argument in memory, past which the list then moves.
    fn advance(&self, list: Value, bytes: u64, align: u32) -> Value {
        let (offset, least) = if self.has_system_v_lists() { (CURSOR, 8) } else { (0, 4) };
        let mut cursor = self.load_at(self.ty(list), list, offset, self.list_access());
        if align > least {
            cursor = self.round_up(cursor, align);
        }
        self.store_at(list, offset, self.add(cursor, bytes), self.list_access());
        cursor
    }

    /// Reads one piece from where the target's own convention put it.
    fn next_piece(&self, list: Value, ty: Type) -> Value {
        if self.legality.calls.unnamed == Unnamed::Stack {
            let bytes =
                if ty.is_vector() { self.legality.vector_bits / 8 } else { lane_bits(ty) / 8 };
            let align = bytes.min(64);
            return self.load(ty, self.advance(list, bytes.into(), align), Access::aligned(align));
        }
        let (bytes, access) = (self.size(ty).next_power_of_two().max(8), self.list_access());
        let in_memory = || self.advance(list, bytes, bytes as u32);
        let (field, step, end) = match ty {
            _ if bytes > 16 => return self.load(ty, in_memory(), access),
            _ if ty.is_vector() || ty.is_float() => (VECTOR_OFFSET, 16, VECTORS_END),
            _ => (GENERAL_OFFSET, bytes, GENERALS_END),
        };
        let offset = self.load_at(Type::I32, list, field, access);
        let saved = self
            .add(self.load_at(Type::I64, list, SAVE_AREA, access), self.zext(offset, Type::I64));
        let used_up = self.compare(IntPredicate::Ugt, offset, end - step);
        self.store_at(list, field, self.select(used_up, offset, self.add(offset, step)), access);
        self.load(ty, self.when(used_up, saved, in_memory), access)
    }
}
