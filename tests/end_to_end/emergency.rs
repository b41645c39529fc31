//! Programs that force the scavenger's emergency path on Nyuzi, and still compute the right answer.

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        without_a_frame_pointer,
        with_a_frame_pointer,
        for_a_masked_access,
        for_vector_registers,
        for_two_registers_at_once
    ]
}

const VECTOR: &str = "<16 x i32>";
const MASKED_STORE: &str = "%bits = trunc i32 %v1 to i16
  %mask = bitcast i16 %bits to <16 x i1>
  call void @llvm.masked.store.v16i32.p0(<16 x i32> splat (i32 7), ptr %middle, i32 64, <16 x i1> %mask)";

/// A loop whose values change places each round, so that all are live at its accesses of the
/// middle of an array.
#[derive(Clone, Copy)]
struct Crowd {
    ty: &'static str,
    values: usize,
    array_bytes: usize,
    attributes: &'static str,
    extra_access: &'static str,
}

const SCALARS: Crowd =
    Crowd { ty: "i32", values: 12, array_bytes: 128, attributes: "", extra_access: "" };

impl Crowd {
    fn text(self) -> String {
        let Crowd { ty, values, array_bytes, attributes, extra_access } = self;
        let each =
            |line: &dyn Fn(usize) -> String| (0..values).map(line).collect::<Vec<_>>().join("\n");
        let seeds: Vec<_> =
            (1..=64u32).map(|it| format!("i32 {}", it.wrapping_mul(2654435761) >> 1)).collect();
        let loads = each(&|i| {
            format!(
                "%first{i} = load volatile {ty}, ptr getelementptr (i32, ptr @seeds, i32 {})",
                i % 48
            )
        });
        let loads = loads.replace(')', "), align 4");
        let phis = each(&|i| {
            format!("%v{i} = phi {ty} [ %first{i}, %entry ], [ %v{}, %loop ]", (i + 1) % values)
        });
        let sums = each(&|i| {
            format!(
                "%twice{i} = add {ty} %sum{i}, %sum{i}\n%odd{i} = add {ty} %twice{i}, %sum{i}\n%sum{} = add {ty} %odd{i}, %v{i}",
                i + 1
            )
        });
        let word = match ty {
            VECTOR => format!("call i32 @llvm.vector.reduce.xor.v16i32({ty} %sum{values})"),
            _ => format!("freeze i32 %sum{values}"),
        };
        format!(
            "@seeds = global [64 x i32] [{seeds}]
             define i32 @main() {attributes} {{
             entry:
               %array = alloca [{array_bytes} x i8], align 64
               %middle = getelementptr i8, ptr %array, i32 {half}
               {loads}
               br label %loop
             loop:
               %round = phi i32 [ 0, %entry ], [ %next, %loop ]
               {phis}
               store volatile {ty} %v0, ptr %middle
               {extra_access}
               %next = add i32 %round, 1
               %more = icmp ult i32 %next, 5
               br i1 %more, label %loop, label %done
             done:
               %sum0 = load volatile {ty}, ptr %middle
               {sums}
               %word = {word}
               %status = urem i32 %word, 101
               ret i32 %status
             }}",
            seeds = seeds.join(", "),
            half = array_bytes / 2,
        )
    }

    /// Checks the answer, and gives the numbers of emergency slots, of saves in them, and of far addresses.
    fn run(self, folder: &Folder) -> [u64; 3] {
        folder.write("crowd.ll", self.text());
        let expected = folder.trilane("run crowd.ll --target interp");
        assert!(!expected.stderr.contains("error"), "{}", expected.stderr);
        for level in ["-O2", "-O0"] {
            let line = format!("run crowd.ll {level} --regs 6 --verify --fast --stats s.json");
            folder.trilane(&line).exits(expected.status.unwrap());
        }
        let statistics = folder.json("s.json");
        ["emergency_slots", "emergency_saves", "far_addresses"]
            .map(|key| statistics[key].as_u64().unwrap())
    }

    /// With so large an array, the access needs a register that it did not need before.
    fn borrows_with(self, array_bytes: usize, folder: &Folder) -> Verdict {
        let [_, near_saves, near_addresses] = self.run(folder);
        let [slots, saves, addresses] = Crowd { array_bytes, ..self }.run(folder);
        assert_eq!(near_addresses, 0);
        assert!(slots > 0 && addresses > 0 && saves > near_saves, "{slots} {addresses} {saves}");
        Ok(())
    }
}

fn without_a_frame_pointer(folder: &Folder) -> Verdict {
    SCALARS.borrows_with(1 << 17, folder)
}

fn with_a_frame_pointer(folder: &Folder) -> Verdict {
    Crowd { attributes: r#""frame-pointer"="all""#, ..SCALARS }.borrows_with(1 << 17, folder)
}

/// Only its offset, of ten bits, is too short for this frame.
fn for_a_masked_access(folder: &Folder) -> Verdict {
    Crowd { extra_access: MASKED_STORE, ..SCALARS }.borrows_with(4096, folder)
}

fn for_vector_registers(folder: &Folder) -> Verdict {
    let [slots, saves, addresses] = Crowd { ty: VECTOR, ..SCALARS }.run(folder);
    assert!(slots > 0 && saves > 0 && addresses == 0);
    Ok(())
}

/// A cycle of moves between spill slots takes one register to break it and one to carry each value.
fn for_two_registers_at_once(folder: &Folder) -> Verdict {
    let [slots, _, addresses] = Crowd { ty: VECTOR, values: 300, ..SCALARS }.run(folder);
    assert!(slots >= 2 && addresses > 0);
    Ok(())
}
