//! Scalar integer arithmetic and conversions.

use trilane_ir::{Flags, Function, Value};
use trilane_isa::x86::{Condition, Gpr};

use super::prelude::*;

const LOGICAL: Types = Types::INT.union(Types::I1);

pub(super) fn add(rules: &mut Rules) {
    sums(rules);
    logic(rules);
    shifts(rules);
    products(rules);
    quotients(rules);
    extremes(rules);
    conversions(rules);
}

/// `left = left op right`, with these kinds of right operand.
fn in_place(
    rules: &mut Rules,
    name: &'static str,
    op: BinaryOp,
    mnemonic: Mnemonic,
    sources: &[Source],
) {
    for &source in sources {
        rules.add(name, 1, binary(op, LOGICAL, register(), source.pattern()), move |s, m| {
            let (left, right) = (s.fresh_register(m[0]), s.source(source, m, 1));
            s.update(s.root_type(m), mnemonic, left, &[right])
        });
    }
}

fn sums(rules: &mut Rules) {
    let is_sum = |f: &Function, value: Value| {
        f[value].op == Op::Binary(BinaryOp::Add) || f[value].flags.contains(Flags::DISJOINT)
    };
    // `lea` leaves its operands alone; the emitter makes it an `add` where it can.
    for op in [BinaryOp::Add, BinaryOp::Or] {
        let sum = |left, right| binary(op, Types::INT, left, right).when(is_sum);
        rules.add("lea sum", 1, sum(register(), register()), |s, m| {
            let [left, right] = s.leaves(m);
            compute!(s, s.root_type(m), Lea, Place::at(left, 0).indexed(right, 1))
        });
        rules.add("lea offset", 1, sum(register(), immediate()), |s, m| {
            compute!(s, s.root_type(m), Lea, Place::at(s.register(m[0]), s.signed(m[1]) as i32))
        });
        let scaled = binary(BinaryOp::Shl, Types::INT, register(), integer(1..=3)).shared();
        rules.add("lea scaled", 1, sum(register(), scaled), |s, m| {
            let ([base, index], scale) = (s.leaves(m), 1 << s.signed(m[2]));
            compute!(s, s.root_type(m), Lea, Place::at(base, 0).indexed(index, scale))
        });
    }
    in_place(rules, "add", BinaryOp::Add, Add, &[Source::Memory]);
    rules.add("neg", 1, binary(BinaryOp::Sub, Types::INT, is(0), register()), |s, m| {
        let operand = s.register(m[1]);
        s.update(s.root_type(m), Neg, operand, &[])
    });
    in_place(rules, "sub", BinaryOp::Sub, Sub, &Source::ANY);
}

fn logic(rules: &mut Rules) {
    let not = || binary(BinaryOp::Xor, Types::INT, register(), is(-1));
    rules.add("not", 1, not(), |s, m| {
        let operand = s.register(m[0]);
        s.update(s.root_type(m), Not, operand, &[])
    });
    rules.add("andn", 1, binary(BinaryOp::And, Types::INT, not(), register()), |s, m| {
        compute!(s, s.root_type(m), Andn, s.register(m[0]), s.register(m[2]))
    });
    let less_one = binary(BinaryOp::Add, Types::INT, register(), is(-1));
    let rule = rules.add(
        "clear lowest bit",
        1,
        binary(BinaryOp::And, Types::INT, less_one, register()),
        |s, m| compute!(s, s.root_type(m), Blsr, s.register(m[0])),
    );
    rule.only_if(|_, m| m[0] == m[2]);
    let negated = binary(BinaryOp::Sub, Types::INT, is(0), register());
    let rule = rules.add(
        "keep lowest bit",
        1,
        binary(BinaryOp::And, Types::INT, negated, register()),
        |s, m| compute!(s, s.root_type(m), Blsi, s.register(m[1])),
    );
    rule.only_if(|_, m| m[1] == m[2]);
    for (mask, mnemonic) in [(0xff, MovzxByte), (0xffff, MovzxWord), (0xffff_ffff, Mov)] {
        let low_bits = binary(BinaryOp::And, Types::INT, register(), is(mask));
        rules.add("keep low bits", 1, low_bits, move |s, m| {
            let [operand] = s.leaves(m);
            s.sized(s.root_type(m), mnemonic, Dword, &[operand.into()])
        });
    }
    in_place(rules, "and", BinaryOp::And, And, &Source::ANY);
    in_place(rules, "or", BinaryOp::Or, Or, &Source::ANY);
    in_place(rules, "xor", BinaryOp::Xor, Xor, &Source::ANY);
    for (op, mnemonic) in [(UnaryOp::Ctlz, Lzcnt), (UnaryOp::Cttz, Tzcnt), (UnaryOp::Ctpop, Popcnt)]
    {
        rules.add("count bits", 1, unary(op, Types::INT, register()), move |s, m| {
            compute!(s, s.root_type(m), mnemonic, s.register(m[0]))
        });
    }
    rules.add("bswap", 1, unary(UnaryOp::ByteSwap, Types::INT, register()), |s, m| {
        let operand = s.register(m[0]);
        s.update(s.root_type(m), Bswap, operand, &[])
    });
}

