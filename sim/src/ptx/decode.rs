//! Decodes one function: resolves its names to slots, frame offsets and operation numbers.
//! `lower` turns each instruction into operations with the helpers here.

use rustc_hash::FxHashMap;
use trilane_isa::ptx::{Function, Instruction, Operand, Space, Statement, Type, Variable};

use super::operation::{Compute, Operation, Slot, Special};
use super::program::{Field, Program, Routine, Source, at};
use super::scope::{Binding, Scopes};
use super::{LoadError, WARP_SIZE};

pub(super) type Result<T> = std::result::Result<T, String>;

/// Far above any GPU's, and low enough that frame offsets fit in an access.
const FRAME_LIMIT: u64 = 1 << 30;

pub(super) struct Decoder<'a, 'p> {
    pub program: &'p mut Program,
    pub scopes: &'p mut Scopes<'a>,
    pub routine: usize,
    /// Registers get a slot when first used, so that a huge declaration costs nothing.
    registers: FxHashMap<(usize, u64), Slot>,
    next_temporary: u32,
    /// Jumps and branches whose target is still the place of a label among the statements.
    unresolved: Vec<usize>,
}

/// The labels of each scope, by the order in which the scopes open; a label can be used before
/// it is defined.
fn labels_by_scope(body: &[Statement]) -> Vec<Vec<(&str, usize)>> {
    let (mut labels, mut open) = (vec![Vec::new()], vec![0]);
    for (place, statement) in body.iter().enumerate() {
        match statement {
            Statement::Open => {
                open.push(labels.len());
                labels.push(Vec::new());
            }
            Statement::Close => drop(open.pop()),
            Statement::Label(name) => {
                labels[open.last().copied().unwrap_or(0)].push((name.as_str(), place));
            }
            _ => {}
        }
    }
    labels
}

fn special(name: &str) -> Option<Special> {
    let (name, axis) = name.split_once('.').unwrap_or((name, ""));
    Some(match (name, ["x", "y", "z"].iter().position(|known| *known == axis)) {
        ("%tid", Some(axis)) => Special::Thread(axis as u8),
        ("%ntid", Some(axis)) => Special::BlockSize(axis as u8),
        ("%ctaid", Some(axis)) => Special::Block(axis as u8),
        ("%nctaid", Some(axis)) => Special::GridSize(axis as u8),
        ("%laneid", None) => Special::Lane,
        ("%warpid", None) => Special::Warp,
        ("%clock" | "%clock64" | "%globaltimer", None) => Special::Clock,
        ("%dynamic_smem_size", None) => Special::DynamicSharedBytes,
        _ => return None,
    })
}

fn lane_mask(name: &str) -> Option<Compute> {
    Some(match name.strip_prefix("%lanemask_")? {
        "eq" => |lane, _, _| 1 << lane,
        "lt" => |lane, _, _| (1 << lane) - 1,
        "le" => |lane, _, _| (2 << lane) - 1,
        "gt" => |lane, _, _| !1 << lane,
        "ge" => |lane, _, _| !0 << lane,
        _ => return None,
    })
}

