//! Holds the x86-64 encoder and printer to an independent decoder and to the GNU assembler.

use std::process::Command;

use iced_x86::{Decoder, Formatter, IntelFormatter, MemorySizeOptions, NumberBase};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use trilane_isa::object::{Relocation, RelocationKind, SymbolId};
use trilane_isa::x86::Mnemonic::*;
use trilane_isa::x86::*;

fn random_operand(kind: u32, rng: &mut SmallRng) -> Operand {
    let number = rng.random_range(0..16);
    let magnitude = rng.random::<i64>() >> [0, 31, 32, 48, 55, 56, 63][rng.random_range(0..7)];
    let (scale, displacement) = (1 << rng.random_range(0..4), magnitude as i32);
    let memory = Memory::at(Gpr::new(rng.random_range(0..16)), displacement);
    match kind {
        0 => Gpr::new(number).into(),
        1 => Vector::new(number).into(),
        2 => match rng.random_range(0..4) {
            0 => memory,
            1 => memory.indexed(Gpr::new(number), scale),
            2 => Memory { base: Base::None, ..memory.indexed(Gpr::new(number), scale.max(2)) },
            _ => Memory { index: Index::Lanes(Vector::new(number)), scale, ..memory },
        }
        .into(),
        3 => magnitude.into(),
        _ => Condition::ALL[usize::from(number)].into(),
    }
}

/// Random instructions of every size and shape that a mnemonic accepts.
fn samples(mnemonic: Mnemonic, rng: &mut SmallRng) -> Vec<Instruction> {
    let plain = [
        Operand::Gpr(Gpr::RCX),
        Vector::new(0).into(),
        Memory::at(Gpr::RAX, 0).into(),
        0.into(),
        Condition::Equal.into(),
    ];
    let mut samples = Vec::new();
    for (size, count) in Size::ALL.into_iter().flat_map(|size| (0..5).map(move |n| (size, n))) {
        for shape in 0..5_u32.pow(count) {
            let kinds = (0..count).map(|place| shape / 5_u32.pow(place) % 5);
            let start = mnemonic.of(size);
            let probe = kinds.clone().fold(start, |probe, kind| probe.with(plain[kind as usize]));
            let may_gather = kinds.clone().eq([1, 2, 1]);
            if probe.is_valid() || may_gather {
                samples.push(probe);
                samples.push(probe.locked());
                samples.extend((0..24).map(|_| {
                    kinds.clone().fold(start, |so_far, kind| so_far.with(random_operand(kind, rng)))
                }));
            }
        }
    }
    samples.retain(Instruction::is_valid);
    samples
}

fn all_samples() -> Vec<Instruction> {
    let rng = &mut SmallRng::seed_from_u64(1);
    let all = Mnemonic::ALL.iter().filter(|&&mnemonic| mnemonic != J).flat_map(|&mnemonic| {
        let samples = samples(mnemonic, rng);
        assert!(!samples.is_empty(), "{mnemonic:?} accepts nothing");
        samples
    });
    all.collect()
}

fn encode(instruction: &Instruction) -> Vec<u8> {
    let mut code = Assembler::default();
    code.emit(instruction).unwrap();
    code.finish().unwrap().bytes
}

fn text(instruction: &Instruction) -> String {
    instruction.display(|_| "name").unwrap().to_string()
}

fn disassemble(bytes: &[u8]) -> Vec<String> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_number_base(NumberBase::Decimal);
    options.set_space_after_operand_separator(true);
    options.set_always_show_scale(true);
    options.set_use_pseudo_ops(false);
    options.set_memory_size_options(MemorySizeOptions::Always);
    let lines = Decoder::new(64, bytes, 0).into_iter().map(|instruction| {
        let mut line = String::new();
        formatter.format(&instruction, &mut line);
        line
    });
    lines.collect()
}

/// Whether two lines are equal, but for reading a final immediate as signed or unsigned.
fn agree(ours: &str, theirs: &str) -> bool {
    let split = |line: &str| {
        let (start, last) = line.rsplit_once(' ')?;
        Some((start.to_owned(), last.parse::<i128>().ok()?))
    };
    match (split(ours), split(theirs)) {
        (Some((start, ours)), Some((their_start, theirs))) => {
            let wraps = ours < 0 && [8, 16, 32, 64].iter().any(|bits| ours + (1 << bits) == theirs);
            start == their_start && (ours == theirs || wraps)
        }
        _ => ours == theirs,
    }
}