/// A constant shift amount, as the hardware would read it.
fn amount(s: &Selector, value: Value) -> i64 {
    s.signed(value) & (8 * i64::from(lane_bytes(s.ty(value))) - 1)
}

fn shifts(rules: &mut Rules) {
    let extensions = [
        (Types::I32, 24, MovsxByte),
        (Types::I32, 16, MovsxWord),
        (Types::I64, 56, MovsxByte),
        (Types::I64, 48, MovsxWord),
        (Types::I64, 32, Movsxd),
    ];
    for (types, bits, mnemonic) in extensions {
        let raised = binary(BinaryOp::Shl, types, register(), is(bits)).shared();
        rules.add(
            "extend sign",
            1,
            binary(BinaryOp::AShr, types, raised, is(bits)),
            move |s, m| compute!(s, s.root_type(m), mnemonic, s.register(m[0])),
        );
    }
    rules.add("double", 1, binary(BinaryOp::Shl, Types::INT, register(), is(1)), |s, m| {
        let [operand] = s.leaves(m);
        compute!(s, s.root_type(m), Lea, Place::at(operand, 0).indexed(operand, 1))
    });
    let shifts =
        [(BinaryOp::Shl, Shl, Shlx), (BinaryOp::LShr, Shr, Shrx), (BinaryOp::AShr, Sar, Sarx)];
    for (op, fixed, variable) in shifts {
        rules.add(
            "shift immediate",
            1,
            binary(op, Types::INT, register(), immediate()),
            move |s, m| {
                let operand = s.register(m[0]);
                s.update(s.root_type(m), fixed, operand, &[amount(s, m[1]).into()])
            },
        );
        let by_register = move |s: &mut Selector, m: &Match| {
            compute!(s, s.root_type(m), variable, s.register(m[0]), s.register(m[1]))
        };
        rules.add("shift", 1, binary(op, Types::INT, register(), register()), by_register);
        for (types, mask) in [(Types::I32, 31), (Types::I64, 63)] {
            let wrapped = binary(BinaryOp::And, types, register(), is(mask));
            rules.add("shift wrapped", 1, binary(op, types, register(), wrapped), by_register);
        }
    }

    let funnels = [(Head::FunnelLeft, Rol, Shld, 0), (Head::FunnelRight, Ror, Shrd, 1)];
    for (head, rotate, double, kept) in funnels {
        for source in [Source::Immediate, Source::Register] {
            let funnel = node(head, Types::INT, [register(), register(), source.pattern()]);
            rules.add("funnel shift", 2, funnel, move |s, m| {
                let (ty, halves) = (s.root_type(m), s.leaves::<2>(m));
                let count: Arg = match source {
                    Source::Immediate => amount(s, m[2]).into(),
                    _ => read_in(s.register(m[2]), Gpr::RCX).into(),
                };
                match halves[0] == halves[1] {
                    // Unlike the others, `rorx` leaves its operand alone.
                    true if let Arg::Immediate(by) = count => {
                        let width = 8 * i64::from(lane_bytes(ty));
                        compute!(
                            s,
                            ty,
                            Rorx,
                            halves[0],
                            if rotate == Ror { by } else { (width - by) % width }
                        )
                    }
                    true => s.update(ty, rotate, halves[0], &[count]),
                    false => s.update(ty, double, halves[kept], &[halves[1 - kept].into(), count]),
                }
            });
        }
    }
}

