//! Instructions, apart from calls and `getelementptr`. The verifier checks what their types allow.

use rustc_hash::FxHashMap;

use super::lexer::Kind;
use super::{Parser, Result};
use crate::keywords::{
    ATOMICS, BINARY, CASTS, FLAGS, FLOAT_PREDICATES, INT_PREDICATES, ORDERINGS, Table, find,
};
use crate::{
    Access, Build, CastOp, Constant, Flags, FloatPredicate, Op, Ordering, Scalar, SwitchCases,
    Type, UnaryOp, Value, nearest,
};

pub(crate) const MAX_ALIGN: u32 = 1 << 30;

/// The names of the instructions that we read.
pub(crate) fn opcodes() -> impl Iterator<Item = &'static str> {
    const UNLISTED: &str = "alloca atomicrmw br call cmpxchg extractelement extractvalue fcmp fence \
        fneg freeze getelementptr icmp indirectbr insertelement insertvalue invoke landingpad load \
        phi resume ret select shufflevector store switch unreachable va_arg";
    UNLISTED.split(' ').chain(BINARY.iter().map(|it| it.0)).chain(CASTS.iter().map(|it| it.0))
}

/// What to write in the place of a word that names no instruction.
fn advice(word: &str) -> String {
    let meant = match word {
        "div" => "sdiv` or `udiv",
        "mod" | "rem" => "srem` or `urem",
        "shr" => "ashr` or `lshr",
        "cmp" => "icmp` or `fcmp",
        "return" => "ret",
        "goto" | "jmp" | "jump" | "branch" => "br",
        "gep" => "getelementptr",
        "mov" | "move" | "copy" => return "; there are no copies, so use the value itself".into(),
        _ => match nearest(word, opcodes()) {
            Some(meant) => meant,
            None => return String::new(),
        },
    };
    format!("; did you mean `{meant}`?")
}