#[test]
fn an_independent_decoder_reads_what_we_print() {
    let mut wrong = Vec::new();
    for instruction in all_samples() {
        let (ours, theirs) = (text(&instruction), disassemble(&encode(&instruction)).join("; "));
        if !agree(&ours, &theirs) {
            wrong.push((instruction.mnemonic, ours, theirs));
        }
    }
    wrong.dedup_by_key(|(mnemonic, ..)| *mnemonic);
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs GNU as for x86-64"]
fn the_gnu_assembler_reads_what_we_print() {
    // It may swap the operands of an exchange.
    let samples: Vec<_> = all_samples().into_iter().filter(|it| it.mnemonic != Xchg).collect();
    let folder = tempfile::tempdir().unwrap();
    let lines: String = samples.iter().map(|instruction| text(instruction) + "\n").collect();
    std::fs::write(folder.path().join("a.s"), format!(".intel_syntax noprefix\n{lines}")).unwrap();
    let output = Command::new("as").args(["--64", "a.s", "-oa.o"]).current_dir(&folder).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{:.2000}", String::from_utf8_lossy(&output.stderr));
    let file = std::fs::read(folder.path().join("a.o")).unwrap();
    let range = goblin::elf::Elf::parse(&file).unwrap().section_headers[1].file_range().unwrap();
    let theirs = disassemble(&file[range]);
    assert_eq!(theirs.len(), samples.len());
    for (instruction, theirs) in samples.iter().zip(theirs) {
        assert!(agree(&text(instruction), &theirs), "{} became {theirs}", text(instruction));
    }
}

#[test]
fn branches_reach_their_labels_in_random_layouts() {
    for seed in 0..200 {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let mut code = Assembler::default();
        let labels: Vec<_> = (0..20).map(|_| code.new_label()).collect();
        let (mut targets, mut aligned) = (Vec::new(), Vec::new());
        for &label in &labels {
            code.data(&vec![0x90; rng.random_range(0..40)]);
            if rng.random_ratio(1, 4) {
                code.align(16);
                aligned.push(label);
            }
            code.bind(label);
            let target = labels[rng.random_range(0..labels.len())];
            let size = Size::Qword;
            let memory = Memory::relative(Target::Label(target), 0);
            let choices = [
                Jmp.of(size).with(target),
                J.of(size).with(Condition::Less).with(target),
                Call.of(size).with(target),
                Cmp.of(size).with(memory).with(1000),
            ];
            code.emit(&choices[rng.random_range(0..4)]).unwrap();
            targets.push(target);
        }
        let code = code.finish().unwrap();
        let reached = Decoder::new(64, &code.bytes, 0)
            .into_iter()
            .filter(|it| it.mnemonic() != iced_x86::Mnemonic::Nop)
            .map(|it| it.near_branch_target().max(it.memory_displacement64()) as usize);
        assert!(reached.eq(targets.iter().map(|&to| code.offset(to).unwrap())), "seed {seed}");
        assert!(aligned.iter().all(|&label| code.offset(label).unwrap() % 16 == 0));
    }
}

#[test]
fn a_branch_is_short_exactly_when_it_reaches() {
    for (forward, filler, bytes) in
        [(true, 127, 2), (true, 128, 5), (false, 126, 2), (false, 127, 5)]
    {
        let mut code = Assembler::default();
        let label = code.new_label();
        let jump = Jmp.of(Size::Qword).with(label);
        if forward {
            code.emit(&jump).unwrap();
            code.data(&vec![0x90; filler]);
            code.bind(label);
        } else {
            code.bind(label);
            code.data(&vec![0x90; filler]);
            code.emit(&jump).unwrap();
        }
        assert_eq!(code.finish().unwrap().bytes.len(), filler + bytes);
    }
}

#[test]
fn a_relocation_allows_for_the_immediate_after_it() {
    let symbol = SymbolId(3);
    let store = Mov.of(Size::Dword).with(Memory::relative(Target::Symbol(symbol), 16)).with(7);
    assert_eq!(text(&store), "mov dword ptr [rip+name+16], 7");
    let mut code = Assembler::default();
    code.emit(&store).unwrap();
    let expected = Relocation { offset: 2, kind: RelocationKind::X86Pc32, symbol, addend: 8 };
    assert_eq!(code.finish().unwrap().relocations, [expected]);
}

#[test]
fn impossible_code_is_refused() {
    let add = Add.of(Size::Qword).with(Gpr::RAX);
    assert!(!add.with(1 << 31).is_valid());
    assert!(!add.with(1).locked().is_valid());
    assert!(!add.with(Memory::at(Gpr::RAX, 0).indexed(Gpr::RSP, 1)).is_valid());
    let mut code = Assembler::default();
    let label = code.new_label();
    code.emit(&Jmp.of(Size::Qword).with(label)).unwrap();
    assert_eq!(code.finish().unwrap_err(), EncodeError::UnboundLabel(label));
}

#[test]
fn names_of_registers_and_operators_are_reserved() {
    assert!(["rax", "SI", "r10d", "xmm3", "mod", "byte", "es"].into_iter().all(is_reserved_word));
    assert!(!["main", "r", "k", "rb", "x1", "model"].into_iter().any(is_reserved_word));
}