fn products(rules: &mut Rules) {
    for factor in [2, 3, 5, 9] {
        let product = binary(BinaryOp::Mul, Types::INT, register(), is(factor));
        rules.add("lea product", 1, product, move |s, m| {
            let [operand] = s.leaves(m);
            let place = Place::at(operand, 0).indexed(operand, factor as u8 - 1);
            compute!(s, s.root_type(m), Lea, place)
        });
    }
    // A shift and a sum take a cycle less than a product.
    for (mnemonic, excess) in [(Add, 1), (Sub, -1)] {
        let shift =
            move |factor: i64| Some(factor - excess).filter(|it| *it > 4 && it.count_ones() == 1);
        let factor = immediate().when(move |f, value| f.as_signed(value).and_then(shift).is_some());
        rules.add(
            "shift and sum",
            2,
            binary(BinaryOp::Mul, Types::INT, register(), factor),
            move |s, m| {
                let (ty, [operand]) = (s.root_type(m), s.leaves(m));
                let shifted = s.update(
                    ty,
                    Shl,
                    operand,
                    &[i64::from((s.signed(m[1]) - excess).ilog2()).into()],
                );
                s.update(ty, mnemonic, shifted, &[operand.into()])
            },
        );
    }
    for source in Source::VARIABLE {
        let product = binary(BinaryOp::Mul, Types::INT, source.pattern(), immediate());
        rules.add("imul immediate", 2, product, move |s, m| {
            compute!(s, s.root_type(m), Imul, s.source(source, m, 0), s.signed(m[1]))
        });
        let product = binary(BinaryOp::Mul, Types::INT, register(), source.pattern());
        rules.add("imul", 2, product, move |s, m| {
            let (left, right) = (s.register(m[0]), s.source(source, m, 1));
            s.update(s.root_type(m), Imul, left, &[right])
        });
    }
    // A 64-bit product needs no fixed registers.
    for op in [BinaryOp::UMulHigh, BinaryOp::SMulHigh] {
        rules.add(
            "multiply high by a constant",
            3,
            binary(op, Types::I32, register(), immediate()),
            move |s, m| {
                let ([operand], factor) = (s.leaves(m), s.signed(m[1]));
                let (wide, factor) = match op {
                    BinaryOp::UMulHigh => {
                        (s.sized(Type::I64, Mov, Dword, &[operand.into()]), factor & 0xffff_ffff)
                    }
                    _ => (compute!(s, Type::I64, Movsxd, operand), factor),
                };
                let factor = s.filled(Type::I64, factor as u64);
                let product = s.update(Type::I64, Imul, wide, &[factor.into()]);
                s.update(Type::I64, Shr, product, &[32.into()])
            },
        );
    }
    for (op, mnemonic) in [(BinaryOp::UMulHigh, Mul), (BinaryOp::SMulHigh, ImulWide)] {
        rules.add(
            "multiply high",
            3,
            binary(op, Types::INT, register(), register()),
            move |s, m| {
                let (left, right) = (s.register(m[0]), s.fresh_register(m[1]));
                let (low, high) = (s.result(), s.result());
                let unnamed = [
                    read_in(right, Gpr::RAX),
                    write(low).fixed(Gpr::RAX),
                    write(high).fixed(Gpr::RDX),
                ];
                s.sequence(
                    [asm!(mnemonic, size_of(s.root_type(m)), left)],
                    &unnamed,
                    Ending::Continue,
                );
                high
            },
        );
    }
}