impl Parser<'_> {
    /// Reads an instruction from its opcode on, and gives its result.
    pub(super) fn instruction(&mut self) -> Result<Option<Value>> {
        let start = self.next;
        let mut opcode = self.take(Kind::Word, "an instruction")?;
        let tail = match opcode {
            "tail" => Flags::TAIL,
            "musttail" => Flags::TAIL | Flags::MUST_TAIL,
            _ => Flags::empty(),
        };
        if !tail.is_empty() || opcode == "notail" {
            self.expect("call")?;
            opcode = "call";
        }
        if !matches!(opcode, "load" | "store" | "br") {
            self.body.flags = self.flags() | tail;
        }
        let value = match opcode {
            "getelementptr" => self.element_address(start)?,
            "call" | "invoke" => return self.call(opcode == "invoke"),
            "load" | "store" | "atomicrmw" | "cmpxchg" => self.memory(opcode)?,
            "br" | "ret" | "switch" | "indirectbr" | "unreachable" | "resume" => {
                self.terminator(opcode)?
            }
            "phi" => self.phi()?,
            "alloca" => self.alloca()?,
            "extractvalue" | "insertvalue" => self.member_access(opcode == "insertvalue")?,
            "shufflevector" => self.shuffle()?,
            "landingpad" => self.landing_pad()?,
            "fence" => {
                self.ordering()?;
                self.emit(Op::Fence, Type::Void, &[])
            }
            "va_arg" => {
                let list = self.typed_value()?;
                self.expect(",")?;
                let align = self.visit(self.next, Self::sized_shape)?.align;
                let ty = self.value_type()?;
                self.emit(Op::VaArg(align), ty, &[list])
            }
            _ => self.computation(opcode, start)?,
        };
        Ok(Some(value))
    }

    fn computation(&mut self, opcode: &str, start: usize) -> Result<Value> {
        Ok(match opcode {
            "icmp" | "fcmp" => {
                let op = self.comparison(opcode)?;
                let (ty, operands) = self.operand_pair()?;
                self.emit(op, ty.with_int(1), &operands)
            }
            "select" => {
                let [condition, chosen, other] = self.typed_values()?;
                self.builder().select(condition, chosen, other)
            }
            "fneg" | "freeze" => {
                let op = if opcode == "fneg" { Op::Unary(UnaryOp::FNeg) } else { Op::Freeze };
                let operand = self.typed_value()?;
                self.emit(op, self.ty(operand), &[operand])
            }
            "extractelement" => {
                let args: [_; 2] = self.typed_values()?;
                self.emit(Op::ExtractLane, self.ty(args[0]).element(), &args)
            }
            "insertelement" => {
                let args: [_; 3] = self.typed_values()?;
                self.emit(Op::InsertLane, self.ty(args[0]), &args)
            }
            "callbr" | "catchswitch" | "catchpad" | "catchret" | "cleanuppad" | "cleanupret" => {
                return Err(self.unsupported(start, &format!("`{opcode}`")));
            }
            _ => match find(BINARY, opcode) {
                Some(op) => {
                    let (ty, operands) = self.operand_pair()?;
                    self.emit(Op::Binary(op), ty, &operands)
                }
                None if opcode == "ptrtoaddr" || find(CASTS, opcode).is_some() => {
                    let operand = self.typed_value()?;
                    let (op, ty) = self.cast_target(opcode, self.ty(operand))?;
                    self.emit(op, ty, &[operand])
                }
                None => {
                    let message =
                        format!("unknown instruction {}{}", self.quote(start), advice(opcode));
                    return Err(self.error(start, message));
                }
            },
        })
    }

    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while self.kind() == Kind::Word {
            flags |= match self.text() {
                "fast" => Flags::FAST,
                "nusw" | "samesign" => Flags::empty(),
                word => match find(FLAGS, word) {
                    Some(flag) => flag,
                    None => break,
                },
            };
            self.next += 1;
        }
        flags
    }

    fn keyword<T: Copy>(&mut self, table: Table<T>, what: &str) -> Result<T> {
        let meaning = find(table, self.text()).ok_or_else(|| self.expected(what))?;
        self.next += 1;
        Ok(meaning)
    }

    pub(super) fn comparison(&mut self, opcode: &str) -> Result<Op> {
        if opcode == "icmp" {
            return self.keyword(INT_PREDICATES, "an integer predicate").map(Op::IntCompare);
        }
        let bits = FLOAT_PREDICATES.iter().position(|name| self.eat(name));
        let bits = bits.ok_or_else(|| self.expected("a float predicate"))?;
        Ok(Op::FloatCompare(FloatPredicate::from_bits_truncate(bits as u8)))
    }

    /// The `to TYPE` of a cast.
    pub(super) fn cast_target(&mut self, opcode: &str, from: Type) -> Result<(Op, Type)> {
        self.expect("to")?;
        let ty = self.value_type()?;
        let cast = match find(CASTS, opcode).unwrap_or(CastOp::PtrToInt) {
            CastOp::AddressSpace { .. } => {
                CastOp::AddressSpace { from: from.space(), to: ty.space() }
            }
            cast => cast,
        };
        Ok((Op::Cast(cast), ty))
    }

    fn operand_pair(&mut self) -> Result<(Type, [Value; 2])> {
        let ty = self.value_type()?;
        let left = self.value(ty)?;
        self.expect(",")?;
        Ok((ty, [left, self.value(ty)?]))
    }

    pub(super) fn alignment(&mut self) -> Result<u32> {
        let align: u64 = self.number()?;
        if !align.is_power_of_two() || align > MAX_ALIGN.into() {
            let message = format!("an alignment is a power of two up to {MAX_ALIGN}");
            return Err(self.error(self.next - 1, message));
        }
        Ok(align as u32)
    }

    /// The alignment that an address is said to have. That of null is the largest, 2^32.
    pub(super) fn promised_alignment(&mut self) -> Result<u32> {
        if self.eat("2147483648") || self.eat("4294967296") {
            Ok(MAX_ALIGN)
        } else {
            self.alignment()
        }
    }

    fn ordering(&mut self) -> Result<Ordering> {
        if self.eat("syncscope") {
            self.skip();
        }
        self.keyword(ORDERINGS, "an atomic ordering")
    }

    /// A plain access through `pointer`.
    pub(super) fn access(&self, pointer: Value, align: u32) -> Access {
        Access { space: self.ty(pointer).space(), ..Access::aligned(align) }
    }

    /// The ordering and alignment that end a memory instruction.
    fn access_suffix(&mut self, pointer: Value, natural: u32, orderings: u32) -> Result<Access> {
        let mut access = self.access(pointer, natural);
        if orderings > 0 {
            access.ordering = self.ordering()?;
        }
        if orderings > 1 {
            // One ordering stands for success and failure, so it is as strong as both.
            access.ordering = match (access.ordering, self.ordering()?) {
                (_, Ordering::SeqCst) => Ordering::SeqCst,
                (Ordering::Monotonic, Ordering::Acquire) => Ordering::Acquire,
                (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
                (success, _) => success,
            };
        }
        if self.eat_clause("align") {
            access.align = self.promised_alignment()?;
        }
        Ok(access)
    }

    fn memory(&mut self, opcode: &str) -> Result<Value> {
        let atomic = self.eat("atomic");
        self.eat("weak");
        let volatile = self.eat("volatile");
        let suffix = |parser: &mut Self, pointer, natural, orderings| {
            let access = parser.access_suffix(pointer, natural, orderings)?;
            Result::Ok(Access { volatile, ..access })
        };
        if opcode == "load" || opcode == "store" {
            let type_start = self.next;
            let ty = self.value_type()?;
            let stored = if opcode == "store" { Some(self.value(ty)?) } else { None };
            self.expect(",")?;
            let pointer = self.typed_value()?;
            let natural = match self.text_at(self.next + 1) {
                "align" => 1,
                _ => self.visit(type_start, Self::sized_shape)?.align,
            };
            let access = suffix(self, pointer, natural, atomic.into())?;
            return Ok(match stored {
                Some(value) => self.emit(Op::Store(access), Type::Void, &[pointer, value]),
                None => self.emit(Op::Load(access), ty, &[pointer]),
            });
        }
        let whole = |parser: &Self, ty| parser.layout.bits(ty).div_ceil(8).next_power_of_two();
        if opcode == "atomicrmw" {
            let op = find(ATOMICS, self.bump()).ok_or_else(|| {
                self.unsupported(
                    self.next - 1,
                    &format!("the atomic operation {}", self.quote(self.next - 1)),
                )
            })?;
            let args @ [pointer, operand] = self.typed_values()?;
            let ty = self.ty(operand);
            let access = suffix(self, pointer, whole(self, ty), 1)?;
            return Ok(self.emit(Op::Atomic(op, access), ty, &args));
        }
        let args @ [pointer, expected, _] = self.typed_values()?;
        let ty = self.ty(expected);
        let access = suffix(self, pointer, whole(self, ty), 2)?;
        let pair = self.with_flag(ty)?;
        Ok(self.emit(Op::CompareExchange(access), pair, &args))
    }

    fn alloca(&mut self) -> Result<Value> {
        if matches!(self.text(), "inalloca" | "swifterror") {
            return Err(self.unsupported(self.next, &self.quote(self.next)));
        }
        let shape = self.sized_shape()?;
        let (mut count, mut align, mut space) = (None, shape.align, 0);
        while self.eat_operand_comma() {
            match self.text() {
                "align" => align = self.expect("align").and_then(|()| self.alignment())?,
                "addrspace" => space = self.address_space()?,
                _ => count = Some(self.typed_value()?),
            }
        }
        let count = count.unwrap_or_else(|| self.builder().number(Type::I32, 1));
        let ty = Type::Scalar(Scalar::Pointer(space));
        Ok(self.emit(Op::Alloca { size: shape.size, align }, ty, &[count]))
    }

    fn phi(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        let (mut blocks, mut args, mut seen) = (Vec::new(), Vec::new(), FxHashMap::default());
        while if args.is_empty() { self.text() == "[" } else { self.eat_operand_comma() } {
            self.expect("[")?;
            let (at, value) = (self.next, self.value(ty)?);
            self.expect(",")?;
            let block = self.block_name()?;
            self.expect("]")?;
            match seen.insert(block, self.text_at(at)) {
                None => {
                    blocks.push(block);
                    args.push(value);
                }
                Some(earlier) if earlier == self.text_at(at) => {}
                Some(_) => return Err(self.error(at, "this phi has two values for one block")),
            }
        }
        Ok(self.emit(Op::Phi(blocks), ty, &args))
    }

    fn member_access(&mut self, insert: bool) -> Result<Value> {
        let whole = self.typed_value()?;
        let inserted =
            if insert { Some(self.expect(",").and_then(|()| self.typed_value())?) } else { None };
        let (mut ty, mut path) = (self.ty(whole), Vec::new());
        while self.eat_operand_comma() {
            let index: u32 = self.number()?;
            let member = self.member(ty, index.into());
            ty = member.ok_or_else(|| self.error(self.next - 1, "there is no such member"))?.0;
            path.push(index);
        }
        Ok(match inserted {
            Some(member) => {
                self.emit(Op::InsertMember(path.into()), self.ty(whole), &[whole, member])
            }
            None => self.emit(Op::ExtractMember(path.into()), ty, &[whole]),
        })
    }

    fn shuffle(&mut self) -> Result<Value> {
        let vectors: [_; 2] = self.typed_values()?;
        self.expect(",")?;
        let (at, mask) = (self.next, self.typed_constant()?);
        let lanes =
            mask.to_constant().filter(|_| matches!(mask.ty, Type::Vector(Scalar::Int(32), _)));
        let lanes = lanes.ok_or_else(|| self.error(at, "a shuffle mask is a vector of `i32`"))?;
        let lane = |index: u32| match lanes.element(index as usize) {
            Constant::Bits(source) => Some(*source as u32),
            _ => None,
        };
        let ty = self.ty(vectors[0]).with_lanes(mask.ty.lanes());
        Ok(self.emit(Op::Shuffle((0..mask.ty.lanes()).map(lane).collect()), ty, &vectors))
    }

    fn landing_pad(&mut self) -> Result<Value> {
        let (ty, is_cleanup, mut clauses) = (self.value_type()?, self.eat("cleanup"), Vec::new());
        while self.eat("catch") || self.eat("filter") {
            clauses.push(self.typed_value()?);
        }
        Ok(self.emit(Op::LandingPad(is_cleanup), ty, &clauses))
    }

    fn terminator(&mut self, opcode: &str) -> Result<Value> {
        let (op, operand) = match opcode {
            "br" if self.text() == "label" => (Op::Jump(self.label()?), None),
            "br" => {
                let condition = self.typed_value()?;
                let mut target = || self.expect(",").and_then(|()| self.label());
                (Op::Branch([target()?, target()?], None), Some(condition))
            }
            "ret" => match self.result_type()? {
                Type::Void => (Op::Return, None),
                ty => (Op::Return, Some(self.value(ty)?)),
            },
            "switch" => return self.switch(),
            "indirectbr" => return self.indirect_branch(),
            "resume" => (Op::Resume, Some(self.typed_value()?)),
            _ => (Op::Unreachable, None),
        };
        Ok(self.emit(op, Type::Void, operand.as_slice()))
    }

    fn switch(&mut self) -> Result<Value> {
        let key = self.typed_value()?;
        self.expect(",")?;
        let mut switch =
            SwitchCases { default: self.label()?, cases: Vec::new(), weights: Vec::new() };
        self.expect("[")?;
        while !self.eat("]") {
            let (at, case) = (self.next, self.typed_constant()?);
            if case.ty != self.ty(key) {
                return Err(self.mismatch(at, self.ty(key), case.ty));
            }
            self.expect(",")?;
            switch.cases.push((case.to_constant().unwrap_or(Constant::Undef), self.label()?));
        }
        Ok(self.emit(Op::Switch(Box::new(switch)), Type::Void, &[key]))
    }

    fn indirect_branch(&mut self) -> Result<Value> {
        let address = self.typed_value()?;
        self.expect(",")?;
        self.expect("[")?;
        let mut cases = self.list("]", |parser| {
            let block = parser.label()?;
            let label = parser.text_at(parser.next - 1);
            Ok((parser.block_address(parser.scope.function, label), block))
        })?;
        cases.sort_by_key(|case| case.0.word(0));
        cases.dedup();
        let Some((_, default)) = cases.pop() else {
            return Ok(self.emit(Op::Unreachable, Type::Void, &[]));
        };
        let key = self.emit(Op::Cast(CastOp::PtrToInt), Type::I32, &[address]);
        Ok(self.emit(
            Op::Switch(Box::new(SwitchCases { default, cases, weights: Vec::new() })),
            Type::Void,
            &[key],
        ))
    }
}