impl<'a, 'p> Decoder<'a, 'p> {
    /// `statics` are the addresses of the function's variables outside its frame, in order.
    pub fn decode(
        program: &'p mut Program,
        scopes: &'p mut Scopes<'a>,
        routine: usize,
        function: &'a Function,
        statics: Vec<u64>,
    ) -> std::result::Result<(), LoadError> {
        let (registers, unresolved) = (FxHashMap::default(), Vec::new());
        let mut decoder =
            Decoder { program, scopes, routine, registers, next_temporary: 0, unresolved };
        decoder.current().start = decoder.here();
        decoder.current().frame_alignment = 16;
        decoder.scopes.open();
        let mut fields = |variables: &'a [Variable]| -> std::result::Result<_, _> {
            variables.iter().map(|v| decoder.frame_variable(v).map_err(at(v.position))).collect()
        };
        let (results, parameters) =
            (fields(&function.signature.results)?, fields(&function.signature.parameters)?);
        (decoder.current().results, decoder.current().parameters) = (results, parameters);
        decoder.body(function, statics)?;
        decoder.scopes.close();
        decoder.current().slots = Slot::DECLARED + decoder.registers.len() as u32;
        Ok(())
    }

    pub fn current(&mut self) -> &mut Routine {
        &mut self.program.routines[self.routine]
    }

    pub fn here(&self) -> u32 {
        self.program.operations.len() as u32
    }

    fn frame_variable(&mut self, variable: &'a Variable) -> Result<Field> {
        let (routine, alignment) = (self.current(), u64::from(variable.alignment));
        let offset = routine.frame_bytes.next_multiple_of(alignment);
        routine.frame_bytes = offset.saturating_add(variable.bytes());
        routine.frame_alignment = routine.frame_alignment.max(alignment);
        if routine.frame_bytes > FRAME_LIMIT {
            return Err(format!("`{}` makes the frame larger than 1 GiB", variable.name));
        }
        let field = Field { offset, bytes: variable.bytes() as usize };
        self.scopes.declare(&variable.name, Binding::Frame(field))?;
        Ok(field)
    }

    fn open_scope(&mut self, labels: Option<Vec<(&'a str, usize)>>) -> Result<()> {
        self.scopes.open();
        let mut labels = labels.into_iter().flatten();
        labels.try_for_each(|(name, place)| self.scopes.declare(name, Binding::Label(place)))
    }

    fn body(
        &mut self,
        function: &'a Function,
        statics: Vec<u64>,
    ) -> std::result::Result<(), LoadError> {
        let body = function.body.as_deref().unwrap_or_default();
        let (mut labels, mut statics) = (labels_by_scope(body).into_iter(), statics.into_iter());
        self.open_scope(labels.next()).map_err(at(function.position))?;
        let mut starts = Vec::with_capacity(body.len());
        let mut position = function.position;
        for (declaration, statement) in body.iter().enumerate() {
            starts.push(self.here());
            let outcome = match statement {
                Statement::Open => self.open_scope(labels.next()),
                Statement::Close => {
                    self.scopes.close();
                    Ok(())
                }
                &Statement::Registers { ty, ref name, count } => self.scopes.declare(
                    name,
                    match count {
                        Some(count) => Binding::Registers { ty, declaration, count },
                        None => Binding::Register { ty, declaration, number: 0 },
                    },
                ),
                Statement::Variable(variable) => {
                    position = variable.position;
                    if matches!(variable.space, Space::Local | Space::Param) {
                        self.frame_variable(variable).map(drop)
                    } else {
                        let address = statics.next().expect("each static variable was placed");
                        self.scopes
                            .declare(&variable.name, Binding::Static(variable.space, address))
                    }
                }
                Statement::BranchTargets(name, labels) => {
                    self.scopes.declare(name, Binding::BranchTargets(labels))
                }
                Statement::Instruction(instruction) => {
                    position = instruction.position;
                    self.instruction(instruction)
                        .map_err(|problem| format!("{problem}, in `{instruction}`"))
                }
                _ => Ok(()),
            };
            outcome.map_err(at(position))?;
        }
        self.scopes.close();
        self.begin(position.line, "ret".to_owned());
        self.emit_return();
        for &jump in &self.unresolved {
            if let Operation::Jump { target } | Operation::Branch { target, .. } =
                &mut self.program.operations[jump]
            {
                *target = starts[*target as usize];
            }
        }
        Ok(())
    }

    fn begin(&mut self, line: u32, text: String) {
        self.next_temporary = Slot::TEMPORARIES;
        self.program.sources.push(Source { routine: self.routine, line, text });
    }

    fn instruction(&mut self, instruction: &'a Instruction) -> Result<()> {
        self.begin(instruction.position.line, instruction.to_string());
        let Some(guard) = &instruction.guard else { return self.lower(instruction) };
        let predicate = self.register(&guard.predicate, Type::Pred)?;
        if let ("bra" | "bra.uni", [Operand::Name(label)]) =
            (&*instruction.mnemonic, &instruction.operands[..])
        {
            let (when, target) = (!guard.negated, self.label(label)?);
            self.emit(Operation::Branch { predicate, when, target, is_guard: false });
            return Ok(());
        }
        let skip = self.here() as usize;
        self.emit(Operation::Trap);
        self.lower(instruction)?;
        let (when, target) = (guard.negated, self.here());
        self.program.operations[skip] =
            Operation::Branch { predicate, when, target, is_guard: true };
        Ok(())
    }

    pub fn emit(&mut self, operation: Operation) {
        self.program.operations.push(operation);
        self.program.source_of.push(self.program.sources.len() as u32 - 1);
    }

    pub fn emit_return(&mut self) {
        let is_kernel = self.current().is_kernel;
        self.emit(if is_kernel { Operation::Exit } else { Operation::Return });
    }

    /// The target of the jump or branch that is emitted next.
    pub fn label(&mut self, name: &'a str) -> Result<u32> {
        let Some(Binding::Label(place)) = self.scopes.find(name) else {
            return Err(format!("`{name}` is not a label"));
        };
        self.unresolved.push(self.here() as usize);
        Ok(place as u32)
    }

    pub fn temporary(&mut self) -> Slot {
        self.next_temporary += 1;
        if self.next_temporary <= Slot::DECLARED {
            return Slot(self.next_temporary - 1);
        }
        self.slot((usize::MAX, self.next_temporary.into()))
    }

    fn slot(&mut self, key: (usize, u64)) -> Slot {
        let fresh = Slot(Slot::DECLARED + self.registers.len() as u32);
        *self.registers.entry(key).or_insert(fresh)
    }

    pub fn compute_into(&mut self, to: Slot, function: Compute, given: &[Slot]) {
        let inputs = std::array::from_fn(|index| given.get(index).copied().unwrap_or(Slot::ZERO));
        self.emit(Operation::Compute { function, to, inputs });
    }

    pub fn compute(&mut self, function: Compute, inputs: &[Slot]) -> Slot {
        let to = self.temporary();
        self.compute_into(to, function, inputs);
        to
    }

    pub fn read_special(&mut self, which: Special) -> Slot {
        let to = self.temporary();
        self.emit(Operation::Special { to, which });
        to
    }

    /// A register that can hold a `wanted`.
    pub fn register(&mut self, name: &'a str, wanted: Type) -> Result<Slot> {
        match self.scopes.find(name) {
            Some(Binding::Register { ty, declaration, number }) => {
                if (ty == Type::Pred) != (wanted == Type::Pred) || ty.bytes() < wanted.bytes() {
                    return Err(format!("`{name}` is a {ty} register, where {wanted} is needed"));
                }
                Ok(self.slot((declaration, number)))
            }
            Some(_) => Err(format!("`{name}` is not a register")),
            None => Err(format!("`{name}` is not defined")),
        }
    }

    pub fn destination(&mut self, operand: &'a Operand, ty: Type) -> Result<Slot> {
        match operand {
            Operand::Name(name) if name == "_" => Ok(Slot::SINK),
            Operand::Name(name) => self.register(name, ty),
            _ => Err(format!("`{operand}` is not a register")),
        }
    }

    /// `d` or `d|p`; the second is a predicate.
    pub fn destinations(&mut self, operand: &'a Operand, ty: Type) -> Result<[Slot; 2]> {
        let Operand::Pair(first, second) = operand else {
            return Ok([self.destination(operand, ty)?, Slot::SINK]);
        };
        let mut slot =
            |name, ty| if name == "_" { Ok(Slot::SINK) } else { self.register(name, ty) };
        Ok([slot(first, ty)?, slot(second, Type::Pred)?])
    }

    pub fn source(&mut self, operand: &'a Operand, ty: Type) -> Result<Slot> {
        match operand {
            Operand::Name(name) => self.named(name, 0, ty),
            Operand::Offset(name, offset) => self.named(name, *offset, ty),
            Operand::Not(name) => {
                let predicate = self.register(name, Type::Pred)?;
                Ok(self.compute(|a, _, _| a ^ 1, &[predicate]))
            }
            _ => match operand.bits_as(ty) {
                Some(bits) => Ok(self.program.constant(bits)),
                None => Err(format!("`{operand}` is not a {ty} value")),
            },
        }
    }

    /// The value of a register, or the address of a variable or function in its own space.
    pub fn named(&mut self, name: &'a str, offset: i64, ty: Type) -> Result<Slot> {
        let (base, offset) = match (self.scopes.find(name), special(name), lane_mask(name)) {
            (Some(Binding::Static(_, address) | Binding::Function(address)), ..) => {
                return Ok(self.program.constant(address.wrapping_add_signed(offset)));
            }
            (Some(Binding::Frame(field)), ..) => {
                (Slot::FRAME, offset.wrapping_add_unsigned(field.offset))
            }
            (None, Some(which), _) => (self.read_special(which), offset),
            (None, _, Some(function)) => {
                let lane = self.read_special(Special::Lane);
                (self.compute(function, &[lane]), offset)
            }
            (None, ..) if name == "WARP_SZ" => (self.program.constant(WARP_SIZE as u64), offset),
            _ => (self.register(name, ty)?, offset),
        };
        Ok(self.add(base, offset as u64))
    }

    pub fn add(&mut self, base: Slot, amount: u64) -> Slot {
        if amount == 0 {
            return base;
        }
        let amount = self.program.constant(amount);
        self.compute(|a, b, _| a.wrapping_add(b), &[base, amount])
    }
}