fn quotients(rules: &mut Rules) {
    use BinaryOp::{SDiv, SRem, UDiv, URem};
    for op in [SDiv, SRem, UDiv, URem] {
        rules.add("divide", 20, binary(op, Types::INT, register(), register()), move |s, m| {
            let (dividend, divisor) = (s.fresh_register(m[0]), s.register(m[1]));
            let (quotient, remainder, size) = (s.result(), s.result(), size_of(s.root_type(m)));
            let high = write_early(remainder).fixed(Gpr::RDX);
            let lines = match (op, size) {
                (SDiv | SRem, Dword) => [asm!(Cdq, size), asm!(Idiv, size, divisor)],
                (SDiv | SRem, _) => [asm!(Cqo, size), asm!(Idiv, size, divisor)],
                _ => [asm!(Xor, Dword, high, high), asm!(Div, size, divisor)],
            };
            let unnamed = [read_in(dividend, Gpr::RAX), write(quotient).fixed(Gpr::RAX), high];
            s.sequence(lines, &unnamed, Ending::Continue);
            if matches!(op, SDiv | UDiv) { quotient } else { remainder }
        });
    }
}

fn extremes(rules: &mut Rules) {
    let takes_right = [
        (BinaryOp::SMin, Condition::Greater),
        (BinaryOp::SMax, Condition::Less),
        (BinaryOp::UMin, Condition::Above),
        (BinaryOp::UMax, Condition::Below),
    ];
    for (op, condition) in takes_right {
        rules.add("min or max", 2, binary(op, Types::INT, register(), register()), move |s, m| {
            let ([left, right], result, size) = (s.leaves(m), s.result(), size_of(s.root_type(m)));
            let kept = write(result).starting_as(left);
            s.lines([asm!(Cmp, size, kept, right), asm!(Cmov, size, condition, kept, right)]);
            result
        });
    }
    rules.add("abs", 3, unary(UnaryOp::Abs, Types::INT, register()), |s, m| {
        let ([operand], result, size) = (s.leaves(m), s.result(), size_of(s.root_type(m)));
        let negated = write_early(result);
        s.lines([
            asm!(Mov, size, negated, operand),
            asm!(Neg, size, negated),
            asm!(Cmov, size, Condition::Sign, negated, operand),
        ]);
        result
    });
}

/// Whether every rule for this `i32` ends in an instruction that clears the register's upper half.
pub(super) fn clears_upper_half(function: &Function, value: Value) -> bool {
    use BinaryOp::*;
    matches!(function[value].op, Op::Binary(Add | Sub | Mul | And | Or | Xor | LShr))
        || matches!(function[value].op, Op::Load(_) | Op::LoadNarrow(..))
}

fn conversions(rules: &mut Rules) {
    let same_register = |s: &mut Selector, m: &Match| {
        let [operand] = s.leaves(m);
        s.reinterpret(operand, s.root_type(m))
    };
    rules.add("truncate", 0, cast(CastOp::Trunc, Types::I32, register()), same_register);
    let bit = || register().of(Types::I1);
    rules.add("bit to integer", 0, cast(CastOp::ZExt, Types::I32, bit()), same_register);
    rules.add("spread bit", 1, cast(CastOp::SExt, Types::I32, bit()), |s, m| {
        let [operand] = s.leaves(m);
        s.update(Type::I32, Neg, operand, &[])
    });
    let cleared = register().when(clears_upper_half);
    rules.add("already extended", 0, cast(CastOp::ZExt, Types::I64, cleared), same_register);
    // A load clears the upper half by itself.
    for (op, mnemonic, size, source) in [
        (CastOp::ZExt, Mov, Dword, Source::Register),
        (CastOp::SExt, Movsxd, Qword, Source::Register),
        (CastOp::SExt, Movsxd, Qword, Source::Memory),
    ] {
        let extension = cast(op, Types::I64, source.pattern().of(Types::I32));
        rules.add("extend", 1, extension, move |s, m| {
            let operand = s.source(source, m, 0);
            s.sized(Type::I64, mnemonic, size, &[operand])
        });
    }
    rules.add("bitcast", 0, cast(CastOp::Bitcast, Types::VECTOR, register()), same_register);

    rules.add("move between files", 1, cast(CastOp::Bitcast, Types::SCALAR, register()), |s, m| {
        let [operand] = s.leaves(m);
        super::lanes::cross_files(s, s.root_type(m), operand)
    });
}
