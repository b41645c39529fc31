//! Decoded instructions. One PTX instruction becomes one or a few operations, which name their
//! operands by slot and carry their meaning as a function pointer.
//!
//! A slot holds 64 bits, of which an operation reads as many as its type has. A predicate is 0 or 1.

/// A register of the running function or, with the top bit set, one of the module's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot(pub u32);

impl Slot {
    pub const CONSTANT: u32 = 1 << 31;
    pub const ZERO: Slot = Slot(Self::CONSTANT);
    /// The index of the call that entered this function.
    pub const CALLER: Slot = Slot(0);
    /// The local address of this function's parameters and variables.
    pub const FRAME: Slot = Slot(1);
    /// The local address of the first free byte.
    pub const STACK: Slot = Slot(2);
    pub const CARRY: Slot = Slot(3);
    /// Takes results that nothing reads.
    pub const SINK: Slot = Slot(4);
    /// The first of those that hold values within one instruction.
    pub const TEMPORARIES: u32 = 5;
    /// The first of those that the function declares.
    pub const DECLARED: u32 = Self::TEMPORARIES + 8;
}

/// What an operation computes, for one thread.
pub(super) type Compute = fn(u64, u64, u64) -> u64;

/// Where an address points. Parameters are local, and constants are global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Region {
    Generic,
    Global,
    Shared,
    Local,
}

/// The generic addresses at which shared memory, local memory and code appear, each in a window
/// of 2^32 bytes that no host address reaches.
pub(super) const SHARED_WINDOW: u64 = 0x5a00_0000_0000_0000;
pub(super) const LOCAL_WINDOW: u64 = 0x5b00_0000_0000_0000;
pub(super) const CODE_WINDOW: u64 = 0x5c00_0000_0000_0000;

/// A memory operand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub base: Slot,
    pub offset: i32,
    pub region: Region,
    pub bytes: u8,
    /// Above `bytes` for the first element of a vector.
    pub alignment: u8,
    /// Whether a thread may be waiting here for another's store.
    pub polls: bool,
    /// Not for the later elements of a vector.
    pub is_first: bool,
}

/// A register that the machine supplies. The number is an axis.
#[derive(Clone, Copy, Debug)]
pub(super) enum Special {
    Thread(u8),
    BlockSize(u8),
    Block(u8),
    GridSize(u8),
    Lane,
    Warp,
    ActiveMask,
    Clock,
    DynamicSharedBytes,
}

/// What the threads of a warp work out together.
#[derive(Clone, Copy, Debug)]
pub(super) enum Collective {
    ShuffleUp,
    ShuffleDown,
    ShuffleButterfly,
    ShuffleIndex,
    All,
    Any,
    Uniform,
    Ballot,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    Compute {
        function: Compute,
        to: Slot,
        inputs: [Slot; 3],
    },
    Load {
        to: Slot,
        access: Access,
        signed: bool,
    },
    Store {
        from: Slot,
        access: Access,
    },
    /// Stores `function(old, inputs[0], inputs[1])`.
    Atomic {
        function: Compute,
        to: Slot,
        access: Access,
        inputs: [Slot; 2],
    },
    Special {
        to: Slot,
        which: Special,
    },
    Alloca {
        to: Slot,
        bytes: Slot,
        alignment: u32,
    },
    /// Jumps in the threads whose predicate equals `when`. A guard skips one instruction.
    Branch {
        predicate: Slot,
        when: bool,
        target: u32,
        is_guard: bool,
    },
    Jump {
        target: u32,
    },
    /// Followed by `length` jumps, of which each thread takes one.
    Table {
        index: Slot,
        length: u32,
    },
    /// Indexes the program's calls.
    Call(u32),
    Return,
    Exit,
    Fence,
    Trap,
    /// Waits for the block, then counts the threads whose `vote` is set and those whose is not.
    /// If `aligned`, every thread must come to this very operation.
    Barrier {
        number: Slot,
        aligned: bool,
        vote: Slot,
        counts: [Slot; 2],
    },
    /// Waits for the lanes in `members`, which each contribute `inputs[0]`.
    Collective {
        kind: Collective,
        to: [Slot; 2],
        inputs: [Slot; 3],
        members: Slot,
    },
}
